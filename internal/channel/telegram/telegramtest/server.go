// Package telegramtest is a Telegram Bot API server for tests. It keeps and
// confirms updates as the real one does, and fails the test on a request that
// the API's specification or its limits would refuse.
package telegramtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// An Object is a JSON object of the API.
type Object = map[string]any

// A Server is Telegram, with any number of bots.
type Server struct {
	URL string

	t  testing.TB
	mu sync.Mutex

	bots      []*Bot
	calls     []Call
	posted    []*Posted
	files     map[string][]byte
	lastID    int64
	intercept func(Call) *Fault
	changed   chan struct{} // closed and replaced when an update is added
}

// A Call is a request that a bot made.
type Call struct {
	Bot, Method string
	Params      Object // numbers are json.Number
	File        File
	Time        time.Time
}

// String returns a parameter as text, or "" if it is absent.
func (c Call) String(name string) string {
	if c.Params[name] == nil {
		return ""
	}
	return fmt.Sprint(c.Params[name])
}

// Int returns a parameter as a number, or 0.
func (c Call) Int(name string) int64 {
	n, _ := strconv.ParseInt(c.String(name), 10, 64)
	return n
}

// A File is an upload or a download.
type File struct {
	Name string
	Data []byte
}

// A Fault refuses a call.
type Fault struct {
	Code        int // 0 drops the connection
	Description string
	RetryAfter  int
	MovedTo     int64
	// After lets the call take effect first, and loses only its answer.
	After bool
}

// NewServer starts a server with no bots.
func NewServer(t testing.TB) *Server {
	s := &Server{t: t, files: map[string][]byte{}, changed: make(chan struct{})}
	web := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	s.URL = web.URL
	return s
}

// Intercept shows f each call before it takes effect. It may block, and is
// called concurrently. A nil f, or a nil Fault, lets calls through.
func (s *Server) Intercept(f func(Call) *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Calls returns the calls so far of the given methods, or of all.
func (s *Server) Calls(methods ...string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return methods != nil && !slices.Contains(methods, c.Method) })
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	path, isFile := strings.CutPrefix(r.URL.Path, "/file")
	token, method, _ := strings.Cut(strings.TrimPrefix(path, "/bot"), "/")
	bot := s.botOf(token)
	switch {
	case bot == nil:
		answer(w, nil, &Fault{Code: 401, Description: "Unauthorized"})
	case isFile:
		s.download(w, r, strings.TrimPrefix(method, "files/"))
	default:
		call, err := readCall(r, bot.Name, method)
		if err != nil {
			return // the caller was killed halfway
		}
		if err := Validate(call); err != nil {
			s.t.Errorf("%s: %v", method, err)
		}
		result, fault := s.handle(r, bot, call)
		answer(w, result, fault)
	}
}

func (s *Server) handle(r *http.Request, bot *Bot, call Call) (any, *Fault) {
	s.mu.Lock()
	s.calls = append(s.calls, call)
	intercept := s.intercept
	s.mu.Unlock()
	var fault *Fault
	if intercept != nil {
		if fault = intercept(call); fault != nil && !fault.After {
			return nil, fault
		}
	}
	if call.Method == "getUpdates" {
		return bot.updatesFor(r.Context(), call), fault
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	result, refused := s.apply(bot, call)
	if fault != nil {
		return nil, fault
	}
	return result, refused
}

func answer(w http.ResponseWriter, result any, fault *Fault) {
	body := Object{"ok": true, "result": result}
	w.Header().Set("Content-Type", "application/json")
	if fault != nil && fault.Code == 0 {
		panic(http.ErrAbortHandler)
	} else if fault != nil {
		body = Object{"ok": false, "error_code": fault.Code, "description": fault.Description,
			"parameters": Object{"retry_after": fault.RetryAfter, "migrate_to_chat_id": fault.MovedTo}}
		w.WriteHeader(fault.Code)
	}
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) download(w http.ResponseWriter, r *http.Request, id string) {
	s.mu.Lock()
	data, ok := s.files[id]
	s.mu.Unlock()
	if !ok {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(data)
}

func readCall(r *http.Request, bot, method string) (Call, error) {
	call := Call{Bot: bot, Method: method, Params: Object{}, Time: time.Now()}
	form, err := r.MultipartReader()
	if err != nil {
		data, err := io.ReadAll(r.Body)
		if err != nil {
			return call, err
		}
		return call, decode(string(data), &call.Params)
	}
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return call, nil
		}
		if err != nil {
			return call, err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return call, err
		}
		var value any = string(data)
		if part.FileName() != "" {
			call.File = File{part.FileName(), data}
			value = call.File
		} else if part.FormName() != "caption" {
			_ = decode(string(data), &value) // what is not JSON stays text
		}
		call.Params[part.FormName()] = value
	}
}

func decode(s string, v any) error {
	d := json.NewDecoder(strings.NewReader(s))
	d.UseNumber()
	return d.Decode(v)
}
