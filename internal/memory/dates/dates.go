// Package dates finds the time that a question names, in English, Spanish or
// Chinese. It looks backwards, as questions about memories do.
package dates

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"pinza/internal/text"
)

// A Span runs from From until just before To.
type Span struct{ From, To time.Time }

// Find returns the spans that s may mean, the latest first, and the folded
// words that name them.
func Find(s string, now time.Time) (spans []Span, words string) {
	s = text.Fold(s)
	for _, f := range forms() {
		if found := f.pattern.FindStringSubmatch(s); found != nil {
			if spans = f.spans(match{f.pattern, found}, now); spans != nil {
				return spans, found[0]
			}
		}
	}
	return nil, ""
}

// A form is one way to name a time.
type form struct {
	pattern *regexp.Regexp
	spans   reading
}

// A reading returns what a match of a form means, or nil if it is no time.
type reading func(m match, now time.Time) []Span

type match struct {
	pattern *regexp.Regexp
	groups  []string
}

// part returns the text of a named group, or "".
func (m match) part(name string) string {
	for i, group := range m.pattern.SubexpNames() {
		if group == name && m.groups[i] != "" {
			return m.groups[i]
		}
	}
	return ""
}

// Each list gives its values in order, language after language.
const (
	months = "january|february|march|april|may|june|july|august|september|october|november|december|" +
		"enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre"
	shortMonths = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|feb|mar|abr|may|jun|jul|ago|sept|oct|nov|dic"
	weekdays    = "monday|tuesday|wednesday|thursday|friday|saturday|sunday|lunes|martes|miercoles|jueves|viernes|sabado|domingo"
	numerals    = "one|two|three|four|five|six|seven|eight|nine|ten|uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|一|二|三|四|五|六|七|八|九|十"
)

// The words in capitals in a pattern. A month's short name is also a word, so
// it counts only beside a number: there it is a MON.
var placeholders = []string{
	"DATE", `(?:DAY (?:of |de )?MON|MON DAY\b)(?:,? ?(?:del? )?YEAR)?`,
	"YEAR", `(?P<year>(?:19|20)\d\d)`,
	"MONTH", `(?P<month>` + months + `)`,
	"MON", `(?P<month>` + months + `|` + shortMonths + `)\b\.?`,
	"DAY", `(?P<day>\d\d?)(?:st|nd|rd|th)?`,
	"UNTIL", `(?P<until>\d\d?)(?:st|nd|rd|th)?`,
	"COUNT", `(?P<count>\d{1,3}|an?|una?|两|` + numerals + `)`,
	"UNIT", `(?P<unit>day|week|month|year|dia|semana|mes|ano|天|周|星期|月|年)`,
}

// forms are tried in order, so each comes before those that match a part of it.
var forms = sync.OnceValue(func() (all []form) {
	expand := strings.NewReplacer(placeholders...).Replace
	add := func(spans reading, patterns ...string) {
		for _, p := range patterns {
			all = append(all, form{regexp.MustCompile(expand(expand(p))), spans})
		}
	}
	add(weekBefore, `\b(?:week|weekend|`+weekdays+`) before DATE`, `\bsemana (?:antes del|anterior al) DATE`)
	add(onCalendar, `\bbetween MON DAY and (?:(?P<untilMonth>[a-z]+)\.? )?UNTIL\b(?:,? ?YEAR)?`,
		`\b(?:between|from|entre el|del) DAY (?:and|to|y el|y|al) UNTIL (?:of |de )?MON(?:,? ?(?:del? )?YEAR)?`)
	add(inMonth, `\b(?P<week>first|second|third|last|primera|segunda|tercera|ultima) (?:week of|semana de) MONTH\b(?:,? (?:of |del? )?YEAR)?`)
	add(onCalendar, `\bYEAR[-/](?P<month>\d\d?)[-/]DAY\b`, `(?:YEAR年)?(?P<month>\d\d?)月(?:DAY[日号])?`,
		`\bDATE`, `\bMON,? (?:of |del? )?YEAR\b`, `\b(?:in|of|during|last|early|late|mid|en|durante)[ -]MONTH\b`)
	add(onWeekday, `\b(?P<weekday>`+weekdays+`)\b(?: (?:of |de la )?(?P<before>last week|semana pasada))?`,
		`(?P<before>上个?)?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])`)
	add(onWeekend, `\b(?:last|the) weekend\b|\bfin de semana pasado\b|上个?周末`)
	add(ago(0), `\bCOUNT UNITs? ago\b`, `\bhace COUNT UNIT(?:e?s)?\b`, `COUNT个?UNIT前`)
	add(ago(2), `\bday before yesterday\b|\banteayer\b|\bantier\b|前天`)
	add(ago(1), `\byesterday\b|\blast night\b|\bayer\b|\banoche\b|昨[天晚]`, `\blast UNIT\b`, `\bUNIT pasad[oa]\b`, `[上去]个?UNIT`)
	add(ago(0), `\btoday\b|\bthis morning\b|\bhoy\b|\besta manana\b`, `\b(?:this|est[ae]) UNIT\b`, `[这本今]个?UNIT`)
	add(onCalendar, `\bYEAR\b`)
	return all
})
