package telegram

import (
	"context"
	"encoding/json"
	"strconv"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

// A request has the parameters of all the methods that write to a chat.
type request struct {
	Chat      any       `json:"chat_id"` // a number, or an @name
	Thread    int64     `json:"message_thread_id,omitempty"`
	MessageID int64     `json:"message_id,omitempty"`
	Text      string    `json:"text,omitempty"`
	Caption   string    `json:"caption,omitempty"`
	ParseMode string    `json:"parse_mode,omitempty"`
	Action    string    `json:"action,omitempty"`
	ReplyTo   replyTo   `json:"reply_parameters,omitzero"`
	Preview   previews  `json:"link_preview_options,omitzero"`
	Buttons   *keyboard `json:"reply_markup,omitempty"`
}

type replyTo struct {
	MessageID int64 `json:"message_id"`
	Anyway    bool  `json:"allow_sending_without_reply"`
}

type previews struct {
	Disabled bool `json:"is_disabled"`
}

func number(s string) int64 {
	n, _ := strconv.ParseInt(s, 10, 64)
	return n
}

func requestTo(to chat.Address) request {
	r := request{Chat: to.Chat}
	if id := number(to.Chat); id != 0 {
		r.Chat = id
	}
	if to.Thread != generalTopic { // which Telegram refuses by number
		r.Thread = number(to.Thread)
	}
	return r
}

// Send implements channel.Channel.
func (b *Bot) Send(ctx context.Context, out channel.Outgoing) (string, error) {
	r := requestTo(out.To)
	if id := number(out.ReplyTo.ID); id != 0 {
		r.ReplyTo = replyTo{id, true}
	}
	var sent struct {
		ID json.Number `json:"message_id"`
	}
	err := persist(r, out, func(r request) error {
		if out.File.Path != "" {
			r.Caption, r.Text = r.Text, ""
			return b.sendFile(ctx, r, out.File, &sent)
		}
		r.Preview.Disabled = b.noPreview
		return b.call(ctx, "sendMessage", r, &sent)
	})
	return sent.ID.String(), err
}

// persist makes a request with the text of out. It follows a group that has
// become a supergroup, and falls back to plain text if the markup is rejected.
func persist(r request, out channel.Outgoing, attempt func(request) error) error {
	r.Text, r.Buttons = out.Text, keyboardOf(out.Buttons)
	if r.Text != "" {
		r.ParseMode = "HTML"
	}
	err := attempt(r)
	if moved := refusal(err).Parameters.MovedTo; moved != 0 && r.MessageID == 0 {
		r.Chat, r.ReplyTo = moved, replyTo{}
		err = attempt(r)
	}
	if refusal(err).says("parse", "entit") {
		r.Text, r.ParseMode = out.Plain, ""
		err = attempt(r)
	}
	return err
}

// Edit implements channel.Editor.
func (b *Bot) Edit(ctx context.Context, id string, out channel.Outgoing) error {
	r := request{Chat: requestTo(out.To).Chat, MessageID: number(id), Preview: previews{b.noPreview}}
	err := persist(r, out, func(r request) error { return b.call(ctx, "editMessageText", r, nil) })
	if refusal(err).says("not modified") {
		return nil
	}
	return err
}

// Delete implements channel.Editor.
func (b *Bot) Delete(ctx context.Context, to chat.Address, id string) error {
	return b.call(ctx, "deleteMessage", request{Chat: requestTo(to).Chat, MessageID: number(id)}, nil)
}

// Typing implements channel.Channel.
func (b *Bot) Typing(ctx context.Context, to chat.Address) error {
	r := requestTo(to)
	r.Action = "typing"
	return b.call(ctx, "sendChatAction", r, nil)
}
