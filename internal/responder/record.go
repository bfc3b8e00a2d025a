package responder

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
	"pinza/internal/text"
)

// memorySpan is how long an answer is remembered, and so the longest cooldown.
const memorySpan = 30 * 24 * time.Hour

// A Record is what an agent has answered, and when. It outlives the rules and
// the configuration: there must be one for each agent.
type Record struct {
	DB    *store.DB
	Agent string

	mu sync.Mutex
	// promised holds the latest answers from the moment of the decision. They
	// reach the disk later, with their replies, and other threads must not slip
	// past the limits meanwhile.
	promised map[string]answer
}

type answer struct {
	message, thread string
	asked, said     string
	time            time.Time
}

type limits struct {
	cooldown  time.Duration
	perMinute int
}

const answeredBefore = "already answered"

func newAnswer(m Message, now time.Time) answer {
	return answer{message: messageKey(m), thread: threadKey(m.From), asked: fingerprint(m.Text), time: now}
}

// Keys leave the account out: two of an agent's bots in one group see the same message.
func threadKey(a chat.Address) string { return key(a.Channel, a.Chat, threadOf(a)) }

func messageKey(m Message) string {
	if m.ID == "" {
		return key(threadKey(m.From), m.Sender, fingerprint(m.Text))
	}
	return key(m.From.Channel, m.From.Chat, m.ID)
}

func key(parts ...string) string { return strings.Join(parts, "\x1f") }

func fingerprint(s string) string {
	sum := sha256.Sum256([]byte(text.NewPhrase(s)))
	return fmt.Sprintf("%x", sum[:12])
}

// admit returns what stands in the way of answering a message. If nothing does
// and take is set, the answer counts from now on.
func (r *Record) admit(ctx context.Context, m Message, l limits, now time.Time, take bool) (obstacle string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := newAnswer(m, now)
	earlier, err := r.related(ctx, next, m.Forward, now.Add(-max(l.cooldown, time.Minute)))
	if err != nil {
		return "", fmt.Errorf("read what the auto-responder has answered: %w", err)
	}
	if obstacle = l.obstacle(next, m.Forward, earlier); obstacle == "" && take {
		if r.promised == nil {
			r.promised = map[string]answer{}
		}
		r.promised[next.message] = next
	}
	return obstacle, nil
}

// related returns, by message, at least the answers that bear on the next one.
func (r *Record) related(ctx context.Context, next answer, forward bool, since time.Time) (map[string]answer, error) {
	maps.DeleteFunc(r.promised, func(_ string, a answer) bool { return next.time.Sub(a.time) > MaxAge })
	all := map[string]answer{}
	maps.Copy(all, r.promised)
	if !forward {
		next.asked = "" // many people write "hola", and each is a new message
	}
	return all, store.Each(ctx, r.DB, func(row store.Row) error {
		var a answer
		err := row.Scan(&a.message, &a.thread, &a.asked, &a.said, store.Millis{T: &a.time})
		all[a.message] = a
		return err
	}, `SELECT message, thread, asked, said, answered_at FROM responder_answers
		WHERE agent = ?1 AND message = ?2 OR agent = ?1 AND asked = ?3 OR agent = ?1 AND said = ?3 OR agent = ?1 AND answered_at > ?4`,
		r.Agent, next.message, next.asked, since.UnixMilli())
}

func (l limits) obstacle(next answer, forward bool, earlier map[string]answer) string {
	if _, ok := earlier[next.message]; ok {
		return answeredBefore
	}
	var lastMinute int
	var wait time.Duration
	for _, a := range earlier {
		switch {
		case forward && a.asked == next.asked:
			return "a forward of a message that was already answered"
		case forward && a.said == next.asked:
			return "a forward of its own reply"
		}
		// An answer from the future means that the clock was set back. It holds nothing up for long.
		age := next.time.Sub(a.time).Abs()
		if a.thread == next.thread {
			wait = max(wait, l.cooldown-age)
		}
		if age < time.Minute {
			lastMinute++
		}
	}
	switch {
	case wait > 0:
		return "cooling down for " + (wait + time.Second - 1).Truncate(time.Second).String()
	case lastMinute >= l.perMinute:
		return fmt.Sprintf("at the rate cap of %d replies a minute", l.perMinute)
	}
	return ""
}

// save records a decision, and for the scout that a person wrote in a listed thread.
func (r *Record) save(tx *store.Tx, m Message, d Decision, listed bool, now time.Time) error {
	if err := tx.Exec(`DELETE FROM responder_judged WHERE judged_at < ?`, now.Add(-2*MaxAge).UnixMilli()); err != nil {
		return err
	}
	if err := tx.Exec(`INSERT OR REPLACE INTO responder_judged VALUES (?, ?, ?)`, r.Agent, messageKey(m), now.UnixMilli()); err != nil {
		return err
	}
	if listed && !m.Bot {
		if err := r.heard(tx, m.From, now); err != nil {
			return err
		}
	}
	if !d.Respond {
		return nil
	}
	if err := tx.Exec(`DELETE FROM responder_answers WHERE agent = ? AND answered_at < ?`, r.Agent, now.Add(-memorySpan).UnixMilli()); err != nil {
		return err
	}
	a := newAnswer(m, now)
	return tx.Exec(`INSERT OR REPLACE INTO responder_answers VALUES (?, ?, ?, ?, ?, ?)`,
		r.Agent, a.message, a.thread, a.asked, fingerprint(d.Reply), now.UnixMilli())
}

// Judged reports whether a recent message has been before the rules.
func (r *Record) Judged(ctx context.Context, m Message) (bool, error) {
	return store.Get(ctx, r.DB, []any{new(int)}, `SELECT 1 FROM responder_judged WHERE agent = ? AND message = ?`, r.Agent, messageKey(m))
}
