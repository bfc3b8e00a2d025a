package markup

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

var tags = Dialect{Wrap: func(m Mark, inner string) string {
	name := []string{"b", "i", "s", "code", "a", "pre", "q"}[m.Kind]
	return "<" + strings.TrimSpace(name+" "+m.Arg) + ">" + inner + "</" + name + ">"
}}

func TestMarkdownBecomesMarks(t *testing.T) {
	for markdown, want := range map[string]string{
		"**a** *b* _c_ ~~d~~ `e*f*`":          "<b>a</b> <i>b</i> <i>c</i> <s>d</s> <code>e*f*</code>",
		"***both*** **a *b* c**":              "<i><b>both</b></i> <b>a <i>b</i> c</b>",
		"**注意：**这里*很*重要":                      "<b>注意：</b>这里<i>很</i>重要",
		"# Title **x**\r\n- a\n  * b\n3. c":   "<b>Title x</b>\n• a\n  • b\n3. c",
		"> one\n>\n> **two**\nthree":          "<q>one\n\n<b>two</b></q>\nthree",
		"[**Go**](https://x.test/a_(b)) end":  "<a https://x.test/a_(b)><b>Go</b></a> end",
		"![](https://x.test/i.png)":           "<a https://x.test/i.png>https://x.test/i.png</a>",
		"**https://x.test/_a_b_**.":           "<b>https://x.test/_a_b_</b>.",
		"  ```go\n  a **b**\n    c\n  ```\nd": "<pre go>a **b**\n  c</pre>\nd",
		"````\n```\n````":                     "<pre>```</pre>",
		"```\nunclosed":                       "<pre>unclosed</pre>",
		"|a|b|\n|-|:-|\n|1|2|\nend":           "<pre>|a|b|\n|-|:-|\n|1|2|</pre>\nend",
		"\\*not\\* ``a`b``":                   "*not* <code>a`b</code>",
	} {
		if got := Parse(markdown).Render(tags); got != want {
			t.Errorf("%q: got %q, want %q", markdown, got, want)
		}
	}
}

func TestWhatOnlyLooksLikeMarkdownStaysAsTyped(t *testing.T) {
	for _, s := range []string{
		"snake_case_name and __init__.py", "2*3*4 = 24, a * b * c", "*.go and src/*/*.md", "https://x.test/_a_/b__c__", "**unclosed",
		"#hashtag, ~5 min ~ or so", "[note](notes.md) [x](javascript:alert(1))", `C:\Users\ana`, "a `tick", "***", ">5 is big", "a | b\n-",
	} {
		if got := Parse(s).Render(tags); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func TestCutsFallWhereAReaderWouldPutThem(t *testing.T) {
	const family = "👨‍👩‍👧"
	for text, want := range map[string]string{
		"One two three.\n\nFour.\nFive six seven.": "One two three.|Four.\nFive six seven.",
		"One two three four. Five six seven":       "One two three four.|Five six seven",
		"一二三四五六七八九十一二三四。五六七八九十一二三四五六":              "一二三四五六七八九十一二三四。|五六七八九十一二三四五六",
		strings.Repeat(family, 4):                  family + family + "|" + family + family,
		" \n\n ":                                   "",
	} {
		var got []string
		for _, part := range Parse(text).Split(tags, 24) {
			got = append(got, part.Text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPartsFitAndLoseNothing(t *testing.T) {
	pieces := []string{"*", "**", "_", "~~", "`", "```", "\n", "\n\n", " ", "> ", "# ", "- ", "[", "](https://x.test/a)", "😀", "é", "e\u0301", "天气", "word", "|", "\\"}
	bare := Dialect{Wrap: func(_ Mark, inner string) string { return inner }}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var b strings.Builder
		for range random.IntN(300) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		text, limit, all := Parse(b.String()), 120+random.IntN(100), ""
		for _, part := range text.Split(tags, limit) {
			if Units(part.Text) > limit || Units(part.Plain) > limit || !utf8.ValidString(part.Text) {
				t.Fatalf("%q: the part %q does not fit %d", b.String(), part.Text, limit)
			}
		}
		for _, part := range text.Split(bare, limit) {
			all += part.Text
		}
		if squeeze(all) != squeeze(text.Render(bare)) {
			t.Fatalf("%q: the parts hold %q", b.String(), all)
		}
	}
}

func BenchmarkAMegabyte(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "Some **bold** words and a [link](https://x.test/a).\n", "stars": "*a ", "brackets": "[a](https://", "ticks": "`a``", "one word": "x", "blank": "\n",
	} {
		markdown := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Parse(markdown).Split(tags, 4096)
			}
		})
	}
}
