package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/config"
	"pinza/internal/text"
)

// The kinds of schedule.
const (
	At    = "at"
	Every = "every"
	Cron  = "cron"
)

// A Schedule says when a job's slots are.
type Schedule struct {
	Kind string `json:"kind"`
	// At is a date and time, or a delay such as 20m. It is stored in RFC 3339.
	At       string `json:"at,omitempty"`
	Every    string `json:"every,omitempty"` // as typed, such as 2h; it is stored as EveryMs
	EveryMs  int64  `json:"everyMs,omitempty"`
	AnchorMs int64  `json:"anchorMs,omitempty"` // 0: when the job was made
	Expr     string `json:"expr,omitempty"`
	TZ       string `json:"tz,omitempty"` // empty: the owner's
}

// When is a schedule as people write it.
type When struct {
	At    string `key:"at" json:"at,omitempty"`
	Every string `key:"every" json:"every,omitempty"`
	Cron  string `key:"cron" json:"cron,omitempty"`
	TZ    string `key:"tz" json:"tz,omitempty"`
}

// Schedule returns the one schedule that w names.
func (w When) Schedule() (Schedule, error) {
	switch only := cmp.Or(w.At, w.Every, w.Cron); {
	case only == "" || only != w.At+w.Every+w.Cron:
		return Schedule{}, errors.New("a job needs exactly one of at, every and cron")
	case w.At != "":
		return Schedule{Kind: At, At: w.At, TZ: w.TZ}, nil
	case w.Cron != "":
		return Schedule{Kind: Cron, Expr: w.Cron, TZ: w.TZ}, nil
	}
	every, err := parseDuration(w.Every, 0)
	return Schedule{Kind: Every, EveryMs: every.Milliseconds(), TZ: w.TZ}, err
}

func (s Schedule) String() string {
	switch s.Kind {
	case At:
		return "at " + s.At
	case Every:
		return "every " + Duration(time.Duration(s.EveryMs)*time.Millisecond).String()
	}
	return strings.TrimSpace(s.Expr + " " + s.TZ)
}

// Zone returns the schedule's own zone, or else the owner's.
func (s Schedule) Zone(owners *time.Location) (*time.Location, error) {
	if s.TZ == "" {
		return owners, nil
	}
	var zone config.Zone
	err := zone.UnmarshalText([]byte(s.TZ))
	return zone.Location(), err
}

// settle checks the schedule, and fixes what it says relative to now.
func (s *Schedule) settle(now time.Time, owners *time.Location) error {
	zone, err := s.Zone(owners)
	if err == nil && s.Kind == At {
		var at time.Time
		if at, err = parseTime(s.At, now, zone); err != nil {
			return err
		}
		s.At = at.In(zone).Truncate(time.Millisecond).Format(time.RFC3339Nano)
	}
	if s.Kind == Every && s.Every != "" {
		every, err := parseDuration(s.Every, 0)
		if err != nil {
			return err
		}
		s.Every, s.EveryMs = "", every.Milliseconds()
	}
	if s.Kind == Every {
		s.AnchorMs = cmp.Or(s.AnchorMs, now.UnixMilli())
	}
	_, err = s.slots(owners)
	return err
}

// slots gives the first slot after a time, or zero if there is none.
type slots func(after time.Time) time.Time

func (s Schedule) slots(owners *time.Location) (slots, error) {
	zone, err := s.Zone(owners)
	if err != nil {
		return nil, err
	}
	switch s.Kind {
	case At:
		at, err := time.Parse(time.RFC3339, s.At)
		return func(after time.Time) time.Time {
			if at.After(after) {
				return at.In(zone)
			}
			return time.Time{}
		}, err
	case Every:
		if s.EveryMs < 1000 || s.EveryMs > maxDuration.Milliseconds() {
			return nil, errors.New("a job's interval is from one second to ten years")
		}
		return func(after time.Time) time.Time {
			passed := max(after.UnixMilli()-s.AnchorMs+s.EveryMs, 0) / s.EveryMs
			return time.UnixMilli(s.AnchorMs + passed*s.EveryMs).In(zone)
		}, nil
	case Cron:
		c, err := parseCron(s.Expr)
		return func(after time.Time) time.Time { return c.next(after, zone) }, err
	}
	return nil, fmt.Errorf("a schedule's kind is at, every or cron, and not %q", s.Kind)
}

// Next returns up to count slots after a time.
func (s Schedule) Next(after time.Time, owners *time.Location, count int) ([]time.Time, error) {
	next, err := s.slots(owners)
	times := []time.Time{}
	for err == nil && len(times) < count {
		if after = next(after); after.IsZero() {
			break
		}
		times = append(times, after)
	}
	return times, err
}

