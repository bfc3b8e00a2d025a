package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
)

const (
	botToken = "1:soak"
	jobsChat = 1
)

// A waiter is a person who has written to the bot.
type waiter struct {
	chat  string
	reply chan string
}

// ask writes to the bot, and returns what it replies to that message.
func (s *services) ask(chat int, id int64, text string) (string, error) {
	reply := make(chan string, 1)
	s.mu.Lock()
	s.waiting[id] = waiter{fmt.Sprint(chat), reply}
	s.updates.Post(int64(chat), id, text)
	s.mu.Unlock()
	select {
	case text := <-reply:
		return text, nil
	case <-time.After(patience):
		return "", errors.New("it got no reply")
	}
}

func (s *services) telegram(w http.ResponseWriter, r *http.Request) {
	var params struct {
		Offset int
		Text   string
		Chat   json.Number `json:"chat_id"`
		Edited int64       `json:"message_id"`
		Reply  struct {
			To int64 `json:"message_id"`
		} `json:"reply_parameters"`
	}
	_ = json.NewDecoder(r.Body).Decode(&params) // some methods have no body
	result := "true"
	switch r.PathValue("method") {
	case "getMe":
		result = `{"id":1,"is_bot":true,"first_name":"Soak","username":"soak_bot"}`
	case "getUpdates":
		result = s.updates.Poll(r.Context(), params.Offset)
	case "sendMessage", "editMessageText":
		if s.refuseSend(w) {
			return
		}
		id := cmp.Or(params.Edited, params.Reply.To) // a reply gets the id of its question
		s.receive(string(params.Chat), id, params.Text)
		result = fmt.Sprintf(`{"message_id":%d,"date":1,"chat":{"id":%s,"type":"private"}}`, max(id, 1), params.Chat)
	}
	fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
}

func (s *services) refuseSend(w http.ResponseWriter) bool {
	switch chance := rand.Float64(); {
	case chance < s.faults/2:
		s.events.add("Telegram 429s")
		http.Error(w, `{"ok":false,"error_code":429,"description":"Too Many Requests","parameters":{"retry_after":1}}`, http.StatusTooManyRequests)
	case chance < s.faults:
		s.events.add("Telegram errors")
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	default:
		return false
	}
	return true
}

func (s *services) receive(chat string, id int64, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch w := s.waiting[id]; {
	case chat == fmt.Sprint(jobsChat):
		s.reports[text] = true
	case strings.HasSuffix(text, " …"): // a draft, which has to be edited into the reply
	case w.chat == chat:
		delete(s.waiting, id)
		w.reply <- text
	default:
		s.events.add("Telegram replies repeated")
	}
}
