package responder

import (
	"cmp"
	"strings"

	"pinza/internal/text"
)

// A word is a keyword or a phrase.
type word struct {
	written string
	phrase  text.Phrase
}

type words []word

// newWords drops the stop or comma that a typed list leaves after a word.
func newWords(written []string) (ws words) {
	for _, s := range written {
		s = cmp.Or(strings.TrimRight(strings.TrimSpace(s), ".,;。，；、"), s)
		if phrase := text.NewPhrase(s); phrase != "" {
			ws = append(ws, word{strings.TrimSpace(s), phrase})
		}
	}
	return ws
}

// in returns the distinct words that occur in a message.
func (ws words) in(message text.Phrase) (found words) {
	seen := map[text.Phrase]bool{}
	for _, w := range ws {
		if !seen[w.phrase] && message.Has(w.phrase) {
			found, seen[w.phrase] = append(found, w), true
		}
	}
	return found
}

func (ws words) String() string {
	quoted := make([]string, len(ws))
	for i, w := range ws {
		quoted[i] = `"` + w.written + `"`
	}
	return strings.Join(quoted, ", ")
}
