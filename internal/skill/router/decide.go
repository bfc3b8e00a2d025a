package router

import (
	"fmt"
	"strings"

	"pinza/internal/skill"
	"pinza/internal/text"
)

// bars are what a score must reach.
type bars struct {
	load, lead float32 // to load, and by how much it must beat the next
	suggest    float32
}

// The bars were set on half of testdata/messages.tsv; see docs/performance.md.
var (
	withMeaning  = bars{load: 0.33, lead: 0.08, suggest: 0.24}
	keywordsOnly = bars{load: 0.11, lead: 0.05, suggest: 0.09}
)

const maxSuggested = 3

// decide settles a route whose candidates are ranked.
func (r *Route) decide(req Request, words []string) {
	b := keywordsOnly
	if r.By == ByMeaning {
		b = withMeaning
	}
	var top, next Candidate
	if len(r.Skills) > 0 {
		top = r.Skills[0]
	}
	if len(r.Skills) > 1 {
		next = r.Skills[1]
	}
	// With keywords alone, one shared word says little about a long message.
	covered := r.By == ByMeaning || 2*top.words >= len(words) || top.words > 1
	switch {
	case len(words) > 0 && covered && top.Score >= b.load && top.Score-next.Score >= b.lead && !states(req.Text):
		r.Decision, r.Skill = Load, top.Skill
		r.Reason = fmt.Sprintf("%s scores %.2f, and leads by %.2f", top.Name, top.Score, top.Score-next.Score)
	case req.Last != nil && followsUp(req.Text):
		r.Decision = Load
		r.Skill = req.Last
		r.Reason = "a short follow-up stays with " + req.Last.Name
	case len(words) > 0 && top.Score >= b.suggest:
		r.Decision, r.Reason = Suggest, "plausible, but none clearly wins"
		for _, c := range r.Skills[:min(len(r.Skills), maxSuggested)] {
			if c.Score >= b.suggest {
				r.Suggested = append(r.Suggested, c.Skill)
			}
		}
	default:
		r.Decision, r.Reason = None, "no skill comes close"
	}
}

// Hint returns what to add to a message for which skills are suggested.
func Hint(skills []*skill.Skill) string {
	var hint strings.Builder
	hint.WriteString("\n[If one of these skills fits, read it first:")
	for _, s := range skills {
		fmt.Fprintf(&hint, "\n- %s (%s): %s", s.Name, s.Location, text.Line(s.Description, 160))
	}
	return hint.String() + "]"
}
