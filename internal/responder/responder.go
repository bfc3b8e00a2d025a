// Package responder answers group messages by rule, with no mention and, unless
// a rule asks for one, no model. Each agent decides alone, from the
// auto-responder.json in its workspace.
package responder

import (
	"context"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/store"
)

// A Message is what the rules need to know of a message in a group.
type Message struct {
	ID        string // empty: unknown
	From      chat.Address
	Sender    string    // the display name
	Time      time.Time // zero: now
	Text      string
	Bot       bool // a bot wrote it, this one or another
	Forward   bool
	Mentioned bool // it names the agent, or replies to it
	Addressed bool // the agent answers it, unless a rule does
}

// A Decision is what the rules make of a message.
type Decision struct {
	Respond bool    `json:"respond"`
	Topic   string  `json:"topic"`
	Score   float64 `json:"score"`
	Reason  string  `json:"reason"`
	Reply   string  `json:"reply"` // plain text
	// Repeat means that a rule has answered this very message before.
	Repeat bool `json:"-"`
}

// A Responder is one agent's, under one version of the configuration.
type Responder struct {
	Name     string         // the agent's, as people see it
	Language lang.Code      // empty: each message's own
	Zone     *time.Location // of active hours that name none
	Started  time.Time      // when messages began to arrive again
	File     *File
	Record   *Record
	// Compose has the agent's model answer a prompt.
	Compose func(ctx context.Context, system, prompt string) (string, error)
}

// Active reports whether the agent has rules in force.
func (r *Responder) Active() bool { return r.rules() != nil }

func (r *Responder) rules() *Rules {
	if rules, _ := r.File.Rules(); rules != nil && rules.Enabled {
		return rules
	}
	return nil
}

// Judge decides on a message. The caller must run save in the transaction that
// holds the reply, or the outcome if there is no reply.
func (r *Responder) Judge(ctx context.Context, m Message) (d Decision, save func(*store.Tx) error, err error) {
	now := time.Now()
	d, topic, err := r.decide(ctx, m, now, true)
	if err != nil {
		return d, nil, err
	}
	if d.Respond {
		d.Reply = r.fill(topic.Template, topic, m, func() string { return r.auto(ctx, topic, m) })
	}
	rules := r.rules()
	listed := rules != nil && rules.topicAt(m.From) != nil
	return d, func(tx *store.Tx) error { return r.Record.save(tx, m, d, listed, now) }, nil
}

// Explain is Judge with no effect: it takes no turn from the limits and calls no model.
func (r *Responder) Explain(ctx context.Context, m Message) (Decision, error) {
	d, topic, err := r.decide(ctx, m, time.Now(), false)
	if d.Respond {
		d.Reply = r.fill(topic.Template, topic, m, func() string {
			if topic.situation != "" {
				d.Reason += "; the model would write {auto}"
			}
			return stockReply.In(r.language(topic, m.Text))
		})
	}
	return d, err
}

func (r *Responder) decide(ctx context.Context, m Message, now time.Time, take bool) (Decision, *Topic, error) {
	rules, _ := r.File.Rules()
	switch {
	case rules == nil:
		return Decision{Reason: "there are no rules in " + r.File.Path}, nil, nil
	case !rules.Enabled:
		return Decision{Reason: "the rules are not enabled"}, nil, nil
	case m.Bot:
		return Decision{Reason: "a bot wrote it"}, nil, nil
	case strings.HasPrefix(m.Text, "/"):
		return Decision{Reason: "it is a command"}, nil, nil
	}
	match := rules.match(m, now)
	d := Decision{Score: match.score, Reason: match.reason}
	if match.topic != nil {
		d.Topic = match.topic.name
	}
	if match.stage != matched {
		return d, nil, nil
	}
	// Whoever names the agent wants the agent, unless the rules are for just those messages.
	var gate string
	if rules.RespectRequireMention && !m.Addressed {
		gate = "respectRequireMention is set, and the agent was not mentioned"
	} else if !rules.RespectRequireMention && m.Mentioned {
		gate = "the agent was mentioned, and answers itself"
	}
	obstacle, err := r.Record.admit(ctx, m, limits{match.topic.Cooldown.duration(), rules.MaxPerMinute}, now, take && gate == "")
	switch {
	case err != nil:
		return d, nil, err
	case gate != "" && obstacle != answeredBefore:
		d.Reason = gate
	case obstacle != "":
		d.Reason, d.Repeat = obstacle, obstacle == answeredBefore
	default:
		d.Respond = true
	}
	return d, match.topic, nil
}

// topicAt returns the first topic that lists a place, or nil.
func (r *Rules) topicAt(place chat.Address) *Topic {
	for _, t := range r.Topics {
		if t.covers(place) {
			return t
		}
	}
	return nil
}
