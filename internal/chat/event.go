package chat

// An EventKind says what a turn just did.
type EventKind string

// The progress that a turn reports.
const (
	TextEvent    EventKind = "text"    // more of the answer
	RetractEvent EventKind = "retract" // the text since the last tool was not the answer
	ToolEvent    EventKind = "tool"    // a tool started
	ResultEvent  EventKind = "result"  // a tool ended
	WaitEvent    EventKind = "wait"    // why nothing seems to happen
)

// An Event is progress, for whoever is watching. Events are not stored; the
// Reply is, and it is complete without them.
type Event struct {
	Kind    EventKind `json:"kind"`
	Text    string    `json:"text,omitempty"`
	Tool    string    `json:"tool,omitempty"`
	IsError bool      `json:"isError,omitempty"`
}
