package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"pinza/bench/internal/botapi"
)

// A telegram is as much of the Bot API as a private text chat needs, with no limits.
type telegram struct {
	updates *botapi.Updates

	mu      sync.Mutex
	posted  int64
	waiting map[string]chan struct{} // by chat
	answers map[string]int
}

func newTelegram() *telegram {
	return &telegram{updates: botapi.NewUpdates(), waiting: map[string]chan struct{}{}, answers: map[string]int{}}
}

func (t *telegram) answersTo(chat int64) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.answers[fmt.Sprint(chat)]
}

// post writes in a chat, and returns what is closed once the model's answer has been sent there.
func (t *telegram) post(chat int64, text string) <-chan struct{} {
	answered := make(chan struct{})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting[fmt.Sprint(chat)] = answered
	t.posted++
	t.updates.Post(chat, t.posted, text)
	return answered
}

func (t *telegram) turn(chat int64, text string) error {
	select {
	case <-t.post(chat, text):
		return nil
	case <-time.After(10 * time.Second):
		return errors.New("a Telegram message got no answer")
	}
}

func (t *telegram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var params struct {
		Offset int
		Chat   json.Number `json:"chat_id"`
		Text   string
	}
	_ = json.NewDecoder(r.Body).Decode(&params) // some methods have no body
	result := "true"
	switch path.Base(r.URL.Path) {
	case "getMe":
		result = `{"id":123456789,"is_bot":true,"first_name":"Bench","username":"bench_bot"}`
	case "getMyCommands":
		result = "[]"
	case "getUpdates":
		result = t.updates.Poll(r.Context(), params.Offset)
	case "sendMessage", "editMessageText":
		result = fmt.Sprintf(`{"message_id":1,"date":1,"chat":{"id":%s,"type":"private"}}`, params.Chat)
		t.mu.Lock()
		if strings.Contains(params.Text, answer) {
			t.answers[string(params.Chat)]++
		}
		if answered := t.waiting[string(params.Chat)]; answered != nil && strings.Contains(params.Text, answer) {
			delete(t.waiting, string(params.Chat))
			close(answered)
		}
		t.mu.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
}
