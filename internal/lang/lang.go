// Package lang lets Pinza speak to people in their language.
package lang

import (
	"cmp"
	"fmt"
	"strings"

	"pinza/internal/text"
)

// A Code names a language. The zero value is unknown, and reads as English.
type Code string

// The languages of Pinza's own messages.
const (
	English Code = "en"
	Spanish Code = "es"
	Chinese Code = "zh"
)

// UnmarshalText accepts a language tag or a locale, such as es-MX or zh_CN.
func (c *Code) UnmarshalText(tag []byte) error {
	base, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(string(tag)), "_", "-"), "-")
	switch code := Code(base); code {
	case English, Spanish, Chinese:
		*c = code
		return nil
	}
	return fmt.Errorf("%q is not one of en, es, zh", tag)
}

// Name returns the language's name in English, or "" if it is unknown.
func (c Code) Name() string {
	return map[Code]string{English: "English", Spanish: "Spanish", Chinese: "Chinese"}[c]
}

// A Phrase is one message in each language, as fmt formats. Declare it beside
// the code that says it.
type Phrase struct{ EN, ES, ZH string }

// In formats the phrase in language c.
func (p Phrase) In(c Code, args ...any) string {
	format := p.EN
	switch c {
	case Spanish:
		format = cmp.Or(p.ES, p.EN)
	case Chinese:
		format = cmp.Or(p.ZH, p.EN)
	}
	return fmt.Sprintf(format, args...)
}

// An Error is a failure that can be explained to the person in a chat.
type Error interface {
	error
	Explain(Code) string
}

// Err returns the phrase as an Error.
func (p Phrase) Err(args ...any) error { return &phraseError{p, args} }

type phraseError struct {
	phrase Phrase
	args   []any
}

func (e *phraseError) Error() string         { return e.Explain(English) }
func (e *phraseError) Explain(c Code) string { return e.phrase.In(c, e.args...) }

// Common words that belong to one of the two languages only.
const (
	spanishWords = " el la los las un una de del que y en es por para con como hola gracias mi tu se lo al hoy donde cuando " +
		"dame dime quiero puedes esta hay buenos buenas favor noticias resumen eventos torneos clima tiempo manana sorprendeme "
	englishWords = " the is are and of to in it you what how hi hello thanks my your for with this that please can do today where when i give tell news weather tomorrow "
)

// Detect guesses the language of s from its start, or returns "" if it cannot tell.
func Detect(s string) Code {
	s = text.Head(s, 300)
	var spanish, english, chinese int
	if strings.ContainsAny(s, "¿¡ñ") {
		spanish++
	}
	for _, word := range text.Words(s) {
		switch {
		case strings.ContainsFunc(word, text.IsCJK):
			chinese++
		case strings.Contains(spanishWords, " "+word+" "):
			spanish++
		case strings.Contains(englishWords, " "+word+" "):
			english++
		}
	}
	switch {
	case chinese > max(spanish, english):
		return Chinese
	case spanish > english:
		return Spanish
	case english > spanish:
		return English
	}
	return ""
}
