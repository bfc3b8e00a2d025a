package responder

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

func TestTheFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	western := strings.NewReplacer("💚 ", "", `, "帮忙"`, "").Replace(sample)
	chinese := `{"topics": {"求助": {"thread_ids": [1], "keywords": ["帮忙", "出错"], "responseTemplate": "{sender}，需要帮忙吗？"}}}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	ansi, _ := charmap.Windows1252.NewEncoder().String(western)
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(chinese)
	for name, pair := range map[string][2]string{
		"BOM and CRLF":    {sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")},
		"UTF-16":          {sample, utf16},
		"Windows-1252":    {western, ansi},
		"GBK":             {chinese, gbk},
		"decomposed":      {sample, norm.NFD.String(sample)},
		"escapes":         {sample, strings.NewReplacer("💚", `\ud83d\udc9a`, "é", `\u00e9`).Replace(sample)},
		"JSON5":           {sample, "// rules\n" + strings.NewReplacer(`"sos"]`, `'sos',]`, `"topics"`, "topics").Replace(sample)},
		"numbers as text": {sample, strings.NewReplacer("[155]", `[" 155"]`, "[1]", "1.0", ": 5,", `: "5",`).Replace(sample)},
		"the defaults":    {sample, "{" + sample[strings.Index(sample, `"topics"`):]},
	} {
		want, _ := parse("f", []byte(pair[0]))
		if got, err := parse("f", []byte(pair[1])); err != nil || !reflect.DeepEqual(got, want) || got.Warnings != nil {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for source, want := range map[string]string{
		strings.Replace(sample, `[155],`, `[155]`, 1):        "f:3: ",
		strings.Replace(sample, `[1]`, `["General"]`, 1):     `f:5: topics.general.thread_ids[0]: "General" is not the number of a thread`,
		strings.Replace(sample, `"{auto}"`, `“{auto}”`, 1):   "f:6: ",
		strings.Replace(sample, `: 5,`, `: -5,`, 1):          "f:1: globalCooldownMinutes",
		strings.Replace(sample, `"spam"`, `{}`, 1):           "f:5: topics.general.exclude[0]",
		strings.Replace(sample, `"exclude"`, `"Exclude"`, 1): "f:5: topics.general.Exclude has no effect in Pinza; did you mean exclude?",
		strings.Replace(sample, `"general": "`, `"x": "`, 1): "f:7: personalidades.x has no effect",
		"{topics: {a: {thread_ids: 1},\na: {keywords: 1}}}":  "f:1: a is given again at line 2",
		"{scout: {\nactiveHours: {start: '9pm'}}}":           "f:2: scout.activeHours.start",
		"{topics: {a: {chat_ids: ['Family']}}}":              "is not the id of a group",
		"{topics: {a: {keywords: 'sos, error'}}}":            "topics.a.keywords is read as one phrase",
		"{topics: []}": "f:1: topics: expected an object",
		"[]":           "f:1: the rules must be an object",
		"":             "f:1: the file is empty",
	} {
		rules, err := parse("f", []byte(source))
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = strings.Join(rules.Warnings, "\n")
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheLastGoodRulesStayInForce(t *testing.T) {
	withAgent(t, sample, func(a *agent) {
		hola := a.message("1", "hola")
		a.expect(a.explain(hola), "matched")
		for _, broken := range []string{sample[:200], "", sample + strings.Repeat(" ", MaxFileBytes)} {
			a.write(broken)
			a.expect(a.explain(hola), "matched")
			a.restart()
			a.expect(a.explain(hola), "matched")
			if _, err := a.File.Rules(); err == nil {
				a.Error("the fault is not reported")
			}
		}
		a.write(`{"enabled": false}`)
		a.expect(a.explain(hola), "not enabled")
		_ = os.Remove(a.File.Path)
		a.expect(a.explain(hola), "no rules")
		a.write("{")
		a.expect(a.explain(hola), "no rules")
	})
}

func TestEventsInEveryShape(t *testing.T) {
	want := Event{Text: "hola", Sender: "Ana Ruiz", ChatID: "-1001234567890", ThreadID: "155", MessageID: "7", Date: 1798190000, Channel: "telegram", Group: true}
	for _, source := range []string{
		`{"text": "hola", "sender": "Ana Ruiz", "chat_id": -1001234567890, "thread_id": 155, "message_id": 7, "date": 1798190000}`,
		"\ufeff" + `{"text": "hola", "sender": {"name": "Ana Ruiz"}, "chat_id": "-1001234567890", "thread_id": "155", "message_id": "7", "timestamp": 1798190000123}`,
		`{"message": {"caption": "hola", "from": {"first_name": "Ana", "last_name": "Ruiz"}, "chat": {"id": -1001234567890}, "message_thread_id": 155, "message_id": 7, "date": "2026-12-25T09:13:20Z"}}`,
	} {
		if got, err := ParseEvent([]byte(source)); got != want || err != nil {
			t.Errorf("%s gave %+v, %v", source, got, err)
		}
	}
	for _, source := range []string{"", "hola", "[]", `{"txt": "hola"}`, `{"text": "hola", "date": "yesterday"}`} {
		if _, err := ParseEvent([]byte(source)); err == nil {
			t.Errorf("%q was taken", source)
		}
	}
}

func TestWhichHooksAreBuiltIn(t *testing.T) {
	for command, runs := range map[string]bool{
		"": false, "auto-responder --hook": false, " ~/bin/auto-responder  --agent x --hook": false, "pinza auto-responder --hook": false,
		"tee log | auto-responder --hook": true, "auto-responder --hook; notify": true, "my-auto-responder --hook": true,
	} {
		if got := (Hooks{command}).Command(); (got != "") != runs {
			t.Errorf("%q gave %q", command, got)
		}
	}
}
