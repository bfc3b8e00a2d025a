package openai

import (
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"pinza/internal/chat"
	"pinza/internal/model"
	"pinza/internal/model/modeltest"
)

func TestConformance(t *testing.T) { modeltest.Conform(t, New, "/v1") }

var streams = map[string]model.Response{
	// comments, CRLF, no space after the colon, and no [DONE]
	": ping\r\n\r\ndata:{\"choices\":[{\"delta\":{\"content\":\"a\"},\"finish_reason\":\"stop\"}]}\r\n\r\n" +
		`data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":8}}}`: {
		Text: "a", Usage: chat.Usage{Input: 9, Output: 1, Cached: 8}},
	// a server that does not stream
	"{\n\"choices\": [{\"message\": {\"content\": null, \"reasoning\": \"r\",\n\n\"tool_calls\": [{\"id\": \"1\", \"function\": {\"name\": \"f\", \"arguments\": {\"a\": 1}}}]}}]}": {
		Calls: []chat.Call{{ID: "1", Name: "f", Args: `{"a":1}`}}, Reasoning: &chat.Reasoning{Field: "reasoning", Text: "r"}},
	// every call numbered 0, with no ids
	`data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"f","arguments":"{}"}},{"function":{"name":"g","arguments":"{}"}}]}}]}` + "\n\ndata: [DONE]\n\n": {
		Calls: []chat.Call{{Name: "f", Args: "{}"}, {Name: "g", Args: "{}"}}},
}

func TestServersDialects(t *testing.T) {
	for stream, want := range streams {
		a := &assembler{onText: func(string) {}}
		if err := a.read(strings.NewReader(stream)); err != nil || !reflect.DeepEqual(a.response(), want) {
			t.Errorf("%q: got %+v, %v", stream, a.response(), err)
		}
	}
}

func FuzzStream(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		var streamed string
		whole, trickled := &assembler{onText: func(s string) { streamed += s }}, &assembler{onText: func(string) {}}
		err1, err2 := whole.read(strings.NewReader(stream)), trickled.read(iotest.OneByteReader(strings.NewReader(stream)))
		if (err1 == nil) != (err2 == nil) || !reflect.DeepEqual(whole.response(), trickled.response()) || streamed != whole.response().Text {
			t.Errorf("whole %+v, %v; trickled %+v, %v", whole.response(), err1, trickled.response(), err2)
		}
	})
}
