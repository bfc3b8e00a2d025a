package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/text"
)

// horizon is how many years ahead a slot is looked for. February 29 returns to
// a weekday within forty.
const horizon = 41

// A set holds the values that one field matches.
type set uint64

func (s set) has(n int) bool { return s>>n&1 == 1 }

// A cron is a parsed expression.
type cron struct {
	second, minute, hour, day, month, weekday set

	workday set    // the days, as in 15W, that move to the nearest of Monday to Friday
	nth     [6]set // the weekdays, as in 5#2, by their turn in the month

	eitherDay bool // both day fields are restricted, and one match is enough
	everyHour bool // it follows the passing of time, and not the clock on the wall
}

// lastDay stands for L among the days of the month, and among a weekday's turns.
const lastDay = 0

type field struct {
	name     string
	min, max int
	names    string // of its values from min on
}

var fields = [6]field{
	{"second", 0, 59, ""},
	{"minute", 0, 59, ""},
	{"hour", 0, 23, ""},
	{"day", 1, 31, ""},
	{"month", 1, 12, "january february march april may june july august september october november december"},
	{"weekday", 0, 7, "sunday monday tuesday wednesday thursday friday saturday"},
}

var macros = map[string]string{
	"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
	"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
}

// elsewhere has what other crons write in an expression, and how it is said here.
var elsewhere = map[string]string{
	"@every":  "an interval is given as every (--every 5m), in place of cron",
	"@reboot": "a job has times, and cannot run at a start; use at (--at 1m), or a service of the system",
	"cron_tz": "the zone is given apart, as tz (--tz Europe/Madrid)",
	"tz":      "the zone is given apart, as tz (--tz Europe/Madrid)",
}

func parseCron(expr string) (c cron, err error) {
	words := strings.Fields(strings.ToLower(text.Line(expr, 1000)))
	if len(words) == 1 && macros[words[0]] != "" {
		words = strings.Fields(macros[words[0]])
	}
	if len(words) > 0 {
		if name, _, _ := strings.Cut(words[0], "="); elsewhere[name] != "" {
			return c, fmt.Errorf("%q: %s", expr, elsewhere[name])
		}
	}
	if len(words) == 5 {
		words = slices.Insert(words, 0, "0")
	}
	if len(words) != len(fields) {
		return c, fmt.Errorf("%q is not five fields (minute hour day month weekday), six with seconds first, or a name such as @daily", expr)
	}
	var bothDays bool
	words[5], bothDays = strings.CutPrefix(words[5], "+")
	for i, values := range []*set{&c.second, &c.minute, &c.hour, &c.day, &c.month, &c.weekday} {
		for item := range strings.SplitSeq(words[i], ",") {
			if err := c.add(fields[i], item, values); err != nil {
				return c, fmt.Errorf("the %s in %q: %w", fields[i].name, expr, err)
			}
		}
	}
	restricted := func(word string) bool { return word != "*" && word != "*/1" && word != "?" }
	c.eitherDay = restricted(words[3]) && restricted(words[5]) && !bothDays
	c.everyHour = c.hour == 1<<24-1
	if c.match(time.Unix(0, 0), 0).IsZero() {
		return c, fmt.Errorf("%q can never fire: none of its months has such a day", expr)
	}
	return c, nil
}

// add takes one item of a field's list into values or, if it ends in W, L or #N, into the set for that.
func (c *cron) add(f field, item string, values *set) error {
	switch days, turn, numbered := strings.Cut(item, "#"); {
	case f.name == "day" && len(item) > 1 && strings.HasSuffix(item, "w"):
		item, values = item[:len(item)-1], &c.workday
	case f.name == "weekday" && numbered:
		n := slices.Index([]string{"l", "1", "2", "3", "4", "5"}, turn)
		if n < 0 {
			return fmt.Errorf("%q needs 1 to 5, or L, after its #", item)
		}
		item, values = days, &c.nth[n]
	case f.name == "weekday" && len(item) > 1 && strings.HasSuffix(item, "l"):
		item, values = item[:len(item)-1], &c.nth[lastDay]
	}
	more, err := f.parse(item)
	if f.name == "weekday" {
		more |= more >> 7 // 7 is Sunday too
	}
	*values |= more
	return err
}

