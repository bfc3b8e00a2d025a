package ollama

import (
	"strings"
	"testing"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/model"
	"pinza/internal/model/modeltest"
)

func TestConformance(t *testing.T) { modeltest.Conform(t, New, "") }

func TestAToolNamedLikeTheTemplatesTagIsDisguised(t *testing.T) {
	server := modeltest.NewServer(t)
	server.Then(modeltest.Use("call_tool", "name", "ls"))
	provider := New(model.Endpoint{Client: model.NewClient(), Config: model.ProviderConfig{BaseURL: config.URL(server.URL)}})
	req := model.Request{
		Model: model.Info{Template: "{{ .Name }}<tool_call>"},
		Tools: []model.ToolSpec{{Name: "read"}, {Name: "tool_call"}},
		Entries: []chat.Entry{
			{Role: chat.Assistant, Calls: []chat.Call{{ID: "1", Name: "tool_search", Args: "{}"}}},
			{Role: chat.Tool, CallID: "1", ToolName: "tool_search", Text: "Call one with tool_call."},
		},
	}
	resp, err := provider.Chat(t.Context(), req, func(string) {})
	if err != nil || resp.Calls[0].Name != "tool_call" || req.Tools[1].Name != "tool_call" {
		t.Errorf("got %+v, %v", resp, err)
	}
	if sent := server.Latest(); strings.Join(sent.ToolNames(), " ") != "read call_tool" || sent.Last() != "Call one with call_tool." {
		t.Errorf("sent %s", sent.Body)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(`{"message":{"content":"a","thinking":"b"}}` + "\n" + `{"message":{"tool_calls":[{"function":{"name":"f","arguments":{"a":1}}}]},"done":true}`)
	f.Add(`{"error":"out of memory"}`)
	f.Fuzz(func(t *testing.T, stream string) {
		var streamed string
		a := &assembler{onText: func(s string) { streamed += s }}
		if err := a.read(strings.NewReader(stream)); (err == nil) != a.last.Done || streamed != a.response().Text {
			t.Errorf("streamed %q, and got %+v, %v", streamed, a.response(), err)
		}
	})
}
