package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/setup"
	"pinza/internal/skill"
	"pinza/internal/watchdog"
)

// How a Finding of the doctor's stands.
const (
	Passed  = "ok"
	Fixed   = "fixed"
	Warning = "warning"
	Failure = "error"
)

// A Finding is one thing that the doctor saw.
type Finding struct {
	Check   string `json:"check"`
	Status  string `json:"status"`
	Detail  string `json:"detail"`
	Next    string `json:"next,omitempty"` // what to do, unless it passed
	Fixable bool   `json:"fixable,omitempty"`
}

// An Examination is all that the doctor saw.
type Examination struct {
	OK       bool      `json:"ok"` // nothing failed
	Findings []Finding `json:"findings"`

	fix bool
}

func (e *Examination) add(check, status, detail, next string) {
	e.Findings = append(e.Findings, Finding{Check: check, Status: status, Detail: detail, Next: next})
	if status == Failure {
		e.OK = false
	}
}

// judge adds err as a failure, or else that all is well.
func (e *Examination) judge(check string, err error, well, next string) {
	if err != nil {
		e.add(check, Failure, err.Error(), next)
	} else {
		e.add(check, Passed, well, "")
	}
}

// offer adds a warning that has a safe fix, and applies it if that was asked for.
func (e *Examination) offer(check, detail, next string, fix func() error) {
	f := Finding{check, Warning, detail, next, true}
	if e.fix {
		if err := fix(); err != nil {
			f.Detail, f.Fixable = fmt.Sprintf("%s, and could not be fixed: %v", detail, err), false
		} else {
			f = Finding{Check: check, Status: Fixed, Detail: detail}
		}
	}
	e.Findings = append(e.Findings, f)
}

// Unopened is the doctor's report on a state folder that cannot even be opened.
func Unopened(state setup.State, why error, fix bool) Examination {
	e := Examination{fix: fix}
	e.permissions(state)
	if _, err := Validate(state); err != nil {
		for line := range strings.Lines(err.Error()) {
			e.add("config", Failure, strings.TrimSpace(line), "correct that line, and run `pinza doctor` again")
		}
	} else if full := watchdog.DiskRoom(string(state), 0); full != nil {
		e.add("disk", Failure, full.Error(), "free some room")
	} else if errors.Is(why, context.DeadlineExceeded) {
		e.add("gateway", Failure, "it holds the state folder, and does not answer", "run `pinza watchdog check`, which restarts it")
	} else {
		e.add("database", Failure, why.Error(), "if it is damaged, run `pinza backup restore FILE --force`")
	}
	return e
}

func (g *Gateway) examine(ctx context.Context, fix bool) (Examination, error) {
	e, live := &Examination{OK: true, fix: fix}, g.live.Load()
	e.judge("config", failIf(g.configError() != "", "%s", g.configError()), g.state.Config(), "correct that line; the last good configuration is in use")
	for _, warning := range g.Warnings() {
		e.add("config", Warning, warning, "change or remove that setting; `pinza config validate` checks it again")
	}
	e.permissions(g.state)
	e.models(ctx, live)
	g.examineChannels(ctx, e, live)
	g.examineSkills(e, live)
	g.examineJobs(e, live)
	for _, as := range live.settings.agents {
		if status := as.Tools.Exec.Sandbox.Status(); status.Confined {
			e.add("sandbox", Passed, as.id+": "+status.String(), "")
		} else {
			e.add("sandbox", Warning, as.id+": "+status.Detail, "leave tools.exec.sandbox on, and use Linux 5.13 or later or install bubblewrap")
		}
	}
	e.judge("database", g.checkDatabases(ctx, true), "every page is sound", "run `pinza backup restore FILE --force`")
	if full := watchdog.DiskRoom(string(g.state), live.settings.Watchdog.MinFreeMB); full != nil {
		e.offer("disk", full.Error(), "free some room, or lower the limits in `retention`", func() error {
			clearCaches(g.state)
			return cmp.Or(g.retain(time.Now()), watchdog.DiskRoom(string(g.state), live.settings.Watchdog.MinFreeMB))
		})
	}
	g.examineClock(ctx, e, live)
	g.examineWatchdog(e, live.settings)
	if !g.daemon || !watchdog.Guarding(string(g.state)) {
		e.add("service", Warning, "the gateway and the watchdog are not both running", "run `pinza service install`")
	}
	return *e, nil
}

// privatePaths hold keys or conversations.
func privatePaths(state setup.State) []string {
	return []string{string(state), state.Config(), state.Path(".env"), state.Path("pinza.db"), state.Path("whatsapp"), state.Path("memory")}
}

func (e *Examination) permissions(state setup.State) {
	for _, path := range privatePaths(state) {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			e.offer("permissions", path+" is open to other users", "run `chmod go= "+path+"`", func() error {
				return os.Chmod(path, info.Mode()&^fs.FileMode(0o077))
			})
		}
	}
}

