// Package scout looks through feeds and searches for what others do with their
// agents, and has a sub-agent pick a few ideas. That can only search and fetch, so
// nothing that it reads can install anything; and links come from the sources, never from it.
package scout

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/feed"
	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/text"
)

// Config is the `scout` block.
type Config struct {
	Enabled   bool         `key:"enabled"`
	Cron      string       `key:"cron"`
	Agent     string       `key:"agent"` // empty: researcher, if there is one
	Feeds     []config.URL `key:"feeds"`
	Searches  []string     `key:"searches"`
	Interests string       `key:"interests"`
	MaxIdeas  int          `key:"maxIdeas" min:"1" max:"20"` // 0: 3
}

// A Scout is one configuration's.
type Scout struct {
	Config
	Record     string // the file of what it has reported
	Client     *http.Client
	Search     func(ctx context.Context, words string) ([]Lead, error)
	Researcher pack.Specialist
}

// A Lead is something that a source lists.
type Lead struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Summary string `json:"-"`
	Idea    string `json:"idea"` // what the model made of it
}

type report struct {
	Ideas  []Lead   `json:"ideas"`
	Failed []string `json:"failed,omitempty"` // sources
}

const (
	maxLeads      = 30
	maxRemembered = 5000
	sourceTimeout = 30 * time.Second
)

// Commands returns `pinza scout`.
func (s Scout) Commands() pack.Set {
	return pack.Set{{Name: "scout", Help: "Look for new ideas for your agents, in the configured feeds and searches", Run: s.run}}
}

func (s Scout) run(ctx context.Context, c *pack.Call) (pack.Result, error) {
	r, err := s.look(ctx, c.Language)
	if err != nil {
		return pack.Result{}, err
	}
	return pack.Result{Text: r.words(c.Language), Data: r}, s.remember(r.Ideas)
}

// Daily sends the new ideas, if there are any.
func (s Scout) Daily(ctx context.Context, language lang.Code, tell func(subject, text string) error) error {
	r, err := s.look(ctx, language)
	if err != nil || len(r.Ideas) == 0 {
		return err
	}
	if err := tell(r.Ideas[0].URL, r.words(language)); err != nil {
		return err
	}
	return s.remember(r.Ideas)
}

func (s Scout) look(ctx context.Context, language lang.Code) (r report, err error) {
	if len(s.Feeds)+len(s.Searches) == 0 {
		return r, errors.New("the scout has nowhere to look; set scout.feeds or scout.searches")
	}
	lists, failed := s.gather(ctx, language)
	if len(failed) == len(lists) {
		return r, errors.New("no source answered: " + strings.Join(failed, "; "))
	}
	r = report{Ideas: []Lead{}, Failed: failed}
	if leads := fresh(lists, s.reported()); len(leads) > 0 {
		r.Ideas, err = s.choose(ctx, leads, language)
	}
	return r, err
}

func (s Scout) gather(ctx context.Context, language lang.Code) (lists [][]Lead, failed []string) {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	lists = make([][]Lead, len(s.Feeds)+len(s.Searches))
	names, errs := make([]string, len(lists)), make([]error, len(lists))
	var all sync.WaitGroup
	for i, address := range s.Feeds {
		if u, err := url.Parse(string(address)); err == nil {
			names[i] = u.Host // the rest may hold a key
		}
		all.Go(func() { lists[i], errs[i] = s.readFeed(ctx, string(address)) })
	}
	for n, words := range s.Searches {
		i := len(s.Feeds) + n
		names[i] = words
		all.Go(func() { lists[i], errs[i] = s.Search(ctx, words) })
	}
	all.Wait()
	for i, err := range errs {
		if err != nil {
			failed = append(failed, names[i]+": "+pack.FaultOf(err).In(language))
		}
	}
	return lists, failed
}

func (s Scout) readFeed(ctx context.Context, address string) (leads []Lead, _ error) {
	r, err := pack.Get(ctx, s.Client, address, nil)
	if err != nil {
		return nil, err
	}
	parsed, err := feed.Parse(r.Body, r.URL, r.Header.Get("Content-Type"))
	if err != nil {
		return nil, pack.ErrGarbled
	}
	for _, item := range parsed.Items {
		leads = append(leads, Lead{Title: item.Title, URL: item.URL, Summary: item.Summary})
	}
	return leads, nil
}

// keys are what a lead is known by again: its address and its title. One with no web address has none.
func (l Lead) keys() []string {
	if !strings.HasPrefix(l.URL, "http://") && !strings.HasPrefix(l.URL, "https://") {
		return nil
	}
	address := feed.Key(l.URL)
	title := text.Head(string(text.NewPhrase(l.Title)), 200)
	return []string{address, cmp.Or(title, address)}
}

// fresh takes from each list in turn what has not been reported.
func fresh(lists [][]Lead, reported []string) (leads []Lead) {
	seen := map[string]bool{}
	for _, key := range reported {
		seen[key] = true
	}
	for rank := 0; rank < 10*maxLeads && len(leads) < maxLeads; rank++ {
		for _, list := range lists {
			if rank >= len(list) {
				continue
			}
			keys := list[rank].keys()
			if keys == nil || slices.ContainsFunc(keys, func(key string) bool { return seen[key] }) {
				continue
			}
			leads = append(leads, list[rank])
			for _, key := range keys {
				seen[key] = true
			}
		}
	}
	return leads
}

func (s Scout) reported() (keys []string) {
	data, _ := os.ReadFile(s.Record)
	_ = json.Unmarshal(data, &keys) // without it, the worst is an idea told twice
	return keys
}

func (s Scout) remember(ideas []Lead) error {
	keys := s.reported()
	for _, idea := range ideas {
		keys = append(keys, idea.keys()...)
	}
	data, _ := json.Marshal(keys[max(len(keys)-maxRemembered, 0):])
	return disk.Write(s.Record, data, 0o600)
}

var (
	heading = lang.Phrase{EN: "**Ideas for your agents**", ES: "**Ideas para tus agentes**", ZH: "**给你的智能体的新点子**"}
	nothing = lang.Phrase{EN: "Nothing new.", ES: "Nada nuevo.", ZH: "没有新内容。"}
	missing = lang.Phrase{EN: "Not read: %s.", ES: "Sin leer: %s.", ZH: "未能读取：%s。"}
	next    = lang.Phrase{
		EN: "Nothing was installed. To make a skill of one: `pinza skills rebuild URL`",
		ES: "No se instaló nada. Para convertir una en skill: `pinza skills rebuild URL`",
		ZH: "未安装任何内容。若要做成技能：`pinza skills rebuild URL`",
	}
)

func (r report) words(l lang.Code) string {
	parts := []string{nothing.In(l)}
	if len(r.Ideas) > 0 {
		parts = []string{heading.In(l)}
		for _, idea := range r.Ideas {
			link := pack.Link(cmp.Or(text.Line(idea.Title, 150), idea.URL), feed.Untracked(idea.URL))
			parts = append(parts, strings.TrimSpace(link+"\n"+pack.Plain(idea.Idea)))
		}
		parts = append(parts, next.In(l))
	}
	if r.Failed != nil {
		parts = append(parts, missing.In(l, pack.Plain(strings.Join(r.Failed, "; "))))
	}
	return strings.Join(parts, "\n\n")
}
