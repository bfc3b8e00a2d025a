package model

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

const (
	// leastOutput is the shortest answer that is worth a call.
	leastOutput = 256
	warnAt      = 0.8
)

// A Budget holds calls to their caps. The most that a call can cost is set
// aside on disk before it is sent, and exchanged for its real cost afterwards;
// so neither parallel calls nor a crash can overshoot. It outlives reloads.
type Budget struct {
	Ledger
	// Tell gives the owner a notice.
	Tell func(text string)

	mu       sync.Mutex
	accounts map[scope]*account
	settled  chan struct{} // closed when a hold ends; nil while nobody waits
}

type account struct {
	spent, held Amount
	holds       int
}

// A quote is what is known of a call's cost beforehand, in tokens.
type quote struct {
	price  Price
	likely int // input, with a margin
	most   int // input, were every byte a token
	output int
}

func (q quote) cost(input, output int) Amount {
	return Amount{(float64(input)*max(q.price.Input, q.price.CacheWrite) + float64(output)*q.price.Output) / 1e6, float64(input + output)}
}

// A hold is what is set aside for one call.
type hold struct {
	ceilings []ceiling
	amount   Amount
	output   int   // the longest answer that it pays for; 0 if nothing is held
	id       int64 // on disk
}

// reserve waits while only other calls' holds are in the way.
func (b *Budget) reserve(ctx context.Context, h *hold, q quote, r Record) error {
	for {
		settled, err := b.admit(ctx, h, q)
		if err != nil {
			return err
		}
		if settled == nil {
			break
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	err := b.DB.Write(func(tx *store.Tx) (err error) {
		h.id, err = tx.Insert(`INSERT INTO holds (time, agent, purse, usd, tokens) VALUES (?, ?, ?, ?, ?)`,
			r.Time.UnixMilli(), r.Agent, r.Purse, h.amount.USD, h.amount.Tokens)
		return err
	})
	if err != nil {
		b.release(h, Amount{}, func() {})
	}
	return err
}

// admit fills in the hold, or returns what to wait for before asking again.
func (b *Budget) admit(ctx context.Context, h *hold, q quote) (<-chan struct{}, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.load(ctx, h.ceilings); err != nil {
		return nil, err
	}
	amount, output := q.cost(q.most, q.output), q.output
	for _, c := range h.ceilings {
		a := b.accounts[c.scope]
		switch left := c.limit.minus(a.spent); {
		case !q.cost(q.likely, min(leastOutput, q.output)).within(left):
			return nil, &CapError{c}
		case amount.within(left.minus(a.held)):
		case a.holds > 0:
			if b.settled == nil {
				b.settled = make(chan struct{})
			}
			return b.settled, nil
		default: // the last calls go one at a time, with answers as long as is left
			room := left.minus(q.cost(q.likely, 0))
			output = int(min(float64(output), room.Tokens))
			if q.price.Output > 0 {
				output = int(min(float64(output), math.Floor(room.USD/q.price.Output*1e6)))
			}
			amount = q.cost(q.most, output)
		}
	}
	h.amount, h.output = amount, max(output, 1)
	for _, c := range h.ceilings {
		a := b.accounts[c.scope]
		a.held, a.holds = a.held.plus(amount), a.holds+1
	}
	return nil, nil
}

// load reads the accounts that are not in memory, and forgets idle ones of
// other days and purses. It needs the lock.
func (b *Budget) load(ctx context.Context, ceilings []ceiling) error {
	if b.accounts == nil {
		b.accounts = map[scope]*account{}
	}
	maps.DeleteFunc(b.accounts, func(s scope, a *account) bool {
		return a.holds == 0 && s.day != ceilings[0].day && !slices.ContainsFunc(ceilings, func(c ceiling) bool { return c.scope == s })
	})
	for _, c := range ceilings {
		if b.accounts[c.scope] == nil {
			spent, err := b.charged(ctx, c.scope)
			if err != nil {
				return fmt.Errorf("read what has been spent: %w", err)
			}
			b.accounts[c.scope] = &account{spent: spent}
		}
	}
	return nil
}

// charged sums a scope's calls, and the holds of those that a crash cut off.
func (l Ledger) charged(ctx context.Context, s scope) (sum Amount, err error) {
	const charges = `SELECT total(usd), total(tokens) FROM (SELECT time, agent, purse, coalesce(charged_usd, cost_usd) AS usd, input + output AS tokens FROM usage
		UNION ALL SELECT time, agent, purse, usd, tokens FROM holds) WHERE `
	if err = l.DB.Flush(); err == nil && s.purse != "" {
		_, err = store.Get(ctx, l.DB, []any{&sum.USD, &sum.Tokens}, charges+inPurse, s.purse)
	} else if err == nil {
		_, err = store.Get(ctx, l.DB, []any{&sum.USD, &sum.Tokens}, charges+`time >= ?1 AND ?2 IN ('', agent)`, s.day, s.agent)
	}
	return sum, err
}

// release ends a hold, and returns the daily caps that are nearly spent. record
// runs under the lock, so that no account is read with half of the change.
func (b *Budget) release(h *hold, cost Amount, record func()) (near []ceiling) {
	b.mu.Lock()
	defer b.mu.Unlock()
	record()
	for _, c := range h.ceilings {
		a := b.accounts[c.scope]
		if a == nil {
			continue
		}
		a.spent = a.spent.plus(cost)
		if h.output > 0 {
			a.held, a.holds = a.held.minus(h.amount), a.holds-1
		}
		if h.output > 0 && c.purse == "" && (a.spent.USD > 0 && a.spent.USD >= warnAt*c.limit.USD || a.spent.Tokens >= warnAt*c.limit.Tokens) {
			near = append(near, c)
		}
	}
	if b.settled != nil {
		close(b.settled)
		b.settled = nil
	}
	return near
}

// settle records a call in place of its hold.
func (b *Budget) settle(h *hold, r Record) []ceiling {
	return b.release(h, Amount{r.Charged, float64(r.Usage.Input + r.Usage.Output)}, func() {
		b.DB.Later(func(tx *store.Tx) error {
			if err := r.insert(tx); err != nil || h.id == 0 {
				return err
			}
			return tx.Exec(`DELETE FROM holds WHERE id = ?`, h.id)
		})
	})
}

// first reports whether this is the first notice of a kind about a cap today.
func (b *Budget) first(kind string, c ceiling) (first bool) {
	key := fmt.Sprint(kind, " ", c.day, " ", c)
	if told, err := store.Get(context.Background(), b.DB, []any{&key}, `SELECT key FROM budget_notices WHERE key = ?`, key); told || err != nil {
		return false
	}
	err := b.DB.Write(func(tx *store.Tx) error {
		id, err := tx.Insert(`INSERT INTO budget_notices (key, day) VALUES (?, ?) ON CONFLICT DO NOTHING`, key, c.day)
		first = id != 0
		return cmp.Or(err, tx.Exec(`DELETE FROM budget_notices WHERE day < ?`, c.day))
	})
	return first && err == nil
}

// A Standing is a daily cap, and how much counts against it.
type Standing struct {
	Agent string `json:"agent,omitempty"` // empty: overall
	Cap
	Spent Amount `json:"spent"`
}

func (s Standing) String() string {
	var parts []string
	if s.DailyUSD != nil {
		parts = append(parts, fmt.Sprintf("$%.4f / $%g", s.Spent.USD, *s.DailyUSD))
	}
	if s.DailyTokens != nil {
		parts = append(parts, fmt.Sprintf("%.0f / %d tokens", s.Spent.Tokens, *s.DailyTokens))
	}
	return strings.Join(parts, ", ")
}

// Standings returns the caps that are set.
func (b *Budget) Standings(ctx context.Context, l Limits) ([]Standing, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	all := []Standing{}
	for _, agent := range append([]string{""}, slices.Sorted(maps.Keys(l.Agents))...) {
		s := Standing{Agent: agent, Cap: l.Agents[agent]}
		if agent == "" {
			s.Cap = l.Cap
		}
		if s.Cap == (Cap{}) {
			continue
		}
		ceilings := l.ceilings(ctx, agent)
		if err := b.load(ctx, ceilings); err != nil {
			return nil, err
		}
		s.Spent = b.accounts[scope{day: ceilings[0].day, agent: agent}].spent
		all = append(all, s)
	}
	return all, nil
}

// Spend runs work that is not a chat, such as embedding, as a call of about so
// many tokens. On a local server it is free, and is not counted.
func (p *Pool) Spend(ctx context.Context, name string, tag Tag, tokens int, work func() error) error {
	s, id, err := p.lookUp(name)
	if err != nil {
		return err
	}
	info := configured(s, id, Params{})
	if info.Local && info.Price == nil {
		return work()
	}
	r := Record{Tag: tag, Time: time.Now(), Model: info}
	h, err := p.hold(ctx, &r, func() quote { return quote{likely: tokens, most: 4 * tokens, output: 1} }, false)
	if err != nil {
		return err
	}
	if err = work(); err == nil {
		r.Usage = chat.Usage{Input: tokens, Estimated: true}
	} else {
		r.Error = string(Unavailable)
	}
	p.account(h, r)
	return err
}
