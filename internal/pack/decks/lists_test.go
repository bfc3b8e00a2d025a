package decks

import (
	"strings"
	"testing"
)

func TestAStandardListGoesBeforeJapans(t *testing.T) {
	lists := []List{{Deck: "Dragapult Dusknoir", Format: standard}, {Deck: "Dragapult / Dudunsparce", Format: japan}, {Deck: "Dragapult", Format: japan}}
	for asked, want := range map[string]string{
		"dragapult":       "Dragapult Dusknoir; Dragapult",
		"dragapult japon": "Dragapult",
		"dudunsparce":     "Dragapult / Dudunsparce",
	} {
		var names []string
		for _, l := range matching(lists, asked) {
			names = append(names, l.Deck)
		}
		if got := strings.Join(names, "; "); got != want {
			t.Errorf("%s: got %q, want %q", asked, got, want)
		}
	}
}
