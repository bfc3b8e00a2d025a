package dates

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// yearsBack is how many years a date without one may be in.
const yearsBack = 10

// number reads digits, or a word of a list that has period words for each language.
func number(s, list string, period int) int {
	if i := slices.Index(strings.Split(list, "|"), s); i >= 0 {
		return i%period + 1
	}
	n, _ := strconv.Atoi(s)
	return n
}

func monthOf(s string) time.Month { return time.Month(number(s, months+"|"+shortMonths, 12)) }

// onCalendar reads a year, a month, a day or a run of days.
func onCalendar(m match, now time.Time) (spans []Span) {
	month := monthOf(m.part("month"))
	day, _ := strconv.Atoi(m.part("day"))
	until, _ := strconv.Atoi(m.part("until"))
	if month > 12 || day > 31 || until > 31 {
		return nil
	}
	first, last := now.Year()-yearsBack, now.Year()
	if year, err := strconv.Atoi(m.part("year")); err == nil {
		first, last = year, year
	}
	for year := last; year >= first; year-- {
		span := Span{From: time.Date(year, max(month, 1), max(day, 1), 0, 0, 0, 0, now.Location())}
		switch {
		case until > 0:
			span.To = time.Date(year, cmp.Or(monthOf(m.part("untilMonth")), month), until+1, 0, 0, 0, 0, now.Location())
			if !span.To.After(span.From) { // over the turn of a year
				span.From = span.From.AddDate(-1, 0, 0)
			}
		case day > 0:
			span.To = span.From.AddDate(0, 0, 1)
		case month > 0:
			span.To = span.From.AddDate(0, 1, 0)
		default:
			span.To = span.From.AddDate(1, 0, 0)
		}
		spans = append(spans, span)
	}
	return spans
}

// weekBefore includes the date itself, on which that week may have been told of.
func weekBefore(m match, now time.Time) []Span {
	spans := onCalendar(m, now)
	for i := range spans {
		spans[i].From = spans[i].From.AddDate(0, 0, -7)
	}
	return spans
}

func inMonth(m match, now time.Time) []Span {
	spans := onCalendar(m, now)
	week := number(m.part("week"), "first|second|third|last|primera|segunda|tercera|ultima", 4)
	for i, month := range spans {
		from := month.From.AddDate(0, 0, 7*(week-1))
		if week == 4 {
			from = month.To.AddDate(0, 0, -7)
		}
		spans[i] = days(from, 7)[0]
	}
	return spans
}

func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}

func monday(t time.Time) time.Time { return midnight(t).AddDate(0, 0, -(int(t.Weekday())+6)%7) }

func days(from time.Time, n int) []Span { return []Span{{from, from.AddDate(0, 0, n)}} }

func onWeekday(m match, now time.Time) []Span {
	n := number(strings.Replace(m.part("weekday"), "天", "日", 1), weekdays+"|一|二|三|四|五|六|日", 7)
	day := monday(now).AddDate(0, 0, n-1)
	if m.part("before") != "" || !day.Before(midnight(now)) {
		day = day.AddDate(0, 0, -7)
	}
	return days(day, 1)
}

func onWeekend(_ match, now time.Time) []Span {
	return days(monday(now).AddDate(0, 0, -2), 2)
}

// ago reads a count of units; usual is the count where the words give none.
func ago(usual int) reading {
	return func(m match, now time.Time) []Span {
		n := usual
		if count := m.part("count"); count != "" {
			n = max(number(strings.Replace(count, "两", "二", 1), numerals, 10), 1)
		}
		switch m.part("unit") {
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
