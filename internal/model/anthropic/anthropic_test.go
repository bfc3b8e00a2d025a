package anthropic

import (
	"strings"
	"testing"

	"pinza/internal/chat"
	"pinza/internal/model"
	"pinza/internal/model/modeltest"
)

func TestConformance(t *testing.T) {
	modeltest.Conform(t, New, "")
	modeltest.Conform(t, New, "/v1")
}

func TestThinkingGoesBackAsItCame(t *testing.T) {
	const blocks = `{"type":"thinking","thinking":"","signature":"c2ln"},{"type":"redacted_thinking","data":"abc"}`
	a := &assembler{onText: func(string) {}}
	err := a.read(strings.NewReader(`{"type":"message","stop_reason":"tool_use","content":[` + blocks + `,{"type":"tool_use","id":"a.b:0","name":"f","input":{}}],
		"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300,"output_tokens":4}}`))
	resp := a.response()
	if err != nil || resp.Usage != (chat.Usage{Input: 321, Cached: 20, CacheWrite: 300, Output: 4}) {
		t.Fatalf("got %+v, %v", resp, err)
	}
	req := model.Request{Think: "high", Entries: []chat.Entry{{Role: chat.User, Text: "go"},
		{Role: chat.Assistant, Text: "\n", Calls: resp.Calls, Reasoning: resp.Reasoning}, {Role: chat.Tool, CallID: "a.b:0"}}}
	body, _ := model.Marshal(newRequest(req, true))
	if want := `[` + blocks + `,{"type":"tool_use","id":"612e623a30"`; !strings.Contains(string(body), want) || !strings.Contains(string(body), `"budget_tokens":7168`) {
		t.Errorf("sent %s", body)
	}
	req.Entries[1].Reasoning = nil // as if another provider had begun the turn
	if r := newRequest(req, true); r.Thinking.Type != "" {
		t.Errorf("asked for %+v", r.Thinking)
	}
}

func FuzzStream(f *testing.F) {
	f.Add("data: {\"type\":\"content_block_start\",\"content_block\":{\"type\":\"thinking\"}}\n\ndata: {\"type\":\"content_block_delta\",\"delta\":{\"text\":\"a\"}}\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		var streamed string
		a := &assembler{onText: func(s string) { streamed += s }}
		if _ = a.read(strings.NewReader(stream)); a.response().Text != streamed {
			t.Errorf("streamed %q of %q", streamed, a.response().Text)
		}
	})
}