func parseTime(s string, now time.Time, zone *time.Location) (time.Time, error) {
	s = strings.Join(strings.Fields(s), " ")
	if delay, err := parseDuration(strings.TrimPrefix(strings.TrimPrefix(s, "in "), "+"), 0); err == nil {
		return now.Add(delay), nil
	}
	stamp := strings.ToUpper(strings.Replace(s, " ", "T", 1))
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, stamp); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if wall, err := time.Parse(layout, stamp); err == nil {
			return onClock(wall, zone), nil
		}
	}
	if t, ok := parseSpoken(s, now, zone); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2027-03-14T09:00, 09:00 or fri 09:00, nor a delay such as 20m", s)
}

// onClock returns when a zone's clocks show what wall does. Where they change,
// that is as for a cron expression; time.Date may give an hour too early.
func onClock(wall time.Time, zone *time.Location) time.Time {
	c := cron{second: 1 << wall.Second(), minute: 1 << wall.Minute(), hour: 1 << wall.Hour(), day: 1 << wall.Day(), month: 1 << wall.Month(), weekday: 1<<7 - 1}
	return c.next(wall.AddDate(0, 0, -2), zone).Add(time.Duration(wall.Nanosecond()))
}

// dayNames are folded: today, tomorrow, and then the week from Sunday.
var dayNames = [...]string{
	"today hoy 今天", "tomorrow manana 明天",
	"sun sunday domingo 周日 周天", "mon monday lunes 周一", "tue tuesday martes 周二", "wed wednesday miercoles 周三",
	"thu thursday jueves 周四", "fri friday viernes 周五", "sat saturday sabado 周六",
}

// parseSpoken reads a time such as 18:30, "tomorrow 9am" or "viernes 09:00".
// Unless the day is today or tomorrow, it is the next such time.
func parseSpoken(s string, now time.Time, zone *time.Location) (_ time.Time, ok bool) {
	shape := regexp.MustCompile(`^(\pL*?) ?(?:at |a las? )?(\d\d?(?::\d\d)? ?(?:[ap]m)?)$`)
	m := shape.FindStringSubmatch(strings.Replace(text.Fold(s), "星期", "周", 1))
	if m == nil {
		return now, false
	}
	day := slices.IndexFunc(dayNames[:], func(names string) bool { return slices.Contains(strings.Fields(names), m[1]) })
	for _, layout := range []string{"15:04", "3:04pm", "3pm"} {
		clock, err := time.Parse(layout, strings.ReplaceAll(m[2], " ", ""))
		if err != nil || day < 0 && m[1] != "" {
			continue
		}
		if day == 0 || day == 1 {
			year, month, today := now.In(zone).Date()
			return onClock(time.Date(year, month, today+day, clock.Hour(), clock.Minute(), 0, 0, time.UTC), zone), true
		}
		weekday := "*"
		if day > 1 {
			weekday = strconv.Itoa(day - 2)
		}
		c, _ := parseCron(clock.Format("4 15 * * ") + weekday)
		return c.next(now, zone), true
	}
	return now, false
}

const maxDuration = 10 * 365 * 24 * time.Hour

// A Duration is written as 90s, 20m, 1h30m, 2d or 1w. A bare number is seconds.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(data []byte) error {
	parsed, err := parseDuration(string(data), time.Second)
	*d = Duration(parsed)
	return err
}

func (d Duration) String() string {
	s := time.Duration(d).String()
	return strings.Replace(strings.Replace(s, "m0s", "m", 1), "h0m", "h", 1)
}

// parseDuration gives a number with no unit the unit bare, or refuses it if that is 0.
func parseDuration(s string, bare time.Duration) (time.Duration, error) {
	const day = 24 * time.Hour
	units := map[string]time.Duration{"": bare, "ms": time.Millisecond, "s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute, "h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "week": 7 * day}
	var total float64
	for rest := strings.ToLower(strings.Join(strings.Fields(s), "")); ; {
		tail := strings.TrimLeft(rest, "0123456789.")
		n, err := strconv.ParseFloat(rest[:len(rest)-len(tail)], 64)
		rest = strings.TrimLeft(tail, "abcdefghijklmnopqrstuvwxyz")
		name := tail[:len(tail)-len(rest)]
		unit := cmp.Or(units[name], units[strings.TrimSuffix(name, "s")])
		total += n * float64(unit)
		if err != nil || unit == 0 || total > float64(maxDuration) {
			return 0, fmt.Errorf("%q is not a duration such as 90s, 20m, 2h or 1d, of ten years at most", s)
		}
		if rest == "" {
			return time.Duration(total), nil
		}
	}
}
