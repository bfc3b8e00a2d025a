package model

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/chat"
)

func filtered(chunks ...string) string {
	var f answerFilter
	for _, chunk := range chunks {
		f.write(chunk)
	}
	f.close()
	return string(f.text())
}

var answers = map[string]string{
	"plan</think>Hi":                         "Hi",
	"<think>a `b</think>\nHi":                "Hi",
	"<think>never closed":                    "",
	"<think>plan<final>Hi</final>":           "Hi",
	"A<thinking>x</thinking>B":               "AB",
	"1 < 2 <b> <thin":                        "1 < 2 <b> <thin",
	"```\n<think>\n```\n<think>x</think>end": "```\n<think>\n```\nend",
}

func TestOnlyTheAnswerIsKept(t *testing.T) {
	for written, want := range answers {
		if got := filtered(written); got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}

func FuzzAnswerIsTheSameHoweverItIsSplit(f *testing.F) {
	for written := range answers {
		f.Add(written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if whole, split := filtered(written), filtered(strings.Split(written, "")...); whole != split {
			t.Errorf("whole %q, split %q", whole, split)
		}
		textCalls(written, []ToolSpec{{Name: "exec"}})
	})
}

func TestSlowReasoningWithNoOpeningTag(t *testing.T) {
	for known, want := range map[bool]string{false: "text:plan retract: text:Hi ", true: "text:Hi "} {
		synctest.Test(t, func(t *testing.T) {
			var got string
			s := &answerStream{opensUntagged: known, emit: func(e chat.Event) { got += string(e.Kind) + ":" + e.Text + " " }}
			s.write("plan")
			time.Sleep(time.Minute)
			s.write("</think>Hi")
			s.close()
			if s.show(); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
