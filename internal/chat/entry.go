package chat

// A Role is the author of an entry.
type Role string

// The authors in a transcript.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// An Entry is one step of a transcript, in no provider's format.
type Entry struct {
	Role   Role         `json:"role,omitempty"`
	Text   string       `json:"text,omitempty"`
	Images []Attachment `json:"images,omitempty"`

	Calls     []Call     `json:"calls,omitempty"`
	Reasoning *Reasoning `json:"reasoning,omitempty"`

	CallID   string `json:"callId,omitempty"` // the call that a Tool entry answers
	ToolName string `json:"toolName,omitempty"`
	IsError  bool   `json:"isError,omitempty"`

	// Rules are the standing instructions that the owner gave in this entry.
	// They outlive it word for word when it is summarised.
	Rules []string `json:"rules,omitempty"`
	// Skill names the skill whose instructions Text holds.
	Skill string `json:"skill,omitempty"`
}

// A Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"` // a JSON object
	// Signature must go back with the call, to its Signer and to no other provider.
	Signature string `json:"signature,omitempty"`
	Signer    string `json:"signer,omitempty"`
}

// Signed returns the call with a provider's signature, which may be none.
func (c Call) Signed(provider, signature string) Call {
	if signature == "" {
		provider = ""
	}
	c.Signer, c.Signature = provider, signature
	return c
}

// Reasoning is what a model thought before it called tools. Some providers
// refuse the next request unless it comes back exactly as they sent it.
type Reasoning struct {
	Provider string `json:"provider"` // nobody else is sent it
	Field    string `json:"field"`
	Text     string `json:"text"`
	// Sealed, unless empty, is the signed or encrypted form, which goes back in place of Text.
	Sealed string `json:"sealed,omitempty"`
}
