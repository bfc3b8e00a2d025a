package router

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"pinza/internal/embed"
	"pinza/internal/skill"
	"pinza/internal/text"
)

// How keywords and meaning add up to a score.
const (
	keywordWeight = 0.8
	keywordHalf   = 50 // the BM25 score that earns half of that weight
	phraseBonus   = 0.2
	maxQueryChars = 2000
)

// An index ranks one catalog's skills.
type index struct {
	profiles []profile
	pro, con keywords
	phrases  [][]text.Phrase // each skill's own triggers

	stored   atomic.Bool // its texts are with the encoder's index
	meanings atomic.Pointer[meanings]
}

func newIndex(skills []*skill.Skill) *index {
	x := &index{}
	var pro, con [][]string
	for _, s := range skills {
		if !s.ModelVisible {
			continue
		}
		p := profileOf(s)
		forIt, against := p.words()
		var phrases []text.Phrase
		for _, trigger := range s.Triggers {
			phrases = append(phrases, text.NewPhrase(strings.Trim(trigger, "¿?¡!.。？")))
		}
		x.profiles = append(x.profiles, p)
		x.phrases = append(x.phrases, phrases)
		pro = append(pro, forIt)
		con = append(con, against)
	}
	x.pro, x.con = newKeywords(pro), newKeywords(con)
	return x
}

// A Candidate is a skill and how well it fits a message.
type Candidate struct {
	Skill *skill.Skill `json:"-"`
	Name  string       `json:"name"`
	Score float32      `json:"score"`
	// Score is the sum of these, less Against.
	Keywords float32 `json:"keywords"`
	Meaning  float32 `json:"meaning"`
	Against  float32 `json:"against,omitempty"`

	words int // of the message's subject words, how many the skill has
}

// rank returns the best few of the skills that a chat has. query is nil
// if there is no encoder.
func (x *index) rank(message string, words []string, query embed.Vector, m *meanings, has func(*skill.Skill) bool, few int) []Candidate {
	n := len(x.profiles)
	pro, proWords := x.pro.score(words, n)
	con, conWords := x.con.score(words, n)
	phrase := text.NewPhrase(message)

	best := make([]Candidate, 0, min(few, n)+1)
	for i, p := range x.profiles {
		if !has(p.Skill) {
			continue
		}
		c := Candidate{Skill: p.Skill, Name: p.Name, Keywords: weigh(pro[i]), words: proWords[i]}
		if slices.ContainsFunc(x.phrases[i], phrase.Has) {
			c.Keywords += phraseBonus
		}
		if conWords[i] > 0 { // a part of a word is too little to rule a skill out
			c.Against = weigh(con[i])
		}
		if query != nil {
			likeness, against := m.skills[i].compare(query)
			c.Meaning, c.Against = likeness, c.Against+against
		}
		c.Score = c.Keywords + c.Meaning - c.Against
		at, _ := slices.BinarySearchFunc(best, c.Score, func(b Candidate, score float32) int { return cmp.Or(cmp.Compare(score, b.Score), -1) })
		if at < few {
			best = slices.Insert(best, at, c)
			best = best[:min(len(best), few)]
		}
	}
	return best
}

func weigh(bm25 float32) float32 { return keywordWeight * bm25 / (bm25 + keywordHalf) }