func (f field) parse(item string) (values set, err error) {
	if item == "l" && f.name == "day" {
		return 1 << lastDay, nil
	}
	span, by, stepped := strings.Cut(item, "/")
	step := 1
	if stepped {
		step, err = strconv.Atoi(by)
		if err != nil || step < 1 || step > f.max+1 {
			return 0, fmt.Errorf("the step %q is not a number from 1 to %d", by, f.max+1)
		}
	}
	first, last, err := f.span(span, stepped)
	if err != nil {
		return 0, err
	}
	for n := first; n <= last; n += step {
		values |= 1 << n
	}
	return values, nil
}

func (f field) span(s string, stepped bool) (first, last int, err error) {
	if s == "*" || s == "?" {
		return f.min, f.max, nil
	}
	from, to, ranged := strings.Cut(s, "-")
	switch first, err = f.value(from); {
	case err != nil, !ranged && !stepped:
		return first, first, err
	case !ranged:
		return first, f.max, nil
	}
	last, err = f.value(to)
	if f.name == "weekday" && last == 0 && first > 0 {
		last = 7 // as in fri-sun
	}
	if err == nil && last < first {
		err = fmt.Errorf("the range %s runs backwards", s)
	}
	return first, last, err
}

func (f field) value(s string) (int, error) {
	if i := slices.IndexFunc(strings.Fields(f.names), func(name string) bool { return s == name || s == name[:3] }); i >= 0 {
		return f.min + i, nil
	}
	n, err := strconv.Atoi(s)
	if err != nil || n < f.min || n > f.max {
		return 0, fmt.Errorf("%q is not from %d to %d", s, f.min, f.max)
	}
	return n, nil
}

// next returns the first slot after a time. A time of day that a change of
// clocks skips comes that much later, and one that it repeats comes once.
func (c cron) next(after time.Time, zone *time.Location) time.Time {
	for t := after.Truncate(time.Second).Add(time.Second).In(zone); ; {
		_, offset := t.Zone()
		start, end := t.ZoneBounds()
		if !end.IsZero() && !end.After(t) { // ZoneBounds ends a leap year a day early
			end = t.Add(time.Hour)
		}
		slot := c.match(t, offset)
		if !c.everyHour && !start.IsZero() {
			_, before := start.Add(-time.Second).Zone()
			settled := start.Add((time.Duration(offset-before) * time.Second).Abs())
			switch {
			case !t.Before(settled):
			case offset < before:
				slot = c.match(settled, offset)
			default:
				if skipped := c.match(t, before); skipped.Before(settled) && skipped.Before(slot) {
					slot = skipped
				}
			}
		}
		if end.IsZero() || slot.Before(end) {
			return slot.In(zone)
		}
		t = end
	}
}

// match returns the first instant from t on at which a clock that is offset
// seconds from UTC matches, or zero.
func (c cron) match(t time.Time, offset int) time.Time {
	t = t.In(time.FixedZone("", offset))
	for limit := t.Year() + horizon; t.Year() <= limit; {
		year, month, day := t.Date()
		switch hour, minute, second := t.Clock(); {
		case !c.month.has(int(month)):
			t = time.Date(year, month+1, 1, 0, 0, 0, 0, t.Location())
		case !c.onDay(t):
			t = time.Date(year, month, day+1, 0, 0, 0, 0, t.Location())
		case !c.hour.has(hour):
			t = t.Add(time.Duration(3600-60*minute-second) * time.Second)
		case !c.minute.has(minute):
			t = t.Add(time.Duration(60-second) * time.Second)
		case !c.second.has(second):
			t = t.Add(time.Second)
		default:
			return t
		}
	}
	return time.Time{}
}

func (c cron) onDay(t time.Time) bool {
	d, w := t.Day(), t.Weekday()
	last := time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
	day := c.day.hasDay(d, last) || c.onWorkday(d, last, w)
	weekday := (c.weekday | c.nth[(d+6)/7]).has(int(w)) || d+7 > last && c.nth[lastDay].has(int(w))
	if c.eitherDay {
		return day || weekday
	}
	return day && weekday
}

// hasDay reports whether the set has a day of a month that ends on last.
func (s set) hasDay(day, last int) bool {
	return 1 <= day && day <= last && s.has(day) || day == last && s.has(lastDay)
}

// onWorkday reports whether a day is the nearest workday, within its month, to one that has a W.
func (c cron) onWorkday(day, last int, w time.Weekday) bool {
	named := func(day int) bool { return c.workday.hasDay(day, last) }
	switch w {
	case time.Saturday, time.Sunday:
		return false
	case time.Friday:
		return named(day) || named(day+1) || day+2 == last && named(last)
	case time.Monday:
		return named(day) || named(day-1) || day == 3 && named(1)
	}
	return named(day)
}
