package news

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"pinza/internal/text"
	"pinza/internal/tool"
)

const (
	maxHeadlines = 36   // shown to the model
	maxTokens    = 2400 // of them, however large its window
	longestWrite = 6 * time.Minute
)

const instructions = `You write an impartial news digest from numbered headlines. Headlines with no blank line between them are about the same story.
Write one line for each of the %d most important stories, in %s: one or two plain sentences, and then the numbers of its headlines in square brackets.
Use only what the headlines say. Give no opinion and no loaded word. If outlets disagree or stress different things, say which outlet says what.
Write nothing else. Each line looks like this:
- What happened. [7][8]`

// write has the model sum the stories up, in one call.
func (j *job) write(ctx context.Context, stories []story) ([]item, error) {
	ctx, cancel := context.WithTimeout(ctx, longestWrite)
	defer cancel()
	window, err := j.Worker.Window(ctx, j.edition.Model)
	if err != nil {
		return nil, err
	}
	room, count := min(window/2-text.Tokens(instructions), maxTokens), upTo(maxHeadlines)
	detail := 0
	if room == maxTokens {
		detail = 120
	}
	var numbered []Headline
	var request strings.Builder
	chosen := share(stories, func(h Headline) bool {
		room -= text.Tokens(brief(h, detail)) + 4
		return room >= 0 && count(h)
	})
	for i, s := range chosen {
		for _, h := range s {
			h.story = i
			numbered = append(numbered, h)
			// In the answer's own form, so that a model which only copies still cites.
			fmt.Fprintf(&request, "- %s [%d]\n", brief(h, detail), len(numbered))
		}
		request.WriteString("\n")
	}
	language := cmp.Or(j.Language.Name(), "the language of most headlines")
	if own := j.edition.Language; own != "" && !strings.HasPrefix(strings.ToLower(own), string(j.Language)) {
		language = "the language " + own
	}
	answer, err := j.Worker.Write(ctx, j.edition.Model, fmt.Sprintf(instructions, min(len(chosen), maxStories-2), language),
		tool.Outside(request.String())+"\nWrite the digest in "+language+". End each line with its headlines' numbers in square brackets.")
	return cited(answer, numbered), err
}

// brief is a headline as the model sees it. It has no bracket, which would pass for a citation.
func brief(h Headline, detail int) string {
	s := h.Title
	if detail > 0 && h.Summary != "" && !strings.HasPrefix(h.Summary, text.Head(h.Title, 30)) {
		s += " — " + text.Line(h.Summary, detail)
	}
	return strings.NewReplacer("[", "(", "]", ")").Replace(s + h.byline())
}

func (h Headline) byline() string {
	return " (" + strings.TrimSuffix(h.Source+"; "+h.perspective, "; ") + ")"
}

var patterns = sync.OnceValue(func() (p struct{ citation, span, noise *regexp.Regexp }) {
	p.citation = regexp.MustCompile(`\s*[\[【]([\d\s,;，、–-]+)[\]】],?`)
	p.span = regexp.MustCompile(`(\d+)(?:\s*[–-]\s*(\d+))?`)
	p.noise = regexp.MustCompile(`^[\s#*•-]*(\d+[.)]\s)?|\*\*|\(?(https?://|www\.)\S+`) // every link is ours
	return p
})

// cited returns the lines of an answer that cite a headline which exists.
func cited(answer string, numbered []Headline) (items []item) {
	p, before, told := patterns(), "", map[int64]bool{}
	for line := range strings.Lines(answer) {
		it := item{text: text.Line(p.noise.ReplaceAllString(p.citation.ReplaceAllString(line, ""), ""), 600)}
		for _, citation := range p.citation.FindAllStringSubmatch(line, -1) {
			it.cite(citation[1], numbered)
		}
		if len(text.Words(it.text)) < 3 { // the numbers have a line of their own
			it.text = before
		}
		before = ""
		if !p.citation.MatchString(line) {
			before = it.text
		}
		it.recite(numbered)
		// Small models go round in circles, so an item must bring a new headline.
		if it.text != "" && slices.ContainsFunc(it.cites, func(h Headline) bool { return !told[h.id] }) {
			items = withItem(items, it)
			for _, h := range it.cites {
				told[h.id] = true
			}
		}
	}
	return items[:min(len(items), maxStories)]
}

// withItem adds an item, unless it only copies a headline of a story that has
// been told: then that story gains a link.
func withItem(items []item, it item) []item {
	h := it.cites[0]
	it.text = strings.TrimSuffix(it.text, h.byline())
	i := slices.IndexFunc(items, func(told item) bool { return told.cites[0].story == h.story && !story(told.cites).has(h.Source) })
	if i < 0 || len(it.cites) > 1 || h.Title == "" || !text.NewPhrase(it.text).Has(text.NewPhrase(h.Title)) {
		return append(items, it)
	}
	items[i].cites = append(items[i].cites, h)
	return items
}

// recite mends a miscount: words that are plainly one headline's, under the
// number of another that they have nothing to do with.
func (it *item) recite(numbered []Headline) {
	own := terms(it.text)
	shared := func(h Headline) int {
		return len(slices.DeleteFunc(terms(h.Title), func(stem string) bool { return !slices.Contains(own, stem) }))
	}
	if len(it.cites) == 0 || slices.ContainsFunc(it.cites, func(h Headline) bool { return shared(h) > 1 }) {
		return
	}
	best := slices.MaxFunc(numbered, func(a, b Headline) int { return cmp.Compare(shared(a), shared(b)) })
	if n := shared(best); n > 2 && 2*n > len(terms(best.Title)) {
		it.cites = []Headline{best}
	}
}

// cite adds the headlines that numbers such as "1, 3-5" stand for, one for each outlet.
func (it *item) cite(numbers string, numbered []Headline) {
	for _, span := range patterns().span.FindAllStringSubmatch(numbers, -1) {
		from, _ := strconv.Atoi(span[1])
		to, _ := strconv.Atoi(cmp.Or(span[2], span[1]))
		for n := max(from, 1); n <= min(to, len(numbered)); n++ {
			if h := numbered[n-1]; !story(it.cites).has(h.Source) {
				it.cites = append(it.cites, h)
			}
		}
	}
}
