package schedule

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func zoneNamed(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestSlots(t *testing.T) {
	for _, c := range []struct{ expr, zone, from, want string }{
		{"30 2 * * *", "America/New_York", "2027-03-13T12:00:00Z", "03-14T03:30-04 03-15T02:30-04"},
		{"30 2 * * *", "America/New_York", "2027-03-14T07:10:00Z", "03-14T03:30-04 03-15T02:30-04"},
		{"30 2,3 * * *", "America/New_York", "2027-03-14T00:00:00Z", "03-14T03:30-04 03-15T02:30-04"},
		{"30 1 * * *", "America/New_York", "2027-11-06T12:00:00Z", "11-07T01:30-04 11-08T01:30-05"},
		{"30 1 * * *", "America/New_York", "2027-11-07T06:10:00Z", "11-08T01:30-05"},
		{"30 * * * *", "America/New_York", "2027-11-07T05:00:00Z", "11-07T01:30-04 11-07T01:30-05 11-07T02:30-05"},
		{"0 9 * * *", "America/New_York", "2027-03-13T00:00:00Z", "03-13T09:00-05 03-14T09:00-04"},
		{"@daily", "America/Santiago", "2027-09-04T12:00:00Z", "09-05T01:00-03 09-06T00:00-03"},
		{"0 12 * * *", "Europe/Madrid", "2040-12-30T12:00:00Z", "12-31T12:00+01 01-01T12:00+01"},
		{"0 0 13 * FRI", "UTC", "2027-01-09T00:00:00Z", "01-13T00:00Z 01-15T00:00Z"},
		{"0 0 */2 * fri", "UTC", "2027-01-06T00:00:00Z", "01-07T00:00Z 01-08T00:00Z"},
		{"0 0 */2 * +fri", "UTC", "2027-01-01T00:00:00Z", "01-15T00:00Z 01-29T00:00Z"},
		{"0 0 * * 5#2,7#1", "UTC", "2027-01-01T00:00:00Z", "01-03T00:00Z 01-08T00:00Z 02-07T00:00Z 02-12T00:00Z"},
		{"0 0 * * 5L,sun#L", "UTC", "2027-01-01T00:00:00Z", "01-29T00:00Z 01-31T00:00Z 02-26T00:00Z 02-28T00:00Z"},
		{"0 0 1W,15W * *", "UTC", "2027-04-02T00:00:00Z", "04-15T00:00Z 05-03T00:00Z 05-14T00:00Z 06-01T00:00Z"},
		{"0 0 15W 8 *", "UTC", "2027-01-01T00:00:00Z", "08-16T00:00Z"},
		{"0 0 31W * *", "UTC", "2027-01-01T00:00:00Z", "01-29T00:00Z 03-31T00:00Z 05-31T00:00Z 07-30T00:00Z"},
		{"0 0 LW * *", "UTC", "2027-01-01T00:00:00Z", "01-29T00:00Z 02-26T00:00Z 03-31T00:00Z"},
		{"0 0 * * fri-sun", "UTC", "2027-01-01T00:00:00Z", "01-02T00:00Z 01-03T00:00Z 01-08T00:00Z"},
		{"0 0 ? jan-feb 7", "UTC", "2027-02-27T00:00:00Z", "02-28T00:00Z 01-02T00:00Z"},
		{"5/20 1-5/4 L * *", "UTC", "2028-02-01T00:00:00Z", "02-29T01:05Z 02-29T01:25Z 02-29T01:45Z 02-29T05:05Z"},
		{"0\u00a00 29 2\t*", "UTC", "2097-01-01T00:00:00Z", "02-29T00:00Z"},
	} {
		from, _ := time.Parse(time.RFC3339, c.from)
		slots, err := Schedule{Kind: Cron, Expr: c.expr, TZ: c.zone}.Next(from, nil, len(strings.Fields(c.want)))
		var got []string
		for _, slot := range slots {
			got = append(got, slot.Format("01-02T15:04Z07"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s in %s from %s: got %v, %v; want %s", c.expr, c.zone, c.from, got, err, c.want)
		}
	}
}

func TestADailySlotComesOnceADayInAnyZone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name := range strings.FieldsSeq("America/New_York America/Santiago America/Havana Europe/Dublin Australia/Lord_Howe Africa/Casablanca Asia/Kathmandu") {
		for range 6 {
			hour, minute, zone := random.IntN(4), random.IntN(60), zoneNamed(t, name)
			c := cron{second: 1, minute: 1 << minute, hour: 1 << hour, day: 1<<32 - 2, month: 1<<13 - 2, weekday: 1<<7 - 1}
			slot := time.Date(2026, 12, 31, 12, 0, 0, 0, zone)
			for day := 1; day <= 365; day++ {
				if slot = c.next(slot, zone); slot.YearDay() != day {
					t.Fatalf("%02d:%02d in %s: day %d has the slot %s", hour, minute, name, day, slot)
				}
			}
		}
	}
}

func TestBadSchedulesSayWhy(t *testing.T) {
	for when, want := range map[When]string{
		{Cron: "0 0 30 2 *"}: "never fire", {Cron: "60 * * * *"}: "minute", {Cron: "* * *"}: "five fields", {Cron: "*/0 * * * *"}: "step",
		{Cron: "5-1 * * * *"}: "backwards", {Cron: " "}: "five fields", {Cron: "1,,2 * * * *"}: "minute", {Cron: "@daily", TZ: "Mars/Base"}: "zone",
		{Cron: "0 0 * * 5#6"}: "1 to 5", {Cron: "0 0 1 * +5#2"}: "never fire", {Cron: "0 0 W * +"}: "the day",
		{Cron: "TZ=UTC"}: "--tz", {Cron: "CRON_TZ=Asia/Tokyo 0 9 * * *"}: "--tz", {Cron: "@every 5m"}: "--every", {Cron: "@reboot"}: "at a start",
		{Every: "0s"}: "one second", {Every: "-5m"}: "duration", {Every: "5"}: "duration", {Every: "99999999999d"}: "ten years",
		{At: "soon"}: "not a time", {At: "2027-02-30T09:00"}: "not a time", {At: "1h", Every: "1h"}: "exactly one",
	} {
		s, err := when.Schedule()
		if err == nil {
			err = s.settle(time.Now(), time.UTC)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", when, err, want)
		}
	}
}

func TestTimesAsPeopleWriteThem(t *testing.T) {
	zone := zoneNamed(t, "America/Mexico_City")
	now := time.Date(2027, 1, 4, 10, 0, 0, 0, zone) // a Monday
	for written, want := range map[string]string{"20m": "04 10:20", "in 1h 30 minutes": "04 11:30", "+2d": "06 10:00", "9:00": "05 09:00",
		"tomorrow 9am": "05 09:00", "today at 6:30 PM": "04 18:30", "Mañana a las 11:00": "05 11:00", "miércoles 9:00": "06 09:00", "星期五9：00": "08 09:00",
		"Friday 09:00": "08 09:00", "2027-01-09 07:15": "09 07:15", "2027-01-09T07:15:00Z": "09 01:15"} {
		if got, err := parseTime(written, now, zone); err != nil || got.In(zone).Format("02 15:04") != want {
			t.Errorf("%q: got %s, %v; want %s", written, got, err, want)
		}
	}
}

func TestAOneShotKeepsItsPlaceWhenClocksChange(t *testing.T) {
	for _, c := range []struct{ at, zone, want string }{
		{"2027-03-14T02:30", "America/New_York", "2027-03-14T03:30:00-04:00"},
		{"2027-10-31T02:30", "Europe/Madrid", "2027-10-31T02:30:00+02:00"},
		{"2027-09-05", "America/Santiago", "2027-09-05T01:00:00-03:00"},
		{"2028-02-29T23:59:59.5", "Pacific/Kiritimati", "2028-02-29T23:59:59.5+14:00"},
	} {
		s := Schedule{Kind: At, At: c.at, TZ: c.zone}
		if err := s.settle(time.Now(), time.UTC); err != nil || s.At != c.want {
			t.Errorf("%s in %s: got %s, %v", c.at, c.zone, s.At, err)
		}
	}
}

func FuzzCron(f *testing.F) {
	f.Add("*/5 1-3 L jan,DEC mon-fri")
	zone, from := zoneNamed(f, "America/New_York"), time.Unix(1_800_000_000, 0)
	f.Fuzz(func(t *testing.T, expr string) {
		if c, err := parseCron(expr); err == nil && !c.next(from, zone).After(from) {
			t.Errorf("%q has no slot", expr)
		}
	})
}

func TestChecklists(t *testing.T) {
	for file, want := range map[string]Checklist{
		"": {},
		"---\ntitle: x\n---\n# Checks\n\n<!-- a\nb -->\n- \n* [ ]\n1.\n```md\n```\n": {},
		"# Checks\n- [ ] Run `auto-responder --once`.\n":                             {Responder: true},
		"auto-responder --once\n- disk space":                                        {Text: "- disk space", Responder: true},
		"auto-responder --once  # each minute":                                       {Responder: true},
		"#urgent mail":                                                               {Text: "#urgent mail"},
	} {
		if got := ReadChecklist(file); got != want {
			t.Errorf("%q: got %+v", file, got)
		}
	}
	for answer, want := range map[string]string{"**HEARTBEAT_OK**": "", "NO_REPLY.": "", "<b>HEARTBEAT_OK</b> 👍": "", `HEARTBEAT\_OK`: "",
		"HEARTBEAT_OK\nThe disk is full.": "The disk is full.", "**Disk full.** `HEARTBEAT_OK`": "**Disk full.**", "👍": "👍", "Say HEARTBEAT_OK to it": "Say HEARTBEAT_OK to it"} {
		if got := WithoutAck(answer); got != want {
			t.Errorf("%q: got %q", answer, got)
		}
	}
}

func TestActiveHoursMaySpanMidnight(t *testing.T) {
	var h Heartbeat
	h.Active.Start, h.Active.End = 22*60, 6*60
	for hour, want := range map[int]bool{21: false, 22: true, 5: true, 6: false} {
		if h.Awake(time.Date(2027, 1, 1, hour, 0, 0, 0, time.UTC), time.UTC) != want {
			t.Errorf("at %d: want %v", hour, want)
		}
	}
}
