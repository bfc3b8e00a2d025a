package responder

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/json5"
	"pinza/internal/text"
)

// MaxEventBytes is the most that a message given as JSON may hold.
const MaxEventBytes = 2 << 20

// An Event is a message as JSON: what a hook gets, and what `auto-responder`
// reads.
type Event struct {
	Text      string `json:"text"`
	Sender    string `json:"sender"` // the display name
	SenderID  string `json:"sender_id,omitempty"`
	ChatID    ID     `json:"chat_id"`
	ThreadID  ID     `json:"thread_id,omitempty"`
	MessageID ID     `json:"message_id"`
	Date      int64  `json:"date,omitempty"` // Unix seconds
	Channel   string `json:"channel"`
	Account   string `json:"account,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Group     bool   `json:"is_group"`
	Bot       bool   `json:"is_bot,omitempty"`
	Forward   bool   `json:"is_forward,omitempty"`
	Mentioned bool   `json:"mentioned,omitempty"`
}

// An ID is written as a number if it is one, as Telegram's are.
type ID string

// MarshalJSON implements json.Marshaler.
func (id ID) MarshalJSON() ([]byte, error) {
	if n, err := strconv.ParseInt(string(id), 10, 53); err == nil && strconv.FormatInt(n, 10) == string(id) {
		return []byte(id), nil
	}
	return []byte(json5.Quote(string(id))), nil
}

// EventOf describes an admitted message.
func EventOf(m chat.Message) Event {
	return Event{
		Text: m.Text, Sender: cmp.Or(m.Sender.Name, m.Sender.ID), SenderID: m.Sender.ID, Date: m.Time.Unix(),
		ChatID: ID(m.From.Chat), ThreadID: ID(m.From.Thread), MessageID: ID(m.Post.ID), Channel: m.From.Channel, Account: m.From.Account, Agent: m.Agent,
		Group: m.Shared, Bot: m.Sender.Bot, Forward: m.Post.Forward != "", Mentioned: m.Mentioned,
	}
}

// ParseEvent reads an Event. Ids may be numbers or text, and the fields may
// have the names and the nesting of Telegram's own messages.
func ParseEvent(data []byte) (Event, error) {
	n, err := json5.Parse("stdin", text.Clean(data))
	if err != nil {
		return Event{}, err
	}
	if n.Get("message").Is(json5.Object) {
		n = n.Get("message")
	}
	if !n.Get("text").Is(json5.String) && !n.Get("caption").Is(json5.String) {
		return Event{}, errors.New(`stdin must hold a message as JSON, such as {"text": "hola", "sender": "Ana", "chat_id": -100123, "thread_id": 1, "message_id": 7}`)
	}
	from := cmp.Or(n.Get("sender"), n.Get("from"))
	e := Event{
		Text:      first(n, "text", "caption"),
		Sender:    cmp.Or(from.Scalar(), first(from, "name", "display_name"), strings.TrimSpace(first(from, "first_name")+" "+first(from, "last_name")), first(from, "username")),
		SenderID:  cmp.Or(first(n, "sender_id"), first(from, "id")),
		ChatID:    ID(strings.TrimSpace(cmp.Or(first(n, "chat_id"), first(n.Get("chat"), "id")))),
		ThreadID:  ID(strings.TrimSpace(first(n, "thread_id", "message_thread_id"))),
		MessageID: ID(strings.TrimSpace(first(n, "message_id"))),
		Account:   first(n, "account"),
		Agent:     first(n, "agent"),
		Group:     first(n, "is_group") != "false",
		Bot:       n.Get("is_bot").Truthy() || from.Get("is_bot").Truthy(),
		Forward:   n.Get("is_forward").Truthy() || n.Get("forward_origin").Truthy() || n.Get("forward_date").Truthy(),
		Mentioned: n.Get("mentioned").Truthy(),
	}
	e.Channel = cmp.Or(first(n, "channel"), ChannelOf(string(e.ChatID)))
	e.Date, err = parseDate(first(n, "date", "timestamp"))
	return e, err
}

func first(n *json5.Node, keys ...string) string {
	for _, key := range keys {
		if value := n.Get(key).Scalar(); value != "" {
			return value
		}
	}
	return ""
}

func parseDate(s string) (unix int64, err error) {
	if s == "" {
		return 0, nil
	}
	if t, err := time.Parse(time.RFC3339, s); err == nil {
		return t.Unix(), nil
	}
	switch n, err := strconv.ParseFloat(s, 64); {
	case err == nil && 0 <= n && n < 1e11:
		return int64(n), nil
	case err == nil && 0 <= n && n < 1e14: // milliseconds, as JavaScript counts
		return int64(n / 1000), nil
	}
	return 0, fmt.Errorf("date %q is neither Unix time nor like 2026-12-25T09:30:00Z", s)
}

// Message returns the event for the rules to judge.
func (e Event) Message() Message {
	m := Message{
		ID: string(e.MessageID), Sender: e.Sender, Text: e.Text, Bot: e.Bot, Forward: e.Forward, Mentioned: e.Mentioned, Addressed: e.Mentioned,
		From: chat.Address{Channel: e.Channel, Account: e.Account, Chat: string(e.ChatID), Thread: string(e.ThreadID)},
	}
	if e.Date != 0 {
		m.Time = time.Unix(e.Date, 0)
	}
	return m
}
