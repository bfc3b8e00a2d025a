package skill

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const clean = "---\nname: decks\ndescription: Mazos de México. NOT for: events, #general\nmetadata:\n  openclaw:\n    requires:\n      bins: [jq, curl]\n---\nBody.\n"

func withMetadata(metadata string) string {
	before, _, _ := strings.Cut(clean, "metadata:")
	return before + metadata + "\n---\nBody.\n"
}

var spellings = map[string]string{
	"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
	"Latin-1":         strings.ReplaceAll(clean, "é", "\xe9"),
	"decomposed":      strings.ReplaceAll(clean, "é", "e\u0301"),
	"from a terminal": strings.NewReplacer("description", "\x1b[32mdescription", "#general", "#general\x1b[0m\x00").Replace(clean),
	"tabs":            strings.ReplaceAll(clean, "  ", "\t"),
	"no-break spaces": strings.ReplaceAll(clean, " ", "\u00a0"),
	"trailing blanks": strings.ReplaceAll(clean, "\n", " \n"),
	"leading lines":   "\n<!-- licence -->\n" + clean,
	"key case":        strings.NewReplacer("name:", "Name:", "description", "DESCRIPTION", "requires", "Requires").Replace(clean),
	"full-width":      strings.Replace(clean, "name: ", "name：", 1),
	"quoted":          strings.NewReplacer("Mazos", `"Mazos`, "#general", `#general" # note`).Replace(clean),
	"curly quotes":    strings.NewReplacer("Mazos", "“Mazos", "#general", "#general”").Replace(clean),
	"folded":          strings.NewReplacer("Mazos", ">-\n  Mazos", " NOT", "\n  NOT").Replace(clean),
	"second line":     strings.Replace(clean, " NOT", "\n  NOT", 1),
	"broken other":    strings.Replace(clean, "name:", "argument-hint: [a] [b]\nname: old\nname:", 1),
	"unclosed":        strings.Replace(clean, "---\nBody", "\nBody", 1),
	"JSON5":           withMetadata("metadata: {\nclawdbot: { // old name\n  requires: {bins: ['jq', 'curl',],},\n},\n}"),
	"JSON in quotes":  withMetadata(`metadata: '{"moltbot":{"requires":{"bins":"jq, curl"}}}'`),
	"bare words":      withMetadata(`metadata: {"openclaw":{"requires":{"bins":[jq, curl]}}}`),
	"brace missing":   withMetadata(`metadata: {“openclaw”:{“requires”:{“bins”:[“jq”,“curl”]}}`),
	"no namespace":    withMetadata("requires:\n  bins:\n  - jq\n  - curl"),
	"lost indent":     withMetadata("metadata:\nopenclaw:\n  requires:\n  bins: [jq, curl]"),
}

func TestASkillReadsTheSameHoweverItIsWritten(t *testing.T) {
	for name, src := range spellings {
		m, body := Parse("folder", []byte(src))
		if m.Name != "decks" || m.Description != "Mazos de México. NOT for: events, #general" || m.Fault != "" ||
			!slices.Equal(m.Requires.Bins, []string{"jq", "curl"}) || body != "Body." {
			t.Errorf("%s: got %+v and body %q", name, m, body)
		}
	}
}

func TestNoGateIsDroppedSilently(t *testing.T) {
	for _, metadata := range []string{
		"metadata: {openclaw: {requires: {bins: [jq}}",
		"metadata: {openclaw: {emoji: x}, clawdbot: {requires: {bins: [jq]}}}",
		"metadata: {openclaw: {requires: [jq]}}",
		"metadata: {openclaw: {requires: {binaries: [jq]}}}",
		"metadata: {other: {requires: {bins: [jq]}}}",
		"metadata: needs requires bins jq",
		"  metadata: {openclaw: {requires: {bins: [jq]}}}",
	} {
		m, _ := Parse("folder", []byte("---\ndescription: d\n"+metadata+"\n---\n"))
		if m.Requires.Bins == nil && m.Fault == "" && m.Warnings == nil {
			t.Errorf("%s: got %+v", metadata, m)
		}
	}
}

func TestWithNoFrontmatterTheOpeningTextDescribes(t *testing.T) {
	m, _ := Parse("价格", []byte("# Title\n\n![badge](x)\n```\ncode\n```\n## 描述\n实时监控\n商品价格。\n\nMore.\n---\nname: no\n"))
	if m.Name != "价格" || m.Description != "实时监控 商品价格。" || len(m.Warnings) == 0 {
		t.Errorf("got %+v", m)
	}
}

func FuzzParse(f *testing.F) {
	for _, src := range spellings {
		f.Add(src)
	}
	f.Add("---\nmetadata:\n  a: &a [x, x]\n  b: &b [*a, *a, *b]\n---")
	f.Fuzz(func(t *testing.T, src string) {
		m, _ := Parse("folder", []byte(src))
		if m.Name == "" || m.Description == "" && m.Fault == "" || strings.Contains(m.Name+m.Description, "\n") {
			t.Fatalf("got %+v", m)
		}
		if utf8.ValidString(src) && !strings.ContainsAny(src, "\r\x00") {
			if windows, _ := Parse("folder", []byte("\ufeff"+strings.ReplaceAll(src, "\n", "\r\n"))); !reflect.DeepEqual(windows, m) {
				t.Fatalf("saved on Windows it is %+v, not %+v", windows, m)
			}
		}
	})
}
