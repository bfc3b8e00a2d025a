// Package router picks the skill for a message, from its words and, where
// there is an encoder, its meaning. It calls no language model.
package router

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"pinza/internal/embed"
	"pinza/internal/skill"
	"pinza/internal/text"
)

// A Decision is what a turn does about skills.
type Decision string

// The decisions, from the surest down.
const (
	Run     Decision = "run"     // the message is a command's trigger
	Load    Decision = "load"    // one skill clearly wins
	Suggest Decision = "suggest" // a few are plausible
	None    Decision = "none"
)

// What a ranking went by.
const (
	ByMeaning  = "meaning" // and keywords
	ByKeywords = "keywords"
)

// turnPatience is how long a message waits for the encoder. After that it is
// routed by keywords, and the work goes on for the next one.
const turnPatience = 2 * time.Second

// A Request is a message to route.
type Request struct {
	Text    string
	Catalog *skill.Catalog
	Last    *skill.Skill // the one that the previous turn used, if any
	Top     int          // candidates to return, if more than the decision needs
	// Patience, if not 0, replaces the short wait for the encoder.
	Patience time.Duration
}

// A Route is the decision, and the ranking behind it.
type Route struct {
	Decision Decision    `json:"decision"`
	Reason   string      `json:"reason"`
	By       string      `json:"by"`
	Skills   []Candidate `json:"skills"`
	Command  string      `json:"command,omitempty"`

	Skill     *skill.Skill   `json:"-"` // with Run and Load
	Suggested []*skill.Skill `json:"-"`
}

// A Router routes one agent's messages. It builds nothing until the first.
type Router struct {
	Vectors    func() *embed.Index
	Collection string // of its vectors

	mu      sync.Mutex
	catalog *skill.Catalog // that index was built from
	index   *index
}

// Route decides what to do with a message.
func (r *Router) Route(ctx context.Context, req Request) Route {
	route, words := r.rank(ctx, req)
	route.decide(req, words)
	if in, ok := req.Catalog.Triggered(req.Text); ok {
		route.Decision = Run
		route.Reason = "the whole message is a trigger"
		route.Skill = in.Skill
		route.Command = in.Name
	}
	if chosen := route.Skill; chosen != nil && (len(route.Skills) == 0 || route.Skills[0].Skill != chosen) {
		others := slices.DeleteFunc(route.Skills, func(c Candidate) bool { return c.Skill == chosen })
		first := Candidate{Skill: chosen, Name: chosen.Name, Score: 1}
		if len(others) > 0 {
			first.Score = max(first.Score, others[0].Score)
		}
		route.Skills = append([]Candidate{first}, others...)
	}
	return route
}

func (r *Router) rank(ctx context.Context, req Request) (route Route, words []string) {
	route = Route{By: ByKeywords, Skills: []Candidate{}}
	x := r.indexOf(req.Catalog.Whole())
	message := text.Elide(req.Text, maxQueryChars, "")
	// Small talk has no subject, and is not worth waking the encoder for.
	words = subjectWords(message)
	if len(x.profiles) == 0 || len(words) == 0 && req.Top == 0 {
		return route, words
	}
	ctx, cancel := context.WithTimeout(ctx, max(req.Patience, turnPatience))
	defer cancel()
	query, meanings := r.understand(ctx, x, message)
	if query != nil {
		route.By = ByMeaning
	}
	route.Skills = x.rank(message, words, query, meanings, req.Catalog.Has, max(req.Top, maxSuggested))
	return route, words
}

func (r *Router) indexOf(catalog *skill.Catalog) *index {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.catalog != catalog {
		r.catalog, r.index = catalog, newIndex(catalog.InUse)
	}
	return r.index
}

// understand returns the message's vector and the skills', or nil if either
// cannot be had in time. `pinza status` says what is wrong with an encoder.
func (r *Router) understand(ctx context.Context, x *index, message string) (embed.Vector, *meanings) {
	encoder := r.Vectors().Encoder()
	embedded, err := encoder.Embed(ctx, slices.Compact([]string{message, gist(message)}))
	if err != nil {
		return nil, nil
	}
	query := mean(embedded[0].Vector, embedded[len(embedded)-1].Vector)
	m := x.meanings.Load()
	if space := fmt.Sprint(encoder.ID(), "/", len(query)); m == nil || m.space != space {
		if !x.stored.Load() && r.Vectors().Sync(ctx, r.Collection, x.texts()) != nil {
			return nil, nil
		}
		x.stored.Store(true)
		vectors, err := r.Vectors().Await(ctx, r.Collection, encoder.ID(), len(query))
		if err != nil {
			return nil, nil
		}
		m = newMeanings(x, space, vectors)
		x.meanings.Store(m)
	}
	return m.distinct(query), m
}
