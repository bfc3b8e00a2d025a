package chat

import "encoding/json"

// Approved is a call that the owner has allowed. A message that carries one
// makes that call before anything else.
type Approved struct {
	Call  Call     `json:"call"`
	Keys  []string `json:"keys"`            // of the actions that were shown
	Skill string   `json:"skill,omitempty"` // that was open
	// Direct means that no model made the call, and its result is the reply.
	Direct bool `json:"direct,omitempty"`
}

// A Button offers a message to send with one tap, where a channel can show that.
type Button struct {
	Label string `json:"label"`
	Sends string `json:"sends"` // at most 64 bytes
}

// NewCall returns a call that Pinza makes itself.
func NewCall(tool string, args map[string]string) Call {
	data, _ := json.Marshal(args) // text always can be
	return Call{Name: tool, Args: string(data)}
}
