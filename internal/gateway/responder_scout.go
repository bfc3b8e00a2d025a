package gateway

import (
	"context"
	"errors"
	"slices"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/mailbox"
	"pinza/internal/store"
)

// scoutRetry is the wait after the scout could not read or write.
const scoutRetry = time.Minute

func (r *responding) wakeScout() {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// noticeRules reads the rule files that have changed, so that a fault is logged
// and a scout starts even while no message comes.
func (g *Gateway) noticeRules() {
	for _, a := range g.live.Load().Agents {
		if g.responder(a, nil).File.Refresh() {
			g.responding.wakeScout()
		}
	}
}

// scout posts openers until ctx ends. It sleeps until one is due, a person
// writes, or the rules or the configuration change.
func (g *Gateway) scout(ctx context.Context) {
	wake := make(chan struct{}, 1)
	g.responding.mu.Lock()
	g.responding.wake = wake
	g.responding.mu.Unlock()
	for {
		var due <-chan time.Time
		if next := g.postOpeners(ctx); !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return
		case <-wake:
		case <-due:
		}
	}
}

func (g *Gateway) postOpeners(ctx context.Context) (first time.Time) {
	live := g.live.Load()
	for _, a := range live.Agents {
		r := g.responder(a, nil)
		if !r.Scouting() {
			continue
		}
		flushed := g.db.Flush() // waits for the commit in which the scout was woken
		next, err := r.Scout(ctx, agentGroups{g, live, a.ID})
		if err = errors.Join(flushed, err); err != nil && ctx.Err() == nil {
			g.log.Warn("the topic scout failed", "agent", a.ID, "error", err)
			next = time.Now().Add(scoutRetry)
		}
		if first.IsZero() || !next.IsZero() && next.Before(first) {
			first = next
		}
	}
	return first
}

// agentGroups implements responder.Groups.
type agentGroups struct {
	g     *Gateway
	live  *assembly
	agent string
}

func (s agentGroups) Reach(place chat.Address) (chat.Address, bool) {
	to, _, err := s.live.admit(place, channel.Sender{Self: true}, s.agent) // an owner is admitted wherever the group is
	return to, err == nil
}

func (s agentGroups) Listed() (ids []string) {
	for _, account := range s.live.Access.Accounts {
		for id := range account.Groups {
			if account.Address.Channel == "telegram" && id != "*" && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (s agentGroups) Post(to chat.Address, text string, also func(*store.Tx) error) error {
	return s.g.courier.Post(context.Background(), mailbox.Letter{To: to, Text: text, Plain: true}, also)
}
