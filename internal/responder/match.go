package responder

import (
	"fmt"
	"math"
	"slices"
	"time"

	"pinza/internal/text"
)

// MaxAge is the age past which a message is never answered.
const MaxAge = 10 * time.Minute

// A stage is how far a message got with a topic.
type stage int

const (
	elsewhere stage = iota
	noKeyword
	incomplete
	excluded
	tooOld
	tooLow
	matched
)

// A match is what one topic makes of a message.
type match struct {
	topic  *Topic
	stage  stage
	score  float64
	reason string
}

// match returns the topic with the best score; of equals, the first. If none
// matches, it returns the one that came closest, for its reason.
func (r *Rules) match(m Message, now time.Time) match {
	best := match{reason: fmt.Sprintf("no topic lists thread %s of this chat", threadOf(m.From))}
	if m.From.Channel == whatsApp {
		best.reason = "no topic has this group in its chat_ids"
	}
	var age time.Duration
	if !m.Time.IsZero() {
		age = max(now.Sub(m.Time), 0)
	}
	phrase := text.NewPhrase(m.Text)
	for _, t := range r.Topics {
		if !t.covers(m.From) {
			continue
		}
		if next := t.match(phrase, age); next.stage > best.stage || next.stage == best.stage && next.score > best.score {
			best = next
		}
	}
	return best
}

func (t *Topic) match(message text.Phrase, age time.Duration) match {
	if len(t.keywords.in(message)) == 0 {
		return match{t, noKeyword, 0, "no keyword"}
	}
	if found := t.exclude.in(message); len(found) > 0 {
		return match{t, excluded, 0, "excluded by " + found.String()}
	}
	if len(t.mustInclude) > 0 && len(t.mustInclude.in(message)) == 0 {
		return match{t, incomplete, 0, "none of the words of mustInclude"}
	}
	found := slices.Concat(t.keywords, t.further).in(message)
	switch score := score(len(found), age); {
	case age > MaxAge:
		return match{t, tooOld, score, "older than ten minutes"}
	case score < t.Threshold:
		return match{t, tooLow, score, fmt.Sprintf("the score, %.3f, is below the threshold, %v", score, t.Threshold)}
	default:
		return match{t, matched, score, "matched " + found[:min(len(found), 5)].String()}
	}
}

// score is rounded, so that a sum that is the threshold on paper reaches it.
func score(keywords int, age time.Duration) float64 {
	recency := max(1-age.Seconds()/MaxAge.Seconds(), 0)
	return math.Round(1e9*(0.5+0.3*recency+0.2*float64(min(keywords, 3))/3)) / 1e9
}
