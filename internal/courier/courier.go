// Package courier keeps the channels' accounts running, and empties the outbox
// into them: each chat in order, chats in parallel, within the rate limits.
package courier

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/mailbox"
	"pinza/internal/store"
)

// A Courier has a goroutine for each running account, and one for each chat
// while that has letters to send.
type Courier struct {
	// Settled, unless nil, is told the key of each letter that has been sent or
	// given up on. Set it before anything is sent.
	Settled func(key string)

	outbox  mailbox.Outbox
	receive Receiver
	log     *slog.Logger

	ctx     context.Context // of accounts, and of sends under way
	cancel  context.CancelFunc
	senders sync.WaitGroup
	runners sync.WaitGroup

	mu       sync.Mutex
	accounts map[chat.Address]*account
	lines    map[chat.Address]*line // by chat, whatever the thread
	changed  chan struct{}          // closed when waiting for an account may be over
	started  bool
	closing  bool
}

// A Receiver stores what came to an account, whose address has no chat.
type Receiver func(account chat.Address, batch []channel.Incoming) error

// Open loads the letters that an earlier run left. They wait for Start, or for
// the next one to their chat.
func Open(ctx context.Context, db *store.DB, receive Receiver, log *slog.Logger) (*Courier, error) {
	c := &Courier{outbox: mailbox.Outbox{DB: db}, receive: receive, log: log,
		accounts: map[chat.Address]*account{}, lines: map[chat.Address]*line{}, changed: make(chan struct{})}
	letters, err := c.outbox.Unsent(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the outbox: %w", err)
	}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, letter := range letters {
		l := c.line(letter.To)
		l.parcels = append(l.parcels, newParcel(letter))
	}
	return c, nil
}

// Start runs every account, now and as they are configured, and sends what waits.
func (c *Courier) Start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.started = true
	c.resume()
}

// resume starts what can be, and wakes what waits.
func (c *Courier) resume() {
	if c.started {
		for _, a := range c.accounts {
			c.run(a)
		}
		for _, l := range c.lines {
			c.work(l)
		}
	}
	c.wake()
}

func (c *Courier) wake() {
	close(c.changed)
	c.changed = make(chan struct{})
}

// Send takes on a letter that is in the outbox already.
func (c *Courier) Send(letter mailbox.Letter) {
	if letter.To.Remote() {
		c.queue(newParcel(letter))
	}
}

// Post puts a letter in the outbox, in one commit with also unless that is
// nil. Once it returns, the letter will be sent.
func (c *Courier) Post(_ context.Context, letter mailbox.Letter, also func(*store.Tx) error) error {
	_, _, err := c.post(letter, also)
	return err
}

func (c *Courier) post(letter mailbox.Letter, also func(*store.Tx) error) (*parcel, mailbox.Delivery, error) {
	d, fresh, err := c.outbox.Put(&letter, also)
	if err != nil || !fresh || !letter.To.Remote() {
		return c.find(letter.To, d.ID), d, err
	}
	p := newParcel(letter)
	c.queue(p)
	return p, d, nil
}

// patience is the longest that Deliver waits behind other letters.
const patience = time.Minute

// Deliver is Post that waits for the result. If the channel is in trouble it
// returns early, and the letter stays pending.
func (c *Courier) Deliver(ctx context.Context, letter mailbox.Letter, also func(*store.Tx) error) (mailbox.Delivery, error) {
	p, d, err := c.post(letter, also)
	if err != nil || p == nil {
		return d, err
	}
	select {
	case <-p.told:
		return p.result, nil
	case <-ctx.Done():
		return d, context.Cause(ctx)
	case <-time.After(patience):
		d.Reason = "it waits for the channel"
		return d, nil
	}
}

// Close lets the chats that are getting through go on until ctx ends, and then
// stops every account. What is left is sent after the next start.
func (c *Courier) Close(ctx context.Context) {
	c.mu.Lock()
	c.closing = true
	c.wake()
	c.mu.Unlock()
	// A send that is cut off may have arrived, and would be repeated.
	const lastSends = time.Second
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastSends, c.cancel) })()
	c.senders.Wait()
	c.cancel()
	c.Configure(nil)
	c.runners.Wait()
}
