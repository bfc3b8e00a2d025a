package router

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"

	"pinza/internal/text"
)

//go:embed stopwords.txt
var stopwordList string

// stopwords say nothing of a request's subject, in English, Spanish and Chinese.
var stopwords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(stopwordList) {
		set[word] = true
	}
	return set
})

const (
	stemLetters = 6
	rootLetters = 4
)

// A term is a part of a word that another word may share.
type term struct {
	kind termKind
	text string
}

type termKind uint8

const (
	stemTerm termKind = iota
	rootTerm          // a stem's first letters, which "analyze" shares with "analítica"
	runTerm           // three letters in a row, which find compounds and typing mistakes
)

// weight is what sharing the term counts.
func (t term) weight() float64 {
	return [...]float64{stemTerm: 0.6, rootTerm: 0.6, runTerm: 0.15}[t.kind]
}

// subjectWords returns the words of s that say what it is about.
func subjectWords(s string) (words []string) {
	stop := stopwords()
	for _, word := range text.Words(s) {
		letters := []rune(word)
		// A pair of Chinese characters that holds a particle is no word.
		if !stop[word] && (!text.IsCJK(letters[0]) || !stop[string(letters[0])] && !stop[string(letters[len(letters)-1])]) {
			words = append(words, word)
		}
	}
	return words
}

// stem cuts a word so that its English and Spanish forms meet.
func stem(word string) string {
	if base, ok := strings.CutSuffix(word, "ies"); ok && len(base) > 1 {
		word = base + "y"
	} else if len(word) > 3 && !strings.HasSuffix(word, "ss") && word != "news" {
		word = strings.TrimSuffix(word, "s")
	}
	for _, ending := range [...]string{"ing", "ed", "e"} {
		if base, ok := strings.CutSuffix(word, ending); ok && len(base) > 3 {
			word = base
		}
	}
	return text.Head(word, stemLetters)
}

func eachTerm(word string, visit func(term)) {
	base := stem(word)
	visit(term{stemTerm, base})
	visit(term{rootTerm, text.Head(base, rootLetters)})
	if letters := []rune("^" + word + "$"); !text.IsCJK(letters[1]) {
		for i := range len(letters) - 2 {
			visit(term{runTerm, string(letters[i : i+3])})
		}
	}
}

// spaced writes a name such as cdmx-events or ChatOCR as words.
func spaced(name string) string {
	var b strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) {
			endsAcronym := unicode.IsUpper(letters[i-1]) && i+1 < len(letters) && unicode.IsLower(letters[i+1])
			if unicode.IsLower(letters[i-1]) || endsAcronym {
				b.WriteByte(' ')
			}
		}
		if r == '-' || r == '_' {
			r = ' '
		}
		b.WriteRune(r)
	}
	return b.String()
}
