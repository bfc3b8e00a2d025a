// Package news gathers the headlines of many outlets, and has a model write an
// impartial digest in which every item is tied to its sources by code.
package news

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/browser"
	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/skill"
	"pinza/internal/store"
	"pinza/internal/text"
)

// A Desk is the engine behind every edition.
type Desk struct {
	Config  Config
	DB      *store.DB
	Digests *skill.Cache
	Locks   *pack.Locks
	Browser browser.Profile // its policy is that of all fetches, and its name each edition's
}

// Commands returns `pinza news …`.
func (d Desk) Commands() pack.Set {
	source := pack.Flag{Name: "source", Help: "only this outlet"}
	all := pack.Flag{Name: "all", Switch: true, Help: "whatever their age"}
	command := func(name, help string, do func(*job, context.Context) (pack.Result, error), flags ...pack.Flag) pack.Command {
		return pack.Command{Name: "news " + name, Args: "EDITION", Help: help, Flags: flags, Access: pack.Anyone,
			Run: func(ctx context.Context, call *pack.Call) (pack.Result, error) {
				j, err := d.job(call)
				if err != nil {
					return pack.Result{}, err
				}
				defer j.client.CloseIdleConnections()
				return do(j, ctx)
			}}
	}
	return pack.Set{
		command("report", "Give a balanced digest of the news", (*job).report),
		command("fetch", "Fetch an edition's headlines now", (*job).fetchNow, source),
		command("headlines", "List the headlines", (*job).listHeadlines, source, all),
		command("articles", "Give the full text of the main stories", (*job).articles, source, pack.Flag{Name: "limit", Help: "the `number` of articles (default 10)"}),
		command("check", "Try every route of every source, and say which work", (*job).check, source),
	}
}

// A job is one command's work on one edition.
type job struct {
	Desk
	*pack.Call
	edition Edition
	reader
}

var noSource = lang.Phrase{EN: "This edition has no source %q.", ES: "Esta edición no tiene la fuente %q.", ZH: "此版本没有来源 %q。"}

func (d Desk) job(call *pack.Call) (*job, error) {
	e, err := d.Config.edition(call.Arg(0))
	if err != nil {
		return nil, err
	}
	if name := call.Flags["source"]; name != "" {
		e.Sources = slices.DeleteFunc(e.Sources, func(s Source) bool { return !text.NewPhrase(s.Name).Has(text.NewPhrase(name)) })
		if len(e.Sources) == 0 {
			return nil, noSource.Err(name)
		}
	}
	if e.Language != "" && call.Language.UnmarshalText([]byte(e.Language)) != nil {
		call.Language = lang.English // around a digest in a language that Pinza does not speak
	}
	d.Browser.Name = e.Profile
	d.Browser.Policy = d.Browser.Policy.Allowing(d.Config.addresses()...)
	return &job{d, call, e, newReader(d.Browser, cmp.Or(d.Config.Timeout, 40).Duration())}, nil
}

func (j *job) oldest() time.Time { return j.Now.Add(-time.Duration(j.edition.MaxAgeHours) * time.Hour) }

var (
	fetched     = lang.Phrase{EN: "%d headlines by %s, %d new", ES: "%d titulares por %s, %d nuevos", ZH: "%d 条标题（%s），%d 条为新增"}
	noHeadlines = lang.Phrase{EN: "There are no recent headlines.", ES: "No hay titulares recientes.", ZH: "没有最近的标题。"}
)

func (j *job) fetchNow(ctx context.Context) (pack.Result, error) {
	states, err := j.refresh(ctx, j.Caller.Owner) // others cannot make it pester the outlets
	var lines []string
	for _, s := range states {
		if s.works() {
			lines = append(lines, "✓ "+pack.Plain(s.Source)+": "+j.Say(fetched, s.Items, s.Route, s.New))
		} else {
			lines = append(lines, "✗ "+pack.Plain(s.Source)+": "+s.Fault.In(j.Language))
		}
	}
	return pack.Result{Text: strings.Join(lines, "\n"), Data: map[string][]state{"sources": states}, Failed: !slices.ContainsFunc(states, state.works)}, err
}

// maxShown is how many of an outlet's headlines a chat is sent.
const maxShown = 8

func (j *job) listHeadlines(ctx context.Context) (pack.Result, error) {
	states, err := j.refresh(ctx, false)
	if err != nil {
		return pack.Result{}, err
	}
	since, listed := j.oldest(), []Headline{}
	if j.Has("all") {
		since = time.Time{}
	}
	var b strings.Builder
	for _, s := range j.edition.Sources {
		headlines, err := j.stored(ctx, s, since, -1)
		if err != nil {
			return pack.Result{}, err
		}
		listed = append(listed, headlines...)
		if len(headlines) > 0 {
			fmt.Fprintf(&b, "\n\n**%s**", pack.Plain(s.Name))
		}
		for i, h := range headlines {
			if j.Shell || i < maxShown {
				b.WriteString("\n• " + h.link(h.Title))
			}
		}
	}
	out := cmp.Or(strings.TrimSpace(b.String()), j.Say(noHeadlines)) + j.caveats(states, listed)
	return pack.Result{Text: out, Data: map[string]any{"headlines": listed, "sources": states}}, nil
}
