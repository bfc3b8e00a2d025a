package chat

import "strings"

// An EventKind says what a turn just did.
type EventKind string

// The progress that a turn reports.
const (
	TextEvent    EventKind = "text"    // more of the answer
	RetractEvent EventKind = "retract" // the text since the last tool was not the answer
	ToolEvent    EventKind = "tool"    // a tool started
	ResultEvent  EventKind = "result"  // a tool ended
	WaitEvent    EventKind = "wait"    // why nothing seems to happen
	// ApprovalEvent is a question that the turn waits on. Tool holds its id.
	ApprovalEvent EventKind = "approval"
)

// An Event is progress, for whoever is watching. Events are not stored; the
// Reply is, and it is complete without them.
type Event struct {
	Kind    EventKind `json:"kind"`
	Text    string    `json:"text,omitempty"`
	Tool    string    `json:"tool,omitempty"`
	IsError bool      `json:"isError,omitempty"`
}

// A Scroll turns events into text for a place that cannot take any back, such
// as a terminal or an HTTP stream. The zero value is empty.
type Scroll struct {
	passage strings.Builder // shown since the last tool or retraction
	gap     string          // to write before the next passage
}

// Add returns what to append for an event.
func (s *Scroll) Add(e Event) string {
	switch {
	case e.Kind == TextEvent:
		s.passage.WriteString(e.Text)
		text := s.gap + e.Text
		s.gap = ""
		return text
	case e.Kind != WaitEvent && s.passage.Len() > 0:
		s.passage.Reset()
		s.gap = "\n\n"
	}
	return ""
}

// Finish returns the part of the reply that has not been shown.
func (s *Scroll) Finish(reply string) string {
	if rest, ok := strings.CutPrefix(reply, s.passage.String()); ok {
		return s.gap + rest
	}
	return "\n\n" + reply
}
