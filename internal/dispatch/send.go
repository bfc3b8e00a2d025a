package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/mailbox"
	"pinza/internal/tool"
)

// A Destination is an address as a person, a script or a model gives it.
type Destination struct {
	Channel string // empty: the only one that is set up
	Account string // empty: the agent's, or the default
	Agent   string
	Target  string
	Thread  string
}

// Route turns a destination into an address.
func (d *Dispatcher) Route(to Destination) (chat.Address, error) {
	rules := &d.setup().Access
	if prefix, _, ok := strings.Cut(to.Target, ":"); ok && to.Channel == "" {
		if _, err := rules.Pick(prefix, "", ""); err == nil {
			to.Channel = prefix
		}
	}
	address, err := rules.Pick(to.Channel, to.Account, to.Agent)
	if err != nil {
		return address, err
	}
	ch, err := d.courier.Channel(address.Channel, address.Account)
	if err != nil {
		return address, err
	}
	if strings.TrimSpace(to.Target) == "" {
		return address, errors.New("name the chat to send to as the target")
	}
	if to.Thread = strings.TrimSpace(to.Thread); strings.Trim(to.Thread, "0123456789") != "" {
		return address, fmt.Errorf("the thread id %q is not a number", to.Thread)
	}
	address.Chat, address.Thread, err = ch.Target(to.Target)
	address.Thread = cmp.Or(to.Thread, address.Thread)
	return address, err
}

// Deliver sends a letter through the outbox, and waits to see how far it comes.
func (d *Dispatcher) Deliver(ctx context.Context, letter mailbox.Letter) (mailbox.Delivery, error) {
	letter.Text = strings.ToValidUTF8(letter.Text, "\ufffd")
	switch {
	case strings.TrimSpace(letter.Text) == "" && letter.Files == nil:
		return mailbox.Delivery{}, errors.New("there is nothing to send: give a message or media")
	case len(letter.Text) > MaxTextBytes:
		return mailbox.Delivery{}, fmt.Errorf("the message has %d bytes, and the limit is %d", len(letter.Text), MaxTextBytes)
	}
	return d.courier.Deliver(ctx, letter, nil)
}

// ErrBadToken refuses a script whose turn has ended.
var ErrBadToken = errors.New("the turn that started this script has ended, and its token with it")

// OwnersRun returns the agent of the running turn that a token belongs to, if
// that turn is the owner's.
func (d *Dispatcher) OwnersRun(token string) (agent string, err error) {
	v, err := d.voiceOf(token)
	if err != nil {
		return "", err
	}
	if !v.turn.Message.Sender.Owner {
		return "", errors.New("that is for the owner only")
	}
	return v.turn.Message.Agent, nil
}

func (d *Dispatcher) voiceOf(token string) (*voice, error) {
	found, ok := d.runs.Load(token)
	if !ok {
		return nil, ErrBadToken
	}
	return found.(*voice), nil
}

// DeliverForRun is Deliver for a script, whose token is good for one chat while
// its turn runs. letter is asked for only once the token has passed.
func (d *Dispatcher) DeliverForRun(ctx context.Context, token string, to Destination, letter func(chat.Address) (mailbox.Letter, error)) (mailbox.Delivery, error) {
	v, err := d.voiceOf(token)
	if err != nil {
		return mailbox.Delivery{}, err
	}
	address, err := v.address(to)
	if own := v.Address(); heldToItsChat(v.turn.Message) && (err != nil || !sameChat(address, own)) {
		err = errors.Join(err, fmt.Errorf("a script that a turn started can send only to that turn's chat, %s", own))
	}
	if err != nil {
		return mailbox.Delivery{}, err
	}
	l, err := letter(address)
	if err != nil {
		return mailbox.Delivery{}, err
	}
	return v.deliver(ctx, l)
}

// heldToItsChat reports whether a turn's scripts may send nowhere else. Only an
// owner's turn that began in no chat may name any.
func heldToItsChat(m chat.Message) bool {
	return !m.Sender.Owner || m.From.Remote() || m.Spawn != nil && m.Chat().Remote()
}

// MessageTool returns the tool with which an agent writes to a chat.
func MessageTool() *tool.Tool {
	type args struct {
		Action, Channel, AccountID, Message, Media string
		Target, ThreadID, ReplyTo                  json.RawMessage // models give ids as text or as numbers
	}
	id := func(raw json.RawMessage) string { return strings.TrimSuffix(strings.Trim(string(raw), `"`), "null") }
	return &tool.Tool{
		Name: "message", Group: "messaging", Rare: true,
		Description: "Send a message or a file to a Telegram or WhatsApp chat, person or group. Your answer needs no such call.",
		Schema: `{"type":"object","properties":{
			"channel":{"type":"string"},
			"target":{"type":"string","description":"Chat id or phone number; default: this chat"},
			"threadId":{"type":"string"},
			"message":{"type":"string"},
			"media":{"type":"string","description":"Path or URL"}
		}}`,
		Aliases: map[string]string{"to": "target", "chatId": "target", "text": "message", "path": "media", "filePath": "media"},
		Run: tool.Typed(func(ctx context.Context, scope *tool.Scope, a args) tool.Result {
			switch {
			case a.Action != "" && a.Action != "send":
				return tool.Errorf("the only action is send.")
			case scope.Chat == nil:
				return tool.Errorf("nothing can be sent from here.")
			}
			report, err := scope.Chat.Send(ctx, tool.Message{Channel: strings.ToLower(a.Channel), Account: a.AccountID, Target: id(a.Target),
				Thread: id(a.ThreadID), Text: a.Message, Media: a.Media, ReplyTo: id(a.ReplyTo)})
			if err != nil {
				return tool.Errorf("%v.", err)
			}
			return tool.Result{Text: report}
		}),
	}
}
