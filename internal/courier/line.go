package courier

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/mailbox"
)

// maxFailures gives up on a letter that fails this often while its channel is
// up, which takes most of an hour. While the channel is down it waits for ever.
const maxFailures = 100

// A line is the letters that wait for one chat. The courier's lock guards it.
type line struct {
	chat    chat.Address
	parcels []*parcel
	working bool
}

// A parcel is a letter on its way.
type parcel struct {
	mailbox.Letter
	once   sync.Once
	told   chan struct{} // closed once there is a result
	result mailbox.Delivery
}

func newParcel(letter mailbox.Letter) *parcel {
	return &parcel{Letter: letter, told: make(chan struct{})}
}

func (p *parcel) tell(state, reason string) {
	p.once.Do(func() {
		p.result = mailbox.Delivery{ID: p.ID, State: state, Reason: reason}
		close(p.told)
	})
}

func chatOf(a chat.Address) chat.Address {
	a.Thread = ""
	return a
}

func (c *Courier) line(to chat.Address) *line {
	to = chatOf(to)
	if c.lines[to] == nil {
		c.lines[to] = &line{chat: to}
	}
	return c.lines[to]
}

func (c *Courier) queue(p *parcel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.line(p.To)
	l.parcels = append(l.parcels, p)
	c.work(l)
	if !l.working {
		p.tell(mailbox.Pending, "its account is not running")
	}
}

func (c *Courier) find(to chat.Address, id int64) *parcel {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lines[chatOf(to)]
	if l == nil {
		return nil
	}
	if i := slices.IndexFunc(l.parcels, func(p *parcel) bool { return p.ID == id }); i >= 0 {
		c.work(l)
		return l.parcels[i]
	}
	return nil
}

func (c *Courier) work(l *line) {
	if l.working || c.closing || c.accounts[accountOf(l.chat)] == nil {
		return
	}
	l.working = true
	c.senders.Go(func() {
		for p := c.next(l, false); p != nil; p = c.next(l, true) {
			if !c.deliver(p) {
				c.stall(l, "Pinza is stopping")
				return
			}
		}
	})
}

// next returns the line's first parcel, having dropped the one before if that is done.
func (c *Courier) next(l *line, done bool) *parcel {
	c.mu.Lock()
	defer c.mu.Unlock()
	if done {
		l.parcels = slices.Delete(l.parcels, 0, 1)
	}
	if len(l.parcels) == 0 {
		delete(c.lines, l.chat)
		return nil
	}
	return l.parcels[0]
}

// stall tells whoever waits on a line that it may be long.
func (c *Courier) stall(l *line, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range l.parcels {
		p.tell(mailbox.Pending, reason)
	}
}

// deliver sends what remains of a letter. It reports false if the courier
// closed before the letter had an outcome.
func (c *Courier) deliver(p *parcel) bool {
	var parts []channel.Outgoing
	var lastReason string
	for failures, failuresWhileUp := 0, 0; ; {
		c.mu.Lock()
		changed, l := c.changed, c.lines[chatOf(p.To)]
		c.mu.Unlock()

		wait, err := c.attempt(p, &parts)
		if err != nil && c.ctx.Err() != nil {
			return false
		}
		switch {
		case err == nil && wait == 0 && p.Sent >= len(parts):
			return c.record(p, mailbox.Sent, "")
		case err == nil && wait == 0:
			failures, failuresWhileUp = 0, 0
			if !c.record(p, mailbox.Pending, "") {
				return false
			}
			continue
		case channel.IsPermanent(err), err != nil && failuresWhileUp == maxFailures:
			c.log.Error("a message could not be delivered", "to", p.To.String(), "error", err)
			return c.record(p, mailbox.Failed, partReason(p, len(parts), err))
		case err != nil:
			if reason := partReason(p, len(parts), err); reason != lastReason {
				c.log.Warn("a message waits to be delivered", "to", p.To.String(), "error", err)
				lastReason = reason
				c.record(p, mailbox.Pending, reason)
			}
			if wait == 0 {
				failures++
				wait = backoff(failures)
				c.stall(l, lastReason)
			}
			if c.isUp(p.To) {
				failuresWhileUp++
			}
		}
		if !c.pause(wait, changed) {
			return false
		}
	}
}

func partReason(p *parcel, parts int, err error) string {
	if parts <= 1 {
		return fmt.Sprint(err)
	}
	return fmt.Sprintf("part %d of %d: %v", p.Sent+1, parts, err)
}

func (c *Courier) isUp(to chat.Address) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.accounts[accountOf(to)]
	return a != nil && (a.health.State == channel.Up || a.spec.Load().SendOnly)
}

// pause waits, or less if an account changes. It reports false on closing.
func (c *Courier) pause(wait time.Duration, changed <-chan struct{}) bool {
	c.mu.Lock()
	closing := c.closing
	c.mu.Unlock()
	if !closing {
		select {
		case <-changed:
		case <-time.After(wait):
		}
	}
	return !closing
}

// record commits a letter's progress. The next part waits for that, even on a
// full disk, so that a crash repeats one part at most.
func (c *Courier) record(p *parcel, state, reason string) bool {
	for failures := 1; ; failures++ {
		err := c.outbox.Record(mailbox.Delivery{ID: p.ID, State: state, Reason: reason}, p.Sent)
		if err == nil {
			break
		}
		c.log.Error("cannot record a delivery; check the disk", "error", err)
		if !c.pause(backoff(failures), c.ctx.Done()) {
			return false
		}
	}
	if state != mailbox.Pending {
		if c.Settled != nil && p.Key != "" {
			c.Settled(p.Key)
		}
		p.tell(state, reason)
	}
	return true
}
