package router

import (
	_ "embed"
	"slices"
	"strings"

	"pinza/internal/embed"
	"pinza/internal/text"
)

// Short texts lie close together in an encoder's space whatever they say, so
// "ok" resembles any skill with a short example. Everyday messages show what
// that likeness is, in any encoder, so that it can be taken out.
//
//go:embed everyday.txt
var everydayList string

func everyday() []string { return strings.Split(strings.TrimSpace(everydayList), "\n") }

// A text is held back by half of how close its nearest few everyday messages are.
const (
	nearestEveryday = 8
	everydayWeight  = 0.5
)

// texts returns all that the index needs vectors of, each under itself as key.
func (x *index) texts() map[string]string {
	texts := map[string]string{}
	for _, s := range everyday() {
		texts[s] = s
	}
	for _, p := range x.profiles {
		for _, s := range slices.Concat([]string{p.about, gist(p.about)}, p.samples, p.notFor) {
			texts[s] = s
		}
	}
	return texts
}

// gist is a text's subject words. An encoder gives much weight to how a thing
// is said, so a text is also embedded without that.
func gist(s string) string {
	if words := subjectWords(s); len(words) > 0 && !strings.ContainsFunc(s, text.IsCJK) {
		return strings.Join(words, " ")
	}
	return s
}

// meanings are the vectors of an index's skills.
type meanings struct {
	space  string
	common embed.Vector // the direction that everyday messages share
	skills []meaning
}

type meaning struct {
	about           anchor
	samples, notFor []anchor
}

// An anchor is a text to compare messages with.
type anchor struct {
	vector   embed.Vector
	baseline float32
}

func newMeanings(x *index, space string, stored map[string]embed.Vector) *meanings {
	m := &meanings{space: space, skills: make([]meaning, len(x.profiles))}
	var background []embed.Vector
	for _, s := range everyday() {
		background = append(background, stored[s])
	}
	m.common = mean(background...)
	for i, v := range background {
		background[i] = m.distinct(v)
	}
	count := 0
	for _, p := range x.profiles {
		count += 1 + len(p.samples) + len(p.notFor)
	}
	// Every message is compared with every anchor, so they lie in one block, in that order.
	block := make(embed.Vector, 0, count*len(m.common))
	likeness := make([]float32, len(background))
	anchorOf := func(v embed.Vector) anchor {
		block = append(block, m.distinct(v)...)
		a := anchor{vector: block[len(block)-len(v):]}
		for i, b := range background {
			likeness[i] = dot(a.vector, b)
		}
		slices.Sort(likeness)
		for _, each := range likeness[len(likeness)-nearestEveryday:] {
			a.baseline += everydayWeight * each / nearestEveryday
		}
		return a
	}
	for i, p := range x.profiles {
		m.skills[i].about = anchorOf(mean(stored[p.about], stored[gist(p.about)]))
		for _, s := range p.samples {
			m.skills[i].samples = append(m.skills[i].samples, anchorOf(stored[s]))
		}
		for _, s := range p.notFor {
			m.skills[i].notFor = append(m.skills[i].notFor, anchorOf(stored[s]))
		}
	}
	return m
}

// distinct returns v without what it has in common with everyday messages.
func (m *meanings) distinct(v embed.Vector) embed.Vector {
	shared, rest := dot(v, m.common), slices.Clone(v)
	for i := range min(len(v), len(m.common)) {
		rest[i] -= shared * m.common[i]
	}
	return embed.Unit(rest)
}

// compare returns how close a message is to the skill, and how much closer to
// what the skill is not for. One sample alone counts half, as it shows only a
// corner of the skill.
func (m meaning) compare(query embed.Vector) (likeness, against float32) {
	about, sample := closest(query, m.about), closest(query, m.samples...)
	return max(about, (about+sample)/2), max(closest(query, m.notFor...)-max(about, sample), 0)
}

func closest(query embed.Vector, anchors ...anchor) float32 {
	best := float32(-1)
	for _, a := range anchors {
		best = max(best, dot(query, a.vector)-a.baseline)
	}
	return best
}

func mean(vectors ...embed.Vector) embed.Vector {
	sum := slices.Clone(vectors[0])
	for _, v := range vectors[1:] {
		for i := range min(len(sum), len(v)) {
			sum[i] += v[i]
		}
	}
	return embed.Unit(sum)
}

// dot is 0 for a vector that a concurrent change to the skills left missing.
func dot(a, b embed.Vector) float32 {
	if len(a) != len(b) {
		return 0
	}
	return a.Dot(b)
}
