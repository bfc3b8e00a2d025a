package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

// window is the same for every subject, or Ollama would load the model again in mid-turn.
const window = 32768

// A call is one request to the model, as Ollama accounts for it.
type call struct {
	PromptTokens int           `json:"prompt_eval_count"`
	Prefill      time.Duration `json:"prompt_eval_duration"`
}

// A meter is a proxy in front of Ollama that counts chat calls.
type meter struct {
	url, upstream, id string

	mu    sync.Mutex
	calls []*call
}

func newMeter(upstream, id string) (*meter, error) {
	target, err := url.Parse(upstream)
	if err != nil {
		return nil, err
	}
	m, proxy := &meter{upstream: upstream, id: id}, httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(resp *http.Response) error {
		if resp.Request.URL.Path == "/api/chat" {
			resp.Body = m.count(resp.Body)
		}
		return nil
	}
	m.url = httptest.NewServer(proxy).URL
	return m, nil
}

// count records a call, and fills in its figures before the gateway sees the line that has them.
func (m *meter) count(body io.ReadCloser) io.ReadCloser {
	c := &call{}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, c)
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(body, &stream{meter: m, call: c}), body}
}

// A stream reads a response's JSON lines as they pass.
type stream struct {
	*meter
	call    *call
	pending []byte
	output  strings.Builder
}

func (s *stream) Write(p []byte) (int, error) {
	s.pending = append(s.pending, p...)
	for {
		var line struct {
			call
			Done    bool
			Message struct {
				Content   string
				ToolCalls json.RawMessage `json:"tool_calls"`
			}
		}
		decoder := json.NewDecoder(bytes.NewReader(s.pending))
		if whole := decoder.Decode(&line) == nil; !whole {
			return len(p), nil
		}
		s.pending = s.pending[decoder.InputOffset():]
		s.output.WriteString(line.Message.Content + string(line.Message.ToolCalls))
		if line.Done {
			s.mu.Lock()
			*s.call = line.call
			s.mu.Unlock()
			log.Printf("call: %d tokens, %.1f s of prefill → %q", line.PromptTokens, line.Prefill.Seconds(), s.output.String())
		}
	}
}

// take returns the calls since the last take.
func (m *meter) take() (calls []call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.calls {
		calls = append(calls, *c)
	}
	m.calls = nil
	return calls
}

// reload leaves the model in memory with nothing in its prompt cache.
func (m *meter) reload() error {
	for _, keepAlive := range []string{"0", "1h"} {
		body := fmt.Sprintf(`{"model": %q, "keep_alive": %q, "options": {"num_ctx": %d}}`, m.id, keepAlive, window)
		resp, err := http.Post(m.upstream+"/api/generate", "application/json", strings.NewReader(body))
		if err != nil {
			return err
		}
		if _, err := bodyOf(resp); err != nil {
			return err
		}
		time.Sleep(time.Second) // Ollama unloads after it has answered
	}
	return nil
}

func bodyOf(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", resp.Status, body)
	}
	return body, err
}
