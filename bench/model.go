package main

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
)

const answer = "Hello from the mock"

// A model answers at once. It parses nothing, as it shares the cores with what
// is being measured.
type model struct {
	calls, lastSize atomic.Int64
	buffers         sync.Pool
	held            atomic.Pointer[chan struct{}]
	reader          atomic.Pointer[func(request []byte)]
}

// hold keeps every answer back until release is called.
func (m *model) hold() (release func()) {
	held := make(chan struct{})
	m.held.Store(&held)
	return func() { close(held) }
}

// lookFor returns how many different two-digit numbers have followed a prefix in requests.
func (m *model) lookFor(prefix string) (count func() int) {
	var seen sync.Map
	var n atomic.Int64
	m.reader.Store(new(func(request []byte) {
		for _, after := range bytes.Split(request, []byte(prefix))[1:] {
			if _, known := seen.LoadOrStore(string(after[:2]), true); !known {
				n.Add(1)
			}
		}
	}))
	return func() int { return int(n.Load()) }
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := m.buffers.Get().(*bytes.Buffer)
	if body == nil {
		body = new(bytes.Buffer)
	}
	defer m.buffers.Put(body)
	body.Reset()
	size, _ := body.ReadFrom(r.Body)
	m.calls.Add(1)
	m.lastSize.Store(size)
	if read := m.reader.Load(); read != nil {
		(*read)(body.Bytes())
	}
	if held := m.held.Load(); held != nil {
		<-*held
	}

	const said = `{"role":"assistant","content":"` + answer + `"},"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":5}}`
	if bytes.Contains(body.Bytes(), []byte(`"stream":true`)) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"index":0,"delta":`+said+"\n\ndata: [DONE]\n\n")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"choices":[{"index":0,"message":`+said)
}
