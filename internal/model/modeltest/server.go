// Package modeltest holds a scripted model server that speaks every protocol,
// and the conformance suite that every provider passes.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Request is what a model was sent, in any protocol.
type Request struct {
	Path      string
	MaxTokens int `json:"max_tokens"`
	Body      []byte
	Header    http.Header

	Model    string
	Messages []Message
	Tools    []struct{ Function struct{ Name string } }
	Options  struct {
		NumCtx int `json:"num_ctx"`
	}
}

// A Message is one of a request's.
type Message struct {
	Role      string
	Content   Content
	Images    []string
	CallID    string  `json:"tool_call_id"`
	Reasoning *string `json:"reasoning_content"`
	Thinking  *string
	Calls     []SentCall `json:"tool_calls"`
}

// A SentCall is a call in a request's history.
type SentCall struct {
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
}

// Content is a message's text or, if it has parts, their JSON.
type Content string

// UnmarshalJSON implements json.Unmarshaler.
func (c *Content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(c)) != nil {
		*c = Content(data)
	}
	return nil
}

// Key returns the API key, from the header in which the request's protocol has it.
func (r Request) Key() string {
	switch {
	case r.Path == "/v1/messages":
		return r.Header.Get("X-Api-Key")
	case strings.HasPrefix(r.Path, "/v1beta/"):
		return r.Header.Get("X-Goog-Api-Key")
	}
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (r *Request) read() error { return json.Unmarshal(r.Body, r) }

// System returns the system prompt.
func (r Request) System() string { return string(r.Messages[0].Content) }

// Last returns the text of the newest message.
func (r Request) Last() string { return string(r.Messages[len(r.Messages)-1].Content) }

// AfterTool reports whether the newest message is a tool's result.
func (r Request) AfterTool() bool { return r.Messages[len(r.Messages)-1].Role == "tool" }

// Has reports whether any message holds s.
func (r Request) Has(s string) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(string(m.Content), s) })
}

// ToolNames returns the tools that were offered.
func (r Request) ToolNames() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

// check holds a request to the rules on which real providers answer 400.
func (r Request) check() error {
	var open []string
	for i, m := range r.Messages {
		switch {
		case m.Role == "tool" && (len(open) == 0 || open[0] != m.CallID):
			return fmt.Errorf("message %d answers no open call", i)
		case m.Role == "tool":
			open = open[1:]
		case len(open) > 0:
			return fmt.Errorf("message %d follows a call with no result", i)
		case m.Content == "" && len(m.Calls) == 0:
			return fmt.Errorf("message %d is empty", i)
		case i > 0 && m.Role == r.Messages[i-1].Role:
			return fmt.Errorf("message %d is the second in a row from %s", i, m.Role)
		}
		for _, call := range m.Calls {
			var inner string
			if json.Unmarshal(call.Function.Arguments, &inner) == nil && !json.Valid([]byte(inner)) {
				return fmt.Errorf("message %d has a call whose arguments are not JSON", i)
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("call %s has no result", open[0])
	}
	return nil
}

// A Server answers chat requests from a script. It fails the test on a request
// that a real provider would refuse.
type Server struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	script   func(Request) Reply
	requests []Request
}

// Name is the model that a Server lists.
const Name = "mock"

// NewServer starts a server that says "ok" until it is given a script.
func NewServer(t testing.TB) *Server {
	s := &Server{t: t}
	s.Then(Say("ok"))
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.chat((*Request).read, Reply.writeOpenAI))
	mux.HandleFunc("POST /api/chat", s.chat((*Request).read, Reply.writeOllama))
	mux.HandleFunc("POST /v1/messages", s.chat((*Request).readAnthropic, Reply.writeAnthropic))
	mux.HandleFunc("POST /v1/responses", s.chat((*Request).readResponses, Reply.writeResponses))
	mux.HandleFunc("POST /v1beta/models/{call}", s.chat((*Request).readGemini, Reply.writeGemini))
	for pattern, body := range map[string]string{
		"GET /v1beta/models": `{"models":[{"name":"models/` + Name + `","supportedGenerationMethods":["generateContent"]}]}`,
		"GET /v1/models/adaptive": `{"max_input_tokens":1000000,"max_tokens":128000,"capabilities":{"thinking":{"types":{"adaptive":{"supported":true}}},
			"effort":{"supported":true,"high":{"supported":true}}}}`,
		"GET /v1/models": `{"data":[{"id":"` + Name + `"}]}`,
		"GET /api/tags":  `{"models":[{"name":"` + Name + `"}]}`,
		"POST /api/show": `{"capabilities":["completion","tools","vision","thinking"],"model_info":{"mock.context_length":131072}}`,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
	}
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Script answers from now on with script, which may be called concurrently.
func (s *Server) Script(script func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Then answers with each of replies in turn, and then goes on with the last.
func (s *Server) Then(replies ...Reply) {
	var mu sync.Mutex
	s.Script(func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	})
}

// Requests returns every chat request so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Latest returns the newest chat request.
func (s *Server) Latest() Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model was never called")
	}
	return requests[len(requests)-1]
}

func (s *Server) chat(read func(*Request) error, write func(Reply, *wire)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the caller was killed
		}
		req := Request{Path: r.URL.Path, Body: body, Header: r.Header}
		if err = read(&req); err == nil {
			err = req.check()
		}
		if err != nil {
			s.t.Errorf("the model was sent an invalid request: %v\n%s", err, body)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, req)
		script := s.script
		s.mu.Unlock()

		reply := script(req)
		if reply.Status != 0 {
			w.Header().Set("Retry-After", reply.RetryAfter)
			http.Error(w, reply.Body, reply.Status)
			return
		}
		write(reply, &wire{w, r})
	}
}
