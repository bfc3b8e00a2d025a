package mailbox

import (
	"slices"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// A Claim is a turn's hold on its message and its lane.
type Claim struct {
	Item

	mailbox *Mailbox
	lane    *lane
	ticket  *Ticket
	reply   chat.Reply
	err     error // nil once completed
}

// Emit reports progress to whoever waits for the message. Any goroutine may call it.
func (c *Claim) Emit(event chat.Event) { c.ticket.emit(event) }

// Join takes waiting messages into this turn, in order, for as long as accept
// agrees. They end with its reply.
func (c *Claim) Join(accept func(chat.Message) bool) []chat.Message {
	c.mailbox.mu.Lock()
	defer c.mailbox.mu.Unlock()
	var joined []chat.Message
	for _, t := range c.lane.waiting {
		if !t.pending() || t.stopped || !accept(t.Message) {
			break
		}
		c.ticket.followers = append(c.ticket.followers, t)
		joined = append(joined, t.Message)
	}
	c.lane.waiting = slices.Delete(c.lane.waiting, 0, len(joined))
	return joined
}

func (c *Claim) followers() []*Ticket {
	c.mailbox.mu.Lock()
	defer c.mailbox.mu.Unlock()
	return slices.Clone(c.ticket.followers)
}

func (c *Claim) joined() (ids []int64) {
	for _, t := range c.followers() {
		ids = append(ids, t.ID)
	}
	return ids
}

// Progress commits write together with the messages joined so far.
func (c *Claim) Progress(write func(*store.Tx) error) error {
	return c.mailbox.queue.Progress(c.ID, c.joined(), write)
}

// Drafted records the message in which the reply is being streamed, so that
// the turn goes on in the same one after a crash.
func (c *Claim) Drafted(draft string) error { return c.mailbox.queue.Drafted(c.ID, draft) }

// Complete commits write together with the outcome and the reply.
func (c *Claim) Complete(reply chat.Reply, write func(*store.Tx) error) {
	c.reply = reply
	c.err = c.persist(func() error { return c.mailbox.queue.Complete(&c.Item, c.joined(), reply, write) })
}

// persist repeats a write until it succeeds or the mailbox closes. On a full
// disk the lane must wait: going on would answer out of order, or twice.
func (c *Claim) persist(write func() error) error {
	for wait := time.Second; ; wait = min(2*wait, time.Minute) {
		err := write()
		if err == nil {
			return nil
		}
		c.mailbox.log.Error("cannot store a turn; check the disk", "error", err, "retryIn", wait.String())
		c.Emit(chat.Event{Kind: chat.WaitEvent, Text: err.Error()})
		select {
		case <-c.mailbox.ctx.Done():
			return chat.ErrShutdown
		case <-time.After(wait):
		}
	}
}
