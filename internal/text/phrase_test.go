package text

import "testing"

func TestPhraseHasWholeWordsOnly(t *testing.T) {
	for _, c := range []struct {
		text, part string
		want       bool
	}{
		{"casos del martes", "sos", false},
		{"casos del martes", "arte", false},
		{"casos, sosos y ¡SOS!", "sos", true},
		{"Muy CREATIVO", " creativo ", true},
		{"creativos", " creativo", false},
		{"sin\n  ideas", "sin ideas", true},
		{"sin buenas ideas", "sin ideas", false},
		{"sin ideas", "sin idea", false},
		{"estre\u0301s", "ESTRÉS", true},
		{"ＳＯＳ", "sos", true},
		{"s\u200bpam", "spam", true},
		{"I can’t", "can't", true},
		{"error404", "error", false},
		{"learn c now", "c++", false},
		{"learn C++!", "c++", true},
		{"ayuda❤\ufe0f", "❤", true},
		{"系统出错了", "出错", true},
		{"系统出错了", "错", true},
		{"他出，错了", "出错", false},
		{"请发SOS给我", "sos", true},
		{"用Zoom开会", "zoom 开会", true},
		{"anything", " ", false},
		{"", "a", false},
	} {
		if got := NewPhrase(c.text).Has(NewPhrase(c.part)); got != c.want {
			t.Errorf("%q has %q = %v", c.text, c.part, got)
		}
	}
}
