package telegram

import (
	"context"
	"time"

	"pinza/internal/chat"
)

type keyboard struct {
	Rows [][]button `json:"inline_keyboard"`
}

type button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

func keyboardOf(buttons []chat.Button) *keyboard {
	if len(buttons) == 0 {
		return nil
	}
	row := make([]button, len(buttons))
	for i, b := range buttons {
		row[i] = button{b.Label, b.Sends}
	}
	return &keyboard{[][]button{row}}
}

// A press is a tap on a button.
type press struct {
	ID      string   `json:"id"`
	From    user     `json:"from"`
	Message *message `json:"message"`
	Data    string   `json:"data"`
}

// typed returns the press as the message that it stands for, so that it passes
// the same checks as one that was typed.
func (p *press) typed() *message {
	if p == nil || p.Message == nil {
		return nil
	}
	m := p.Message
	return &message{ID: m.ID, ThreadID: m.ThreadID, InTopic: m.InTopic, Chat: m.Chat, From: p.From, Text: p.Data}
}

// acknowledge stops the spinner on a button, which would else stop by itself.
func (b *Bot) acknowledge(ctx context.Context, p *press) {
	if p == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_ = b.call(ctx, "answerCallbackQuery", struct {
		ID string `json:"callback_query_id"`
	}{p.ID}, nil)
}
