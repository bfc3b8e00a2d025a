package json5

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func asJSON(t *testing.T, src string) string {
	t.Helper()
	n, err := Parse("f", src)
	if err != nil {
		t.Fatalf("%q: %v", src, err)
	}
	data, _ := n.MarshalJSON()
	return string(data)
}

var valid = map[string]string{
	"\ufeff{año:1, $a_1/* c */: 'it\\'s', 155: null,}":   `{"año":1,"$a_1":"it's","155":null}`,
	`["\x41\u00e9\ud83d\ude00\0", "a\` + "\r\n" + `b",]`: `["Aé😀\u0000","ab"]`,
	"[+1, .5, 5., -0x1F, 1e3, -1001234567890123456]":     `[1,0.5,5,-31,1e3,-1001234567890123456]`,
	"// c\r{\u00a0a:\u3000[Infinity, NaN]} // end":       `{"a":[null,null]}`,
}

func TestParse(t *testing.T) {
	for src, want := range valid {
		if got := asJSON(t, src); got != want {
			t.Errorf("%q: got %s, want %s", src, got, want)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for src, want := range map[string]string{
		"{\r\na: 1\r\nb: 2}":        "f:3: expected a comma",
		"{\ra: “x”}":                "f:2: expected a value, found '“'; use straight quotes",
		"{a：1}":                     "not full-width",
		"{\n# note\n}":              "f:2: expected a key, found '#'; comments start with //",
		"{a: sk-123}":               "text needs quotes",
		"{my-skill: 1}":             "needs quotes",
		"{a: 'x\n'}":                "f:1: this text has no closing '",
		"\n{a: [\n":                 "without the ] for line 2",
		"/* x\n\n":                  "f:1: this /* comment is never closed",
		`"C:\users"`:                `write \\ for a backslash`,
		"[01]":                      "not a number",
		"[1,,2]":                    "expected a value",
		"{} {}":                     "expected the end",
		strings.Repeat("[", 100000): "nested more than 100",
	} {
		if _, err := Parse("f", src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", src, err, want)
		}
	}
}

func TestSetFollowsTheFilesLayout(t *testing.T) {
	for _, c := range []struct{ src, key, want string }{
		{"", "a.b", "{\n  a: { b: 9 }\n}\n"},
		{"{}", "a", "{ a: 9 }"},
		{"{ a: 1, }", "b", "{ a: 1, b: 9, }"},
		{"{a: 1, a: 2}", "a", "{a: 1, a: 9}"},
		{"{a: null}", "a.x-y", `{a: { "x-y": 9 }}`},
		{"{a: [1]}", "a.1", "{a: [1, 9]}"},
		{"{\n    \"a\": 1 // why\n}", "b", "{\n    \"a\": 1, // why\n    \"b\": 9\n}"},
	} {
		if got, err := Set("f", c.src, strings.Split(c.key, "."), "9"); got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.src, got, err, c.want)
		}
	}
	if _, err := Set("f", "{a: 'x'}", []string{"a", "b"}, "9"); err == nil {
		t.Error("text was given a key")
	}
}

func TestUnsetLeavesJSONAsJSON(t *testing.T) {
	for _, c := range []struct{ src, key, want string }{
		{`{"a": 1, "b": 2}`, "a", `{"b": 2}`},
		{"{\n  \"a\": 1, // why\n  \"b\": 2\n}", "b", "{\n  \"a\": 1 // why\n}"},
		{"{\n  a: 1,\n  b: 2,\n}", "b", "{\n  a: 1,\n}"},
		{"{a: [1,2,3]}", "a.1", "{a: [1,3]}"},
		{"{a: [1,2,3]}", "a.2", "{a: [1,2]}"},
		{"{a: 1,b: 2,a: 3}", "a", "{b: 2}"},
	} {
		if got, err := Unset("f", c.src, strings.Split(c.key, ".")); got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.src, got, err, c.want)
		}
	}
}

// Whatever is JSON reads as it does in encoding/json; whatever parses can be
// edited without disturbing the rest.
func FuzzParse(f *testing.F) {
	for src := range valid {
		f.Add(src)
	}
	f.Add("{\n\t\"a\": [1, {\"b\": \"\\u0041\"}] /* c */\n}")
	f.Fuzz(func(t *testing.T, src string) {
		n, err := Parse("f", src)
		var want, got any
		if json.Unmarshal([]byte(src), &want) == nil && utf8.ValidString(src) && len(src) < 2*MaxDepth {
			if _ = json.Unmarshal([]byte(asJSON(t, src)), &got); !reflect.DeepEqual(got, want) {
				t.Fatalf("got %#v, want %#v", got, want)
			}
		}
		if err != nil || !n.Is(Object) || n.Get("new") != nil {
			return
		}
		edited, err := Set("f", src, []string{"new"}, "7")
		if err != nil || !strings.HasSuffix(asJSON(t, edited), `"new":7}`) {
			t.Fatalf("set gave %q, %v", edited, err)
		}
		if undone, err := Unset("f", edited, []string{"new"}); err != nil || asJSON(t, undone) != asJSON(t, src) {
			t.Fatalf("unset gave %q, %v", undone, err)
		}
	})
}
