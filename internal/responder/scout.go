package responder

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/lang"
	"pinza/internal/store"
)

// Scout is the rule file's `scout` block.
type Scout struct {
	Enabled bool    `key:"enabled"`
	Quiet   Minutes `key:"quietMinutes" min:"0" max:"525600"` // 0: never
	Hours   hours   `key:"activeHours"`
}

func defaultScout() Scout { return Scout{Quiet: 24 * 60, Hours: hours{Start: 9 * 60, End: 21 * 60}} }

// hours is a part of each day. It may pass midnight; equal ends are the whole day.
type hours struct {
	Start clock       `key:"start"`
	End   clock       `key:"end"`
	Zone  config.Zone `key:"timezone"`
}

// A clock is a time of day, in minutes.
type clock int

func (c *clock) UnmarshalText(data []byte) error {
	s := strings.Replace(strings.TrimSpace(string(data)), "24:00", "00:00", 1)
	for _, layout := range []string{"15:04", "15:04:05", "15"} {
		if t, err := time.Parse(layout, s); err == nil {
			*c = clockOf(t)
			return nil
		}
	}
	return fmt.Errorf("%q is not a time of day such as 09:00 or 21:30", data)
}

func clockOf(t time.Time) clock { return clock(60*t.Hour() + t.Minute()) }

// from returns the first moment within the hours that is not before t. It
// walks by minutes, which is right on the days when clocks change.
func (h hours) from(t time.Time, fallback *time.Location) time.Time {
	if h.Zone.Name() != "" {
		fallback = h.Zone.Location()
	}
	const day = 24 * 60
	for h.Start != h.End && (clockOf(t.In(fallback))-h.Start+day)%day >= (h.End-h.Start+day)%day {
		t = t.Truncate(time.Minute).Add(time.Minute)
	}
	return t
}

var stockOpener = lang.Phrase{
	EN: "It has been quiet here. What is everyone up to?",
	ES: "Esto está muy tranquilo. ¿En qué andan?",
	ZH: "这里好安静。大家最近在忙什么？",
}

// Groups are the scout's way to an agent's chats.
type Groups interface {
	// Reach returns a place with the account through which the agent is admitted there.
	Reach(place chat.Address) (_ chat.Address, ok bool)
	// Listed returns the Telegram groups that the configuration names.
	Listed() []string
	// Post queues plain text, and runs also in the same transaction.
	Post(to chat.Address, text string, also func(*store.Tx) error) error
}

// Scouting reports whether the agent's scout is on.
func (r *Responder) Scouting() bool {
	rules := r.rules()
	return rules != nil && rules.Scout.Enabled
}

// Scout posts the openers that are due. It returns when the next one may be,
// or zero if none is until a person writes or the rules change.
func (r *Responder) Scout(ctx context.Context, groups Groups) (next time.Time, err error) {
	rules, now := r.rules(), time.Now()
	if rules == nil || !rules.Scout.Enabled {
		return next, nil
	}
	threads, err := r.Record.watched(ctx, rules.namedPlaces(groups), now)
	if err != nil {
		return next, err
	}
	posted := 0
	for _, w := range threads {
		topic := rules.topicAt(w.place)
		to, admitted := groups.Reach(w.place)
		if w.opened || topic == nil || topic.Quiet == 0 || !admitted {
			continue
		}
		due := later(w.quietSince.Add(topic.Quiet.duration()), now)
		// What people wrote while the gateway was down has yet to come in.
		due = later(due, r.Started.Add(min(topic.Quiet.duration(), time.Minute)))
		if posted >= max(rules.MaxPerMinute, 1) {
			due = later(due, now.Add(time.Minute))
		}
		if due = rules.Scout.Hours.from(due, r.Zone); due.After(now) {
			if next.IsZero() || due.Before(next) {
				next = due
			}
			continue
		}
		if err := groups.Post(to, r.opener(topic, w.openers), func(tx *store.Tx) error { return r.Record.opened(tx, w) }); err != nil {
			return next, err
		}
		posted++
	}
	return next, nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// opener takes a topic's openers in turn.
func (r *Responder) opener(t *Topic, earlier int) string {
	var template string
	if len(t.Openers) > 0 {
		template = t.Openers[earlier%len(t.Openers)]
	}
	stock := stockOpener.In(r.language(t, ""))
	return cmp.Or(r.fill(template, t, Message{}, func() string { return stock }), stock)
}

// namedPlaces returns the threads that are known without anyone writing in them.
func (r *Rules) namedPlaces(groups Groups) (places []chat.Address) {
	for _, t := range r.Topics {
		for _, id := range t.Chats {
			places = append(places, t.placesIn(string(id))...)
		}
		if len(t.Chats) > 0 {
			continue
		}
		// A thread's number means something in one forum only, so there must be no choice.
		var candidates [][]chat.Address
		for _, id := range groups.Listed() {
			if in := t.placesIn(id); slices.ContainsFunc(in, func(place chat.Address) bool { _, ok := groups.Reach(place); return ok }) {
				candidates = append(candidates, in)
			}
		}
		if len(candidates) == 1 {
			places = append(places, candidates[0]...)
		}
	}
	return places
}

func (t *Topic) placesIn(group string) (places []chat.Address) {
	place := chat.Address{Channel: ChannelOf(group), Chat: group}
	if t.covers(place) {
		places = append(places, place)
	}
	for _, thread := range t.Threads {
		place.Thread = string(thread)
		if place.Channel != whatsApp && thread != general {
			places = append(places, place)
		}
	}
	return places
}

// A watch is what the scout knows of a thread.
type watch struct {
	place      chat.Address
	quietSince time.Time
	opened     bool
	openers    int
}

// watched returns the threads that people have written in, and the named ones,
// whose quiet counts from when they were first named.
func (r *Record) watched(ctx context.Context, named []chat.Address, now time.Time) ([]watch, error) {
	all, err := store.All(ctx, r.DB, func(row store.Row, w *watch) error {
		return row.Scan(store.JSON{V: &w.place}, store.Millis{T: &w.quietSince}, &w.opened, &w.openers)
	}, `SELECT address, quiet_since, opened, openers FROM responder_threads WHERE agent = ? ORDER BY quiet_since, thread`, r.Agent)
	known := map[string]bool{}
	for _, w := range all {
		known[threadKey(w.place)] = true
	}
	for _, place := range named {
		if err == nil && !known[threadKey(place)] {
			known[threadKey(place)] = true
			all = append(all, watch{place: place, quietSince: now})
			err = r.DB.Write(func(tx *store.Tx) error { return r.heard(tx, place, now) })
		}
	}
	return all, err
}

func (r *Record) heard(tx *store.Tx, place chat.Address, now time.Time) error {
	return tx.Exec(`INSERT INTO responder_threads (agent, thread, address, quiet_since) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET address = excluded.address, quiet_since = excluded.quiet_since, opened = 0`,
		r.Agent, threadKey(place), store.JSON{V: place}, now.UnixMilli())
}

// opened leaves the thread armed if a person has written since w was read.
func (r *Record) opened(tx *store.Tx, w watch) error {
	return tx.Exec(`UPDATE responder_threads SET opened = quiet_since = ?, openers = openers + 1 WHERE agent = ? AND thread = ?`,
		w.quietSince.UnixMilli(), r.Agent, threadKey(w.place))
}
