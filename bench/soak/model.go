package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
)

// attempts is how often Pinza calls a failing model before it tells the sender.
const attempts = 3

var turnMark = regexp.MustCompile(`turn(\d+)`)

// chat is the model. It parses little, as it shares the cores with the gateway.
func (s *services) chat(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the caller was killed
	}
	latest := body[max(bytes.LastIndex(body, []byte(`"role":"user"`)), 0):]
	afterTool := bytes.Contains(latest, []byte(`"role":"tool"`))
	said, _, recalled := bytes.Cut(latest, []byte("memories"+`\u003e`))
	if !recalled {
		said, _, recalled = bytes.Cut(latest, []byte("<memories>"))
	}
	var id int64
	if marks := turnMark.FindAllSubmatch(said, -1); marks != nil {
		id, _ = strconv.ParseInt(string(marks[len(marks)-1][1]), 10, 64)
	}
	s.events.add("model calls")
	if recalled {
		s.events.add("model calls with recalled memories")
	}
	if s.refuse(w, id) {
		return
	}
	delta := fmt.Sprintf(`{"content":%q}`, answerTo(id))
	if call := toolCall(id); call != "" && !afterTool && bytes.Contains(body, []byte(`"tools":`)) {
		s.events.add("tool calls")
		delta = `{"tool_calls":[{"index":0,"id":"call","function":` + call + `}]}`
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":%s,"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":10}}`+
		"\n\ndata: [DONE]\n\n", delta, len(body)/4)
}

// toolCall returns what a turn calls before it answers, if anything.
func toolCall(id int64) string {
	switch id % 200 {
	case 1:
		return `{"name":"exec","arguments":"{\"command\":\"echo hello\"}"}`
	case 2, 3, 4, 5:
		return fmt.Sprintf(`{"name":"memory_remember","arguments":"{\"text\":\"%s\"}"}`, message(id))
	case 6, 7, 8, 9, 10, 11, 12, 13, 14, 15:
		return `{"name":"read","arguments":"{\"path\":\"AGENTS.md\"}"}`
	}
	return ""
}

// refuse fails some calls by chance, and every call of one turn in a thousand.
func (s *services) refuse(w http.ResponseWriter, id int64) bool {
	if rand.Float64() >= s.faults && id%1000 != 99 {
		return false
	}
	s.mu.Lock()
	s.refused[id]++
	s.mu.Unlock()
	switch rand.IntN(3) {
	case 0:
		s.events.add("model 429s")
		w.Header().Set("Retry-After", "1")
		http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
	case 1:
		s.events.add("model errors")
		http.Error(w, `{"error":{"message":"out of memory"}}`, http.StatusInternalServerError)
	default:
		s.events.add("model streams broken")
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{"content":"That is half"}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	return true
}

func (s *services) refusals(id int64) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused[id]
}
