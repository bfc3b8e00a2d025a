package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/model"
)

// A trial is one provider in front of one scripted server.
type trial struct {
	*testing.T
	server   *Server
	provider model.Provider
	request  model.Request
}

// Conform checks what the rest of Pinza relies on in a provider. basePath is
// what its protocol adds to a server's address.
func Conform(t *testing.T, connect func(model.Endpoint) model.Provider, basePath string) {
	for name, run := range map[string]func(trial){
		"streams text and counts usage": streamsText,
		"returns calls":                 returnsCalls,
		"sends history whole":           sendsHistory,
		"reports the output limit":      reportsTruncation,
		"types refusals":                typesRefusals,
		"fails on a broken stream":      failsOnBrokenStream,
		"ends with its context":         endsWithContext,
		"lists models":                  listsModels,
	} {
		t.Run(name, func(t *testing.T) {
			server := NewServer(t)
			run(trial{t, server,
				connect(model.Endpoint{Name: "test", Client: model.NewClient(), Config: model.ProviderConfig{
					BaseURL: config.URL(server.URL + basePath), APIKey: config.PlainSecret("test-key"),
					Headers: map[string]config.Secret{"X-Team": config.PlainSecret("home")},
				}}),
				model.Request{Model: model.Info{Provider: "test", ID: Name, Window: 8192}, System: "Be brief.",
					Entries: []chat.Entry{{Role: chat.User, Text: "hola <b>"}}},
			})
		})
	}
}

func (t trial) chat(reply Reply) (model.Response, error) {
	t.server.Then(reply)
	return t.provider.Chat(t.Context(), t.request, func(string) {})
}

func streamsText(t trial) {
	hold := make(chan struct{})
	t.server.Then(Reply{Chunks: []string{"你好", ", señor"}, Hold: hold, Input: 21, Output: 4})
	var seen []string
	resp, err := t.provider.Chat(t.Context(), t.request, func(s string) {
		if seen = append(seen, s); len(seen) == 2 {
			close(hold) // so the text must arrive before the stream ends
		}
	})
	if err != nil || resp.Text != "你好, señor" || resp.Usage != (chat.Usage{Input: 21, Output: 4}) {
		t.Errorf("got %+v, %v", resp, err)
	}
	sent := t.server.Latest()
	if sent.Model != Name || sent.System() != "Be brief." || sent.Last() != "hola <b>" ||
		sent.Key() != "test-key" || sent.Header.Get("X-Team") != "home" {
		t.Errorf("sent %s with %v", sent.Body, sent.Header)
	}
}

func returnsCalls(t trial) {
	t.request.Tools = []model.ToolSpec{{Name: "read", Parameters: json.RawMessage(`{"type":"object"}`)}}
	reply := Use("read", "path", "año.txt").And("read", "path", "b")
	reply.Reasoning = new("both files")
	resp, err := t.chat(reply)
	if err != nil || len(resp.Calls) != 2 || resp.Calls[0].Name != "read" ||
		resp.Calls[0].Args != `{"path":"año.txt"}` || resp.Calls[1].Args != `{"path":"b"}` {
		t.Fatalf("got %+v, %v", resp, err)
	}
	if resp.Text != "" || resp.Reasoning == nil || resp.Reasoning.Text != "both files" || resp.Reasoning.Provider != "test" {
		t.Errorf("reasoning is %+v and text %q", resp.Reasoning, resp.Text)
	}
	if got := t.server.Latest().ToolNames(); !slices.Equal(got, []string{"read"}) {
		t.Errorf("offered %v", got)
	}
}

func sendsHistory(t trial) {
	image := filepath.Join(t.TempDir(), "image")
	if err := os.WriteFile(image, []byte("pixels"), 0o600); err != nil {
		t.Fatal(err)
	}
	reply := Use("read", "path", "a")
	reply.Reasoning = new("hmm")
	step, err := t.chat(reply)
	if err != nil {
		t.Fatal(err)
	}
	step.Calls[0].ID = "c1"
	t.request.Entries = []chat.Entry{
		{Role: chat.User, Text: "look", Images: []chat.Attachment{{Path: image, MIME: "image/png"}}},
		{Role: chat.Assistant, Calls: step.Calls, Reasoning: step.Reasoning},
		{Role: chat.Tool, CallID: "c1", ToolName: "read", Text: "contents"},
	}
	if _, err := t.chat(Say("done")); err != nil {
		t.Fatal(err)
	}
	sent := t.server.Latest()
	for _, want := range []string{"cGl4ZWxz", "contents", `"c1"`} {
		if !strings.Contains(string(sent.Body), want) {
			t.Errorf("%s is not in %s", want, sent.Body)
		}
	}
	if m := sent.Messages[2]; *cmp.Or(m.Reasoning, m.Thinking, new("")) != "hmm" {
		t.Errorf("the reasoning is not in %s", sent.Body)
	}
}

func reportsTruncation(t trial) {
	if resp, err := t.chat(Reply{Chunks: []string{"half"}, Truncated: true}); err != nil || !resp.Truncated {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func typesRefusals(t trial) {
	limited := Refuse(http.StatusTooManyRequests, "slow down")
	limited.RetryAfter = "7"
	for kind, reply := range map[model.Failure]Reply{
		model.RateLimited: limited,
		model.Denied:      Refuse(http.StatusUnauthorized, "bad key"),
		model.Billing:     Refuse(http.StatusPaymentRequired, "too many tokens for your context length plan"),
		model.NotFound:    Refuse(http.StatusNotFound, "no such model"),
		model.Overflow:    Refuse(http.StatusBadRequest, "the input length exceeds the context length"),
		model.BadRequest:  Refuse(http.StatusBadRequest, "unknown field"),
		model.Unavailable: Refuse(http.StatusServiceUnavailable, "busy"),
	} {
		_, err := t.chat(reply)
		e, ok := errors.AsType[*model.Error](err)
		if !ok || e.Kind != kind || e.Status != reply.Status || (e.RetryAfter == 7*time.Second) != (kind == model.RateLimited) {
			t.Errorf("%d %s: got %#v, want %s", reply.Status, reply.Body, err, kind)
		}
	}
}

func failsOnBrokenStream(t trial) {
	for _, how := range []string{"EOF", "out of memory"} {
		_, err := t.chat(Reply{Chunks: []string{"half"}, Break: how})
		if e, ok := errors.AsType[*model.Error](err); !ok || e.Kind != model.Unavailable {
			t.Errorf("%s: got %v", how, err)
		}
	}
}

func endsWithContext(t trial) {
	stop := errors.New("stop")
	ctx, cancel := context.WithCancelCause(t.Context())
	t.server.Then(Reply{Chunks: []string{"a"}, Hold: make(chan struct{})})
	if _, err := t.provider.Chat(ctx, t.request, func(string) { cancel(stop) }); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
	cancel(nil)
}

func listsModels(t trial) {
	if ids, err := t.provider.(model.Lister).Models(t.Context()); err != nil || !slices.Equal(ids, []string{Name}) {
		t.Errorf("got %v, %v", ids, err)
	}
}