func (e *Examination) models(ctx context.Context, live *assembly) {
	for _, as := range live.settings.agents {
		if as.Model.Primary == "" {
			e.add("models", Failure, "the agent "+as.id+" has no model", "run `pinza`, which looks for one, or `pinza config set agents.defaults.model PROVIDER/MODEL`")
		} else if _, err := live.models.Resolve(as.Model.Primary); err != nil {
			e.add("models", Failure, err.Error(), "name it as PROVIDER/MODEL; `pinza models list` shows those known")
		}
	}
	inUse := live.modelsInUse()
	for _, host := range live.models.Probe(ctx, slices.Sorted(maps.Keys(inUse))...) {
		next := "start its server, or correct models.providers." + host.Provider + ".baseUrl"
		if host.Failure == model.Denied || host.Failure == model.Unusable || host.Failure == model.Billing {
			next = "set its key in the state folder's .env, or correct models.providers." + host.Provider
		}
		e.judge("models", failIf(!host.OK, "%s: %s", host.Provider, host.Error), fmt.Sprintf("%s answers at %s", host.Provider, host.URL), next)
		for _, ref := range inUse[host.Provider] {
			id := strings.TrimPrefix(ref, host.Provider+"/")
			if len(host.Models) > 0 && !slices.Contains(host.Models, id) && !slices.Contains(host.Models, id+":latest") {
				e.add("models", Warning, host.URL+" does not list "+id, "install it there, or choose one of: "+strings.Join(host.Models[:min(len(host.Models), 8)], ", "))
			}
		}
	}
}

func (g *Gateway) examineChannels(ctx context.Context, e *Examination, live *assembly) {
	for _, h := range g.courier.Health() {
		name := chat.Address{Channel: h.Channel, Account: h.Account}.String()
		ch, err := g.courier.Channel(h.Channel, h.Account)
		if checker, can := ch.(interface{ Check(context.Context) error }); can && err == nil {
			err = within(ctx, live.settings.Watchdog.Patience(), checker.Check)
		} else if err == nil && !g.daemon {
			e.add("channels", Warning, name+" can be checked only while the gateway runs", "run `pinza gateway`, and then `pinza doctor` again")
			continue
		}
		if err == nil && g.daemon {
			err = g.judgeChannel(h, live.settings.Watchdog.StallAfter())
		}
		if err != nil && g.daemon && h.State == channel.Up {
			err = fmt.Errorf("%w; `pinza watchdog check` restarts it", err)
		}
		e.judge("channels", failIf(err != nil, "%s: %v", name, err), name+" answers", "check the network, and channels."+h.Channel+" in the configuration")
	}
}

func (g *Gateway) examineSkills(e *Examination, live *assembly) {
	seen := map[string]bool{}
	for _, id := range live.IDs() {
		catalog := live.Agents[id].Skills.Catalog()
		e.add("skills", Passed, fmt.Sprintf("%s has %d in use", id, len(catalog.InUse)), "")
		for _, s := range catalog.All {
			chosen := live.Agents[id].Config.Skills == nil || slices.Contains(live.Agents[id].Config.Skills, s.Name)
			if !s.Eligible && !s.Disabled && chosen && s.Source != skill.Bundled && !seen[s.Location] {
				seen[s.Location] = true
				e.add("skills", Warning, s.Location+": "+s.Reason, "mend or remove it; `pinza skills info "+s.Name+"` says more")
			}
		}
	}
	if status := g.encoderStatus(context.Background()); status.State == EncoderMissing {
		e.add("encoder", Warning, "skills and memories are found by keywords only", "run `pinza models pull`")
	} else if status.State == EncoderFailing {
		e.add("encoder", Failure, status.Reason, "correct memory.search, or run `pinza models pull`")
	}
}

// examineWatchdog finds what would otherwise show only during an incident.
func (g *Gateway) examineWatchdog(e *Examination, s *settings) {
	routes, err := (&guard{state: g.state, log: g.log}).routes(s)
	switch {
	case err != nil:
		e.add("watchdog", Failure, err.Error(), "correct watchdog.notify")
	case routes == nil && len(g.ownerAddresses()) == 0:
		e.add("watchdog", Warning, "its alerts would wait for you in the terminal", "set commands.ownerAllowFrom, or watchdog.notify")
	}
	if name := s.Watchdog.Diagnose.Agent; name != "" {
		if _, err := s.ACP.Pick(name); err != nil {
			e.add("watchdog", Failure, fmt.Sprintf("%s cannot diagnose: %v", name, err), "install that agent, or correct watchdog.diagnose.agent")
		}
	}
}

func (g *Gateway) examineClock(ctx context.Context, e *Examination, live *assembly) {
	now := time.Now()
	latest, _ := mailbox.Inbox{DB: g.db}.Latest(ctx) // the database has its own finding
	if self, err := os.Executable(); err == nil {
		if info, err := os.Stat(self); err == nil && info.ModTime().Add(-24*time.Hour).After(latest) {
			latest = info.ModTime().Add(-24 * time.Hour)
		}
	}
	e.judge("clock", failIf(latest.Sub(now) > time.Minute, "it says %s, but Pinza has seen %s", now.Format(time.RFC3339), latest.Format(time.RFC3339)),
		now.Format("2006-01-02 15:04 MST"), "turn on network time, as with `timedatectl set-ntp true`")
	if zone, _ := now.Zone(); zone == "UTC" && live.settings.Agents.Defaults.Timezone.Name() == "" {
		e.add("clock", Warning, "reminders and jobs follow UTC", "run `pinza config set agents.defaults.userTimezone ZONE`, such as America/Mexico_City")
	}
}
