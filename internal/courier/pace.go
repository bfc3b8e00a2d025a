package courier

import (
	"maps"
	"sync"
	"time"
)

// A rate is so many sends in any period of a length. No sends is no limit.
type rate struct {
	sends  int
	period time.Duration
}

// chatBurst is over how many seconds a chat's rate is judged, so that a reply
// in a few parts does not dribble.
const chatBurst = 3

func (r RateLimit) rates(group bool) (chat []rate, overall rate) {
	or := func(set *int, otherwise int) int {
		if set == nil {
			return otherwise
		}
		return *set
	}
	chat = []rate{{or(r.PerChat, 1) * chatBurst, chatBurst * time.Second}}
	if group {
		chat = append(chat, rate{or(r.PerGroup, 20), time.Minute})
	}
	return chat, rate{or(r.Overall, 30), time.Second}
}

// A history is the times of recent sends, the oldest first.
type history []time.Time

func (h history) wait(now time.Time, r rate) time.Duration {
	if r.sends == 0 || len(h) < r.sends {
		return 0
	}
	return h[len(h)-r.sends].Add(r.period).Sub(now)
}

func (h history) add(now time.Time, rates ...rate) history {
	keep := 0
	for _, r := range rates {
		keep = max(keep, r.sends)
	}
	if keep == 0 {
		return nil
	}
	return append(h[max(len(h)+1-keep, 0):], now)
}

// A pacer keeps one account within its limits. The zero value has sent nothing.
type pacer struct {
	mu    sync.Mutex
	all   history
	chats map[string]chatPace
	swept time.Time
}

type chatPace struct {
	history
	held time.Time // until when the service asked us to wait
}

// take counts a send if it may go now, and otherwise returns how long until it
// may. One that can be done without gets only half of each limit.
func (p *pacer) take(now time.Time, limit RateLimit, chat string, group, optional bool) (wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	share := func(r rate) rate {
		if optional {
			r.sends = (r.sends + 1) / 2
		}
		return r
	}
	rates, overall := limit.rates(group)
	c := p.chats[chat]
	wait = max(p.all.wait(now, share(overall)), c.held.Sub(now))
	for _, r := range rates {
		wait = max(wait, c.wait(now, share(r)))
	}
	if wait > 0 {
		return wait
	}
	p.all = p.all.add(now, overall)
	if c.history = c.add(now, rates...); c.history != nil {
		p.set(now, chat, c)
	}
	return 0
}

// hold keeps a chat waiting for as long as the service asked.
func (p *pacer) hold(now time.Time, chat string, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.set(now, chat, chatPace{p.chats[chat].history, now.Add(wait)})
}

func (p *pacer) set(now time.Time, chat string, c chatPace) {
	if p.chats == nil {
		p.chats = map[string]chatPace{}
	}
	if now.Sub(p.swept) > time.Minute {
		p.swept = now
		maps.DeleteFunc(p.chats, func(_ string, c chatPace) bool {
			return now.After(c.held) && c.wait(now, rate{1, time.Minute}) <= 0
		})
	}
	p.chats[chat] = c
}
