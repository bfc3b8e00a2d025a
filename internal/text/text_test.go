package text

import (
	"bytes"
	"slices"
	"testing"
)

func TestAFileReadsTheSameAndSavesAsItWas(t *testing.T) {
	for saved, want := range map[string]string{
		"\xef\xbb\xbfaño\r\n":                "año\n",
		"\xff\xfea\x00\xf1\x00o\x00":         "año",
		"\xfe\xff\x00a\x00\xf1\x00o":         "año",
		"a\x00\xf1\x00o\x00":                 "año",
		"\xbfQu\xe9 a\xf1o?\r":               "¿Qué año?\n",
		"an\u0303o":                          "año",
		"# \xcc\xec\xc6\xf8\xd4\xa4\xb1\xa8": "# 天气预报",
	} {
		if got := Clean([]byte(saved)); got != want {
			t.Errorf("%q reads as %q, want %q", saved, got, want)
		}
		if s, encoding := Decode([]byte(saved)); !bytes.Equal(encoding.Encode(s), []byte(saved)) {
			t.Errorf("%q saves as %q", saved, encoding.Encode(s))
		}
	}
}

func TestCutsFallBetweenCharacters(t *testing.T) {
	const s = "añ上海😀z"
	for _, c := range [][2]string{
		{Head(s, 3), "añ上"}, {Tail(s, 2), "😀z"}, {Elide(s, 4, "…"), "añ上\n…\nz"}, {Line(" a\n b  cde", 5), "a b …"},
		{HeadTokens(s, 3), "añ上"}, {TailTokens(s, 2), "😀z"}, {Printable("a\x1b[2J\u009bb\n"), "a[2Jb\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestWords(t *testing.T) {
	want := []string{"reunion", "en", "merida", "周五", "五去", "去上", "上海", "zoom", "2"}
	if got := Words("¡REUNIÓN en Mérida! 周五去上海Ｚoom ❤️2"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
