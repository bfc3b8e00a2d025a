package openclaw

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/schedule"
	"pinza/internal/session"
)

// An event is a line of OpenClaw's transcript. Events form a tree.
type event struct {
	Type, ID         string
	ParentID         json.RawMessage // null for a root; absent where the transcript is a list
	Summary          string
	FirstKeptEntryID string
	Message          struct {
		Role, ToolCallID, ToolName string
		IsError                    bool
		Content                    content
		Origin                     struct{ SenderName string } `json:"__openclaw"`
	}
}

type content []struct {
	Type, Text, ID, Name string
	Arguments            json.RawMessage
}

// UnmarshalJSON also takes text alone.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte(`[{"type":"text","text":`), data, []byte(`}]`))
	}
	type parts content
	return json.Unmarshal(data, (*parts)(c))
}

// newestBranch returns the events that lead to the last one. Where a parent is
// unknown, as after a damaged line, the event before stands in for it.
func newestBranch(events []event) (branch []event) {
	position := make(map[string]int, len(events))
	for i, e := range events {
		position[`"`+e.ID+`"`] = i
	}
	for i := len(events) - 1; i >= 0; {
		branch = append(branch, events[i])
		if parent, ok := position[string(events[i].ParentID)]; ok && parent < i {
			i = parent
			continue
		}
		if string(events[i].ParentID) == "null" {
			break
		}
		i--
	}
	slices.Reverse(branch)
	return branch
}

// transcript keeps every message, and has the model start reading where OpenClaw's did.
func (im *Import) transcript(events []event, room bool) (s session.Imported) {
	position := map[string]int{}
	for _, e := range events {
		position[e.ID] = len(s.Entries)
		switch e.Type {
		case "message":
			if entry, last := im.entry(e, room), len(s.Entries)-1; last >= s.Start && isIdleBeat(s.Entries[last], entry) {
				s.Entries = s.Entries[:last]
			} else if entry.Role != "" && (entry.Text != "" || entry.Calls != nil || entry.CallID != "") {
				s.Entries = append(s.Entries, entry)
			}
		case "compaction":
			s.Compactions++
			fallthrough
		case "reset":
			s.Start = len(s.Entries)
			s.Summary = im.paths.mend(e.Summary)
			if kept, ok := position[e.FirstKeptEntryID]; ok && e.FirstKeptEntryID != "" {
				s.Start = min(kept, s.Start)
			}
		}
	}
	return s
}

// isIdleBeat reports whether an exchange is a heartbeat that found nothing, of which a day has 48.
func isIdleBeat(poll, answer chat.Entry) bool {
	return poll.Role == chat.User && (strings.HasPrefix(poll.Text, "[OpenClaw heartbeat poll]") || strings.HasPrefix(poll.Text, "Read HEARTBEAT.md")) &&
		answer.Role == chat.Assistant && answer.Calls == nil && schedule.WithoutAck(answer.Text) == ""
}

// entry leaves out pictures, and reasoning, which no provider would take back unsigned.
func (im *Import) entry(e event, room bool) chat.Entry {
	m := e.Message
	entry := chat.Entry{CallID: callID(m.ToolCallID), ToolName: m.ToolName, IsError: m.IsError,
		Role: map[string]chat.Role{"user": chat.User, "assistant": chat.Assistant, "toolResult": chat.Tool}[m.Role]}
	var texts []string
	for _, part := range m.Content {
		switch part.Type {
		case "text":
			texts = append(texts, part.Text)
		case "image":
			texts = append(texts, "[An image, which was not kept.]")
		case "toolCall":
			args := im.paths.mend(string(part.Arguments))
			if !strings.HasPrefix(args, "{") || !json.Valid([]byte(args)) {
				args = "{}"
			}
			entry.Calls = append(entry.Calls, chat.Call{ID: callID(part.ID), Name: cmp.Or(part.Name, "unknown"), Args: args})
		}
	}
	// Or the model would go on using the old paths.
	entry.Text = im.paths.mend(strings.Join(texts, "\n"))
	if name := m.Origin.SenderName; room && name != "" && entry.Text != "" {
		entry.Text = name + ": " + entry.Text
	}
	return entry
}

// callID drops the id of the item that OpenClaw appends for the Responses protocol.
func callID(id string) string {
	id, _, _ = strings.Cut(id, "|")
	return id
}
