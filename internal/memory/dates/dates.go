// Package dates finds the time that a question names, in English, Spanish or
// Chinese. It looks backwards, as questions about memories do.
package dates

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"pinza/internal/text"
)

// A Span runs from From until just before To.
type Span struct{ From, To time.Time }

// yearsBack is how many years a date without one may be in.
const yearsBack = 10

// Find returns the spans that s may mean, the latest first, and the folded
// words that name them.
func Find(s string, now time.Time) (spans []Span, words string) {
	s = text.Fold(s)
	for _, f := range forms() {
		if match := f.pattern.FindStringSubmatch(s); match != nil {
			part := func(name string) string {
				if i := f.pattern.SubexpIndex(name); i >= 0 {
					return match[i]
				}
				return ""
			}
			if spans = f.spans(part, now); spans != nil {
				return spans, match[0]
			}
		}
	}
	return nil, ""
}

type form struct {
	pattern *regexp.Regexp
	spans   func(part func(name string) string, now time.Time) []Span
}

// Each list gives its values in order, language after language.
const (
	months = "january|february|march|april|may|june|july|august|september|october|november|december|" +
		"enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre"
	weekdays = "monday|tuesday|wednesday|thursday|friday|saturday|sunday|lunes|martes|miercoles|jueves|viernes|sabado|domingo"
	numerals = "one|two|three|four|five|six|seven|eight|nine|ten|uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|一|二|三|四|五|六|七|八|九|十"
)

var forms = sync.OnceValue(func() (all []form) {
	names := strings.NewReplacer("YEAR", `(?P<year>(?:19|20)\d\d)`, "MONTH", `(?P<month>`+months+`)`, "DAY", `(?P<day>\d\d?)(?:st|nd|rd|th)?`,
		"COUNT", `(?P<count>\d{1,3}|an?|una?|两|`+numerals+`)`, "UNIT", `(?P<unit>day|week|month|year|dia|semana|mes|ano|天|周|星期|月|年)`)
	add := func(spans func(func(string) string, time.Time) []Span, patterns ...string) {
		for _, p := range patterns {
			all = append(all, form{regexp.MustCompile(names.Replace(p)), spans})
		}
	}
	add(onCalendar, `\bYEAR[-/](?P<month>\d\d?)[-/]DAY\b`, `(?:YEAR年)?(?P<month>\d\d?)月(?:DAY[日号])?`,
		`\bDAY (?:of |de )?MONTH\b(?:,? ?(?:del? )?YEAR)?`, `\bMONTH DAY\b(?:,? ?YEAR)?`, `\bMONTH,? (?:of |del? )?YEAR\b`,
		`\b(?:in|of|during|last|en|durante) MONTH\b`)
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

// number reads digits, or a word of a list that has period words for each language.
func number(s, list string, period int) int {
	if i := slices.Index(strings.Split(list, "|"), s); i >= 0 {
		return i%period + 1
	}
	n, _ := strconv.Atoi(s)
	return n
}

func onCalendar(part func(string) string, now time.Time) (spans []Span) {
	month := number(part("month"), months, 12)
	day, _ := strconv.Atoi(part("day"))
	if month > 12 || day > 31 {
		return nil
	}
	first, last := now.Year()-yearsBack, now.Year()
	if year, err := strconv.Atoi(part("year")); err == nil {
		first, last = year, year
	}
	for year := last; year >= first; year-- {
		from := time.Date(year, time.Month(max(month, 1)), max(day, 1), 0, 0, 0, 0, now.Location())
		to := from.AddDate(1, 0, 0)
		if day > 0 {
			to = from.AddDate(0, 0, 1)
		} else if month > 0 {
			to = from.AddDate(0, 1, 0)
		}
		spans = append(spans, Span{from, to})
	}
	return spans
}

func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}

func monday(t time.Time) time.Time { return midnight(t).AddDate(0, 0, -(int(t.Weekday())+6)%7) }

func days(from time.Time, n int) []Span { return []Span{{from, from.AddDate(0, 0, n)}} }

func onWeekday(part func(string) string, now time.Time) []Span {
	n := number(strings.Replace(part("weekday"), "天", "日", 1), weekdays+"|一|二|三|四|五|六|日", 7)
	day := monday(now).AddDate(0, 0, n-1)
	if part("before") != "" || !day.Before(midnight(now)) {
		day = day.AddDate(0, 0, -7)
	}
	return days(day, 1)
}

func onWeekend(_ func(string) string, now time.Time) []Span {
	return days(monday(now).AddDate(0, 0, -2), 2)
}

// ago reads a count of units; usual is the count where the words give none.
func ago(usual int) func(func(string) string, time.Time) []Span {
	return func(part func(string) string, now time.Time) []Span {
		n := usual
		if count := part("count"); count != "" {
			n = max(number(strings.Replace(count, "两", "二", 1), numerals, 10), 1)
		}
		switch part("unit") {
		case "week", "semana", "周", "星期":
			return days(monday(now).AddDate(0, 0, -7*n), 7)
		case "month", "mes", "月":
			from := time.Date(now.Year(), now.Month()-time.Month(n), 1, 0, 0, 0, 0, now.Location())
			return []Span{{from, from.AddDate(0, 1, 0)}}
		case "year", "ano", "年":
			from := time.Date(now.Year()-n, 1, 1, 0, 0, 0, 0, now.Location())
			return []Span{{from, from.AddDate(1, 0, 0)}}
		}
		return days(midnight(now).AddDate(0, 0, -n), 1)
	}
}
