package chat

import "time"

// Cron is the channel of a job's messages. The scheduler takes their replies,
// so those do not go to the outbox.
const Cron = "cron"

// Reasons why a job's turn failed.
const (
	JobTimedOut   = "job_timeout"
	JobOverBudget = "job_over_budget"
)

// A Job says how to answer a message that the clock or a webhook sent.
type Job struct {
	Name    string        `json:"name"`
	Timeout time.Duration `json:"timeout,omitempty"`
	To      Address       `json:"to,omitzero"`     // the first chat that the reply goes to, if any
	Fresh   bool          `json:"fresh,omitempty"` // it starts its session anew
	Light   bool          `json:"light,omitempty"` // its prompt has no workspace files and no skills
	Think   string        `json:"think,omitempty"`

	// Call, if not nil, is made in place of asking a model.
	Call *Call `json:"call,omitempty"`
	// Pushed means that the text is output which the session's chat was sent. It
	// only joins the history, so that an answer to it makes sense.
	Pushed bool `json:"pushed,omitempty"`
}

// Chat returns where the message's reply is read.
func (m Message) Chat() Address {
	if m.Job != nil && m.Job.To.Channel != "" {
		return m.Job.To
	}
	return m.From
}
