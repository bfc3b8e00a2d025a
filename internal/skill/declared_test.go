package skill

import (
	"strings"
	"testing"
	"time"
)

func TestWindowsFollowTheLocalClock(t *testing.T) {
	india := time.FixedZone("", 5*3600+1800)
	at := func(day, hour, minute int) string {
		return Window(2 * time.Hour).Of(time.Date(2027, 1, day, hour, minute, 0, 0, india))
	}
	if at(1, 2, 0) != at(1, 3, 59) || at(1, 1, 59) == at(1, 2, 0) || at(1, 2, 0) == at(2, 2, 0) {
		t.Errorf("01:59 is %s, 02:00 %s, 03:59 %s, and 02:00 the next day %s", at(1, 1, 59), at(1, 2, 0), at(1, 3, 59), at(2, 2, 0))
	}
}

func catalogOf(t testing.TB, commands ...string) *Catalog {
	c := &Catalog{library: &Library{}}
	for i, each := range commands {
		m, _ := Parse("s", []byte("---\ndescription: d\nmetadata: {pinza: {commands: {c: {run: [echo, '{a}', '{b}', '{c}'], params: {a: {}, b: {}, c: {}}, triggers: ['"+each+"']}}}}\n---"))
		if m.Warnings != nil {
			t.Fatal(m.Warnings)
		}
		c.InUse = append(c.InUse, &Skill{Manifest: m, Location: strings.Repeat("x", i+1)})
	}
	c.index()
	return c
}

func TestTheMostExactTriggerWinsAndATieRunsNothing(t *testing.T) {
	c := catalogOf(t, "news {a}", "news of {a}", "play", "Play!")
	if in, ok := c.Triggered("news of C++"); !ok || in.Skill != c.InUse[1] || in.Args["a"] != "C++" {
		t.Errorf("got %+v, %t", in, ok)
	}
	if in, ok := c.Triggered("play"); ok {
		t.Errorf("got %+v", in)
	}
}

func BenchmarkTheHardestTrigger(b *testing.B) {
	c, message := catalogOf(b, "{a} {b} {c} end"), strings.Repeat("x ", maxTriggerTokens)
	for b.Loop() {
		c.Triggered(message)
	}
}

func TestAQuotedValueIsNotTakenForANamedOne(t *testing.T) {
	s := new(Skill)
	s.Commands = map[string]Command{"solve": {Run: []string{"solve", "{x}"}, Params: map[string]Param{"x": {}}}}
	for input, want := range map[string]string{`solve x=2`: "2", `solve x="a b"`: "a b", `solve "x=2"`: "x=2", `solve “x=2”`: "x=2"} {
		if in, ok := s.Parse(input); !ok || in.Args["x"] != want {
			t.Errorf("%s gives %q, want %q", input, in.Args["x"], want)
		}
	}
}

func TestAGrantThatAnUpdateSuspendedStaysSoWhenTheSkillCannotBeRead(t *testing.T) {
	var suspended Record
	suspended.Granted.Network = true
	if granted := suspended.GrantedTo(t.TempDir() + "/unreadable"); !granted.IsZero() {
		t.Errorf("it has %s", granted)
	}
}
