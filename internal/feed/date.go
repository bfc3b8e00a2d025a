package feed

import (
	"strconv"
	"strings"
	"time"

	"pinza/internal/text"
)

// monthNames holds how each month starts in English, Spanish, Portuguese, French, German and Italian.
var monthNames = [12]string{"jan ene gen", "feb fev", "mar", "apr abr avr", "may mai mag", "jun juin giu",
	"jul juil lug", "aug ago aou", "sep set", "oct out okt ott", "nov", "dec dic dez"}

// zoneHours has the names that Go's own parser would take for UTC.
var zoneHours = map[string]float64{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "brt": -3, "art": -3,
	"bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3, "ist": 5.5, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}

var (
	clockPattern = pattern(`t?(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\b\.?)?\s*([a-z]+)?\s*(?:([+-])(\d{1,2}?):?(\d\d)?\b)?`)
	wordPattern  = pattern(`\d+|[a-z]+`)
)

// ParseDate reads a date in any common order and in several languages. One with
// no zone is in UTC, and one that makes no sense is the zero time.
func ParseDate(s string) time.Time {
	s = text.Fold(text.Head(strings.TrimSpace(s), 100))
	if seconds := number(s); len(s) == 10 && seconds > 1e9 {
		return time.Unix(int64(seconds), 0).UTC()
	}
	c, rest := cutClock(s)
	year, month, day := calendar(rest)
	t := time.Date(year, time.Month(month), day, c.hour, c.minute, c.second, 0, time.FixedZone("", c.offset))
	if year < 1971 || year > 9000 || int(t.Month()) != month || t.Day() != day {
		return time.Time{}
	}
	return t.UTC()
}

// A clock is a time of day, at an offset from UTC in seconds.
type clock struct{ hour, minute, second, offset int }

// cutClock takes the time of day out of a date. With none, it is midnight in UTC.
func cutClock(s string) (c clock, rest string) {
	m := clockPattern().FindStringSubmatch(s)
	if m == nil {
		return c, s
	}
	c = clock{hour: number(m[1]), minute: number(m[2]), second: number(m[3])}
	switch m[4] {
	case "a":
		c.hour %= 12
	case "p":
		c.hour = c.hour%12 + 12
	}
	zone, sign, offset := m[5], m[6], number(m[7])*3600+number(m[8])*60
	switch sign {
	case "+":
		c.offset = offset
	case "-":
		c.offset = -offset
	default:
		c.offset = int(zoneHours[zone] * 3600)
	}
	return c, strings.Replace(s, m[0], " ", 1)
}

func calendar(s string) (year, month, day int) {
	var numbers []int
	for _, word := range wordPattern().FindAllString(s, -1) {
		if word[0] <= '9' {
			numbers = append(numbers, number(word))
		} else if m := monthOf(word); m > 0 {
			month = m // the last, since "mar" may be a Tuesday
		}
	}
	switch {
	case len(numbers) >= 3 && numbers[0] > 31:
		return numbers[0], numbers[1], numbers[2]
	case len(numbers) >= 3 && numbers[1] > 12 && month == 0:
		month, day, year = numbers[0], numbers[1], numbers[2]
	case len(numbers) >= 3 && numbers[1] <= 12:
		day, month, year = numbers[0], numbers[1], numbers[2]
	case len(numbers) >= 2:
		day, year = numbers[0], numbers[1]
	}
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	return year, month, day
}

func monthOf(word string) int {
	for i, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			if strings.HasPrefix(word, name) {
				return i + 1
			}
		}
	}
	return 0
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
