package dispatch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"pinza/internal/chat"
	"pinza/internal/mailbox"
	"pinza/internal/tool"
)

// The variables that tell a script how to send to its turn's chat.
const (
	SocketVariable = "PINZA_RUN_SOCKET"
	TokenVariable  = "PINZA_RUN_TOKEN"
)

// maxSends keeps a script in a loop from flooding a chat.
const maxSends = 100

// A voice is how a turn sends before it ends. It is the turn's tool.Chat.
type voice struct {
	turn *turn

	mu    sync.Mutex
	token string // empty until a script is started
	sends int
	texts []string // sent to the turn's own chat
	files []chat.Attachment
}

// Address implements tool.Chat.
func (v *voice) Address() chat.Address { return v.turn.Message.Chat() }

// ScriptEnv implements tool.Chat.
func (v *voice) ScriptEnv() map[string]string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.token == "" {
		v.token = rand.Text()
		v.turn.runs.Store(v.token, v)
	}
	return map[string]string{SocketVariable: v.turn.socket(), TokenVariable: v.token}
}

func (v *voice) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.token != "" {
		v.turn.runs.Delete(v.token)
	}
}

// Sent implements tool.Chat.
func (v *voice) Sent() int {
	texts, _ := v.said()
	return len(texts)
}

func (v *voice) said() ([]string, []chat.Attachment) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.texts), slices.Clone(v.files)
}

// recall finds what the turn had sent before a crash. Without it the chat
// gets a repeat at worst, so an error does not end the turn.
func (v *voice) recall(ctx context.Context) {
	texts, _ := mailbox.Outbox{DB: v.turn.db}.SentDuring(ctx, v.turn.ID, v.Address())
	v.mu.Lock()
	defer v.mu.Unlock()
	v.texts = texts
}

// Send implements tool.Chat.
func (v *voice) Send(ctx context.Context, m tool.Message) (string, error) {
	to, err := v.address(Destination{Channel: m.Channel, Account: m.Account, Target: m.Target, Thread: m.Thread})
	if err != nil {
		return "", err
	}
	letter := mailbox.Letter{To: to, Text: m.Text, ReplyTo: chat.Original{ID: m.ReplyTo}}
	if m.Media != "" {
		file, err := v.turn.attach(ctx, m.Media, false)
		if err != nil {
			return "", err
		}
		letter.Files = []chat.Attachment{file}
	}
	switch d, err := v.deliver(ctx, letter); {
	case err != nil:
		return "", err
	case d.State == mailbox.Failed:
		return "", errors.New(d.Reason)
	case d.State == mailbox.Pending:
		return "Queued for " + to.String() + "; it goes out once the channel is back.", nil
	case to == v.Address():
		return "Sent to this chat. Do not repeat it; if you have nothing to add, answer " + chat.Silence + ".", nil
	}
	return "Sent to " + to.String() + ".", nil
}

// address fills in what a destination leaves out from the turn's own chat.
func (v *voice) address(d Destination) (chat.Address, error) {
	t := v.turn
	own := v.Address()
	d.Agent = t.Message.Agent
	if own.Remote() && (d.Channel == "" || d.Channel == own.Channel) {
		d.Channel = own.Channel
		d.Account = cmp.Or(d.Account, own.Account)
		d.Target = cmp.Or(d.Target, own.Chat)
	}
	to, err := t.Route(d)
	if err == nil && to.Thread == "" && sameChat(to, own) {
		to.Thread = own.Thread
	}
	return to, err
}

func sameChat(a, b chat.Address) bool {
	return a.Channel == b.Channel && a.Account == b.Account && a.Chat == b.Chat
}

func (v *voice) deliver(ctx context.Context, letter mailbox.Letter) (mailbox.Delivery, error) {
	t := v.turn
	v.mu.Lock()
	v.sends++
	sends := v.sends
	v.mu.Unlock()
	if sends > maxSends {
		return mailbox.Delivery{}, fmt.Errorf("one turn may send %d messages", maxSends)
	}
	own := letter.To == v.Address()
	if own {
		letter.Answers = t.ID
	}
	if own && t.presence != nil {
		t.presence.Hush()
	}
	d, err := t.Deliver(ctx, letter)
	if own && err == nil && d.State != mailbox.Failed {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.texts, v.files = append(v.texts, letter.Text), append(v.files, letter.Files...)
	}
	return d, err
}
