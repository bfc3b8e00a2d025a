package scout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pinza/internal/feed"
	"pinza/internal/lang"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// The order comes after the items, where a small model still has it in mind.
const task = `Scout for ideas that the owner of a personal AI agent could use. These items are new:
%s
List the items, %d at most, in which somebody does something useful with an AI agent or assistant%s. Leave out the rest; only if there is no such item, say NONE.
Write one line for each: its number, a colon, its title, and the idea in one sentence, in %s.`

const mayOpen = "\nIf a summary does not tell you enough, you may first open that item; open five at most."

var errNoChoice = errors.New("the scout's answer names none of the items; give scout.agent a stronger model")

// choose has the researcher judge as many leads as leave it room to read.
func (s Scout) choose(ctx context.Context, leads []Lead, language lang.Code) ([]Lead, error) {
	window, err := s.Researcher.Window(ctx)
	if err != nil {
		return nil, err
	}
	list, shown := numbered(leads, window/3)
	most, interests := cmp.Or(s.MaxIdeas, 3), ""
	if s.Interests != "" {
		interests = ", above all about " + s.Interests
	}
	order := fmt.Sprintf(task, tool.Outside(list), most, interests, cmp.Or(language.Name(), "English"))
	ideas, err := s.ask(ctx, order+mayOpen, shown, "web_search", "web_fetch")
	if err != nil && ctx.Err() == nil { // a small model can lose its way among the pages
		ideas, err = s.ask(ctx, order, shown)
	}
	return ideas[:min(len(ideas), most)], err
}

func (s Scout) ask(ctx context.Context, order string, leads []Lead, tools ...string) ([]Lead, error) {
	answer, err := s.Researcher.Ask(ctx, order, tools...)
	if err != nil {
		return nil, err
	}
	ideas := chosen(answer, leads)
	if len(ideas) == 0 && answer != "" && !slices.Contains(text.Words(answer), "none") {
		return nil, errNoChoice
	}
	return ideas, nil
}

// numbered lists the leads that fit into so many tokens, and at least one.
func numbered(leads []Lead, room int) (list string, shown []Lead) {
	for i, l := range leads {
		item := fmt.Sprintf("%d: %s. %s %s\n", i+1, text.Line(l.Title, 150), text.Line(l.Summary, 250), text.Line(feed.Untracked(l.URL), 300))
		room -= text.Tokens(item)
		if room < 0 && i > 0 {
			return list, leads[:i]
		}
		list += item
	}
	return list, leads
}

var patterns = sync.OnceValue(func() (p struct{ number, link *regexp.Regexp }) {
	p.number = regexp.MustCompile(`(?i)^[\s*#\[-]*(?:item\s*)?(\d+)[\]*]*\s*(?:[:.)：–—-]|$)\**`)
	p.link = regexp.MustCompile(`[(<]?(https?://[^\s<>)]+)[)>]?`)
	return p
})

// chosen returns the leads that an answer names, each with what its line says.
// An address or a title counts before a number, since small models number their lines anew.
func chosen(answer string, leads []Lead) []Lead {
	p, ideas := patterns(), []Lead{}
	for line := range strings.Lines(answer) {
		i := cited(line, leads)
		if i < 0 {
			i = quoted(line, leads)
		}
		if m := p.number.FindStringSubmatch(line); m != nil && i < 0 {
			n, _ := strconv.Atoi(m[1])
			i = n - 1
		}
		if i < 0 || i >= len(leads) || slices.ContainsFunc(ideas, func(idea Lead) bool { return idea.URL == leads[i].URL }) {
			continue
		}
		idea := leads[i]
		said := withoutLinks(p.number.ReplaceAllString(line, ""))
		if _, after, found := strings.Cut(said, idea.Title); found && idea.Title != "" { // the link shows the title
			said = strings.TrimLeft(after, `*"”.,:;–—- `)
		}
		idea.Idea = cmp.Or(said, withoutLinks(idea.Summary))
		ideas = append(ideas, idea)
	}
	return ideas
}

// cited returns the index of the lead whose address a line holds, or -1.
func cited(line string, leads []Lead) int {
	for _, link := range patterns().link.FindAllStringSubmatch(line, -1) {
		key := feed.Key(strings.TrimRight(link[1], ".,;:*"))
		if i := slices.IndexFunc(leads, func(l Lead) bool { return feed.Key(l.URL) == key }); i >= 0 {
			return i
		}
	}
	return -1
}

// quoted returns the index of the lead with most of whose title a line is written, or -1.
func quoted(line string, leads []Lead) int {
	words := text.Words(line)
	best, most := -1, 2 // fewer than three words tell nothing
	for i, l := range leads {
		title := text.Words(l.Title)
		shared := 0
		for _, word := range title {
			if slices.Contains(words, word) {
				shared++
			}
		}
		if shared > most && 3*shared >= 2*len(title) {
			best, most = i, shared
		}
	}
	return best
}

func withoutLinks(s string) string {
	return text.Line(patterns().link.ReplaceAllString(s, ""), 300)
}
