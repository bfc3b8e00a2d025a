package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/text"
)

// Heartbeat is an agent's `heartbeat` block.
type Heartbeat struct {
	Every  *Interval `key:"every"` // nil: 30m; 0: never
	Active struct {
		Start Clock       `key:"start"`
		End   Clock       `key:"end"`
		Zone  ZoneOrOwner `key:"timezone"`
	} `key:"activeHours"`
	Model   string         `key:"model"`
	Prompt  string         `key:"prompt"`
	Target  string         `key:"target"` // owner, last, none or a channel
	To      string         `key:"to"`
	Account string         `key:"accountId"`
	Light   *bool          `key:"lightContext"` // nil: true
	Timeout config.Seconds `key:"timeoutSeconds" min:"1"`
}

// An Interval is a Duration whose bare number is minutes.
type Interval time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *Interval) UnmarshalText(data []byte) error {
	parsed, err := parseDuration(string(data), time.Minute)
	*i = Interval(parsed)
	if parsed > 0 && parsed < time.Second {
		return fmt.Errorf("%s is less than a second", data)
	}
	return err
}

// A Clock is a time of day, in minutes.
type Clock int

// UnmarshalText takes 00:00 to 24:00.
func (c *Clock) UnmarshalText(data []byte) error {
	hours, minutes, _ := strings.Cut(string(data), ":")
	h, badHour := strconv.ParseUint(hours, 10, 8)
	m, badMinute := strconv.ParseUint(minutes, 10, 8)
	*c = Clock(60*h + m)
	if badHour != nil || badMinute != nil || m > 59 || *c > 24*60 {
		return fmt.Errorf("%q is not a time of day such as 08:30", data)
	}
	return nil
}

// A ZoneOrOwner is a zone's name, or "user" for the owner's or "local" for the host's.
type ZoneOrOwner struct{ location *time.Location }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *ZoneOrOwner) UnmarshalText(name []byte) (err error) {
	var zone config.Zone
	switch string(name) {
	case "user":
		z.location = nil
	case "local":
		z.location = zone.Location()
	default:
		err = zone.UnmarshalText(name)
		z.location = zone.Location()
	}
	return err
}

// BeatID returns the id of an agent's heartbeat job.
func BeatID(agent string) string { return "heartbeat-" + agent }

// Jobs returns the agent's heartbeat as a job, unless it is off.
func (h Heartbeat) Jobs(agent string) []Job {
	every := time.Duration(*cmp.Or(h.Every, new(Interval(30*time.Minute))))
	if every == 0 {
		return nil
	}
	to := Target{Account: h.Account, To: h.To}
	if h.Target != "owner" && h.Target != "last" {
		to.Channel = h.Target
	}
	delivery := Delivery{Mode: Announce, Target: to}
	if h.Target == Nowhere {
		delivery = Delivery{Mode: Nowhere}
	}
	return []Job{{ID: BeatID(agent), Name: BeatID(agent), Enabled: true, Agent: agent, Origin: Builtin,
		Schedule: Schedule{Kind: Every, EveryMs: every.Milliseconds()},
		Task:     Task{Payload: Payload{Kind: Beat, Model: h.Model, Light: h.Light == nil || *h.Light}, Delivery: delivery, Timeout: float64(h.Timeout)}}}
}

// Awake reports whether a time is within the active hours, which may span midnight.
func (h Heartbeat) Awake(now time.Time, owners *time.Location) bool {
	hour, minute, _ := now.In(cmp.Or(h.Active.Zone.location, owners)).Clock()
	at, start, end := Clock(60*hour+minute), h.Active.Start, cmp.Or(h.Active.End, 24*60)
	if start <= end {
		return start <= at && at < end
	}
	return start <= at || at < end
}

// Message returns what asks a model to work through a checklist.
func (h Heartbeat) Message(checklist string) string {
	return cmp.Or(h.Prompt, "Work through this checklist, and report only what needs the owner's attention. If nothing does, answer "+allWell+".") +
		"\n\nHEARTBEAT.md:\n" + checklist
}

// A Checklist is what a HEARTBEAT.md asks for.
type Checklist struct {
	Text      string // for a model; empty if it has nothing to do
	Responder bool   // it lists `auto-responder --once`
}

// ReadChecklist finds the work in a HEARTBEAT.md.
func ReadChecklist(file string) (c Checklist) {
	var (
		hidden    = regexp.MustCompile(`(?s)\A---\n.*?\n---\n|<!--.*?(-->|\z)`)
		blank     = regexp.MustCompile(`^(#+(\s.*)?|` + "(```|~~~)\\w*" + `|[-*+_=>\s]*(\d+[.)])?\s*(\[[ xX]?\])?)$`)
		responder = regexp.MustCompile(`(?i)^[-*+$\d.)\s]*(\[.?\]\s*)?((run|exec|execute|ejecutar?|correr?|运行|执行)\s*[:：]?\s*)?` + "`*" + `(pinza |\S*/)?auto-responder --once` + "`*[.。]?( # .*)?$")
	)
	var kept []string
	work := false
	for line := range strings.Lines(hidden.ReplaceAllString(file, "")) {
		plain := strings.Join(strings.Fields(line), " ")
		if responder.MatchString(plain) {
			c.Responder = true
			continue
		}
		kept = append(kept, line)
		work = work || !blank.MatchString(plain)
	}
	if work {
		c.Text = strings.TrimSpace(text.Elide(strings.Join(kept, ""), 20_000, "\n[…]\n"))
	}
	return c
}

const allWell = "HEARTBEAT_OK"

// WithoutAck takes the tokens that ask for silence off both ends of an answer,
// with whatever a model dressed them in. What is left is an alert.
func WithoutAck(answer string) string {
	token := `(` + strings.Replace(allWell, "_", `\\?_`, 1) + `|` + chat.Silence + `)`
	const opening, closing = `(<\w+>|[*_~"'“\[(` + "`])*", `(</\w+>|[*_~"'”\]).!。！` + "`])*"
	acks := regexp.MustCompile(`(?i)\A\s*` + opening + token + closing + `[\s:,;—–]*|` + opening + token + closing + `\s*\z`)
	if !acks.MatchString(answer) {
		return answer
	}
	answer = strings.TrimSpace(acks.ReplaceAllString(answer, ""))
	if !strings.ContainsFunc(answer, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return answer
}
