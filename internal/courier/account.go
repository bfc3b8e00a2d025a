package courier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

// After a failure, the wait grows between these.
const minBackoff, maxBackoff = 250 * time.Millisecond, 30 * time.Second

func backoff(failures int) time.Duration { return min(minBackoff<<min(failures-1, 16), maxBackoff) }

// An account is one Spec's channel, and the Sink of its Run.
type account struct {
	courier *Courier
	address chat.Address
	spec    atomic.Pointer[Spec]
	pace    pacer

	opening sync.Mutex
	opened  channel.Channel

	menuLock sync.Mutex
	menu     []channel.Command // as last shown

	// Guarded by the courier's lock.
	health      Health
	stop        context.CancelFunc // nil unless it has been run
	stopped     chan struct{}      // closed once this Run, or the one that it follows, has ended
	upSince     time.Time
	menuChecked time.Time
}

// Health is how an account is doing.
type Health struct {
	Channel string        `json:"channel"`
	Account string        `json:"account"`
	State   channel.State `json:"state"`
	Detail  string        `json:"detail,omitempty"`
	// Progress is when the service last gave a sign of life.
	Progress time.Time `json:"lastProgress,omitzero"`
}

// notRunning is the state of an account that only a gateway would run.
const notRunning channel.State = "not running"

func accountOf(a chat.Address) chat.Address {
	return chat.Address{Channel: a.Channel, Account: a.Account}
}

// Configure makes specs the accounts. One whose identity is unchanged goes on
// undisturbed. It does not wait, so a Receiver may cause it.
func (c *Courier) Configure(specs []Spec) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.accounts
	c.accounts = map[chat.Address]*account{}
	for _, spec := range specs {
		a := old[spec.Address]
		if a == nil || a.spec.Load().Identity != spec.Identity {
			a = &account{courier: c, address: spec.Address, health: Health{Channel: spec.Address.Channel, Account: spec.Address.Account, State: notRunning}}
		}
		a.spec.Store(&spec)
		c.accounts[spec.Address] = a
	}
	for address, a := range old {
		if next := c.accounts[address]; next == nil {
			c.retire(a)
		} else if next != a {
			next.stopped = c.retire(a)
		}
	}
	c.resume()
}

// retire stops an account, and closes what it returns once that is done.
func (c *Courier) retire(a *account) chan struct{} {
	if a.stop != nil {
		a.stop()
	}
	stopped, closed := a.stopped, make(chan struct{})
	c.runners.Go(func() {
		defer close(closed)
		if stopped != nil {
			<-stopped
		}
		a.opening.Lock()
		defer a.opening.Unlock()
		if closer, ok := a.opened.(io.Closer); ok {
			_ = closer.Close()
		}
	})
	return closed
}

// Restart runs an account again, as after it was linked.
func (c *Courier) Restart(name, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.accounts[chat.Address{Channel: name, Account: id}]; a != nil && a.stop != nil {
		a.stop()
		a.stop = nil
		c.run(a)
	}
}

// run starts an account, unless it has been, once its last run has ended.
func (c *Courier) run(a *account) {
	if a.stop != nil || c.closing || a.spec.Load().SendOnly {
		return
	}
	ctx, stop := context.WithCancel(c.ctx)
	previous, stopped := a.stopped, make(chan struct{})
	a.stop, a.stopped = stop, stopped
	a.health.State, a.health.Detail = channel.Starting, ""
	c.runners.Go(func() {
		defer close(stopped)
		if previous != nil {
			<-previous
		}
		a.supervise(ctx)
	})
}

func (a *account) supervise(ctx context.Context) {
	for failures := 1; ctx.Err() == nil; failures++ {
		ch, err := a.channel()
		if err == nil {
			err = cmp.Or(ch.Run(ctx, a), errors.New("the connection ended"))
		}
		if ctx.Err() != nil || errors.Is(err, chat.ErrShutdown) {
			return
		}
		if channel.IsPermanent(err) {
			a.Report(channel.Down, err.Error())
			return
		}
		if a.upFor() > maxBackoff { // two pollers of one bot each get through now and then
			failures = 1
		}
		a.Report(channel.Degraded, err.Error())
		select {
		case <-ctx.Done():
		case <-time.After(max(backoff(failures), channel.RetryAfter(err))):
		}
	}
}

func (a *account) upFor() time.Duration {
	a.courier.mu.Lock()
	defer a.courier.mu.Unlock()
	if a.health.State != channel.Up {
		return 0
	}
	return time.Since(a.upSince)
}

// channel opens the account's channel when it is first needed.
func (a *account) channel() (channel.Channel, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.opened == nil {
		ch, err := a.spec.Load().Open()
		if err != nil {
			return nil, err
		}
		a.opened = ch
	}
	return a.opened, nil
}

// Receive implements channel.Sink.
func (a *account) Receive(batch ...channel.Incoming) error {
	if len(batch) == 0 {
		return nil
	}
	return a.courier.receive(a.address, batch)
}

// Report implements channel.Sink.
func (a *account) Report(state channel.State, detail string) {
	c := a.courier
	c.mu.Lock()
	defer c.mu.Unlock()
	was := a.health
	a.health.State, a.health.Detail = state, detail
	if state == channel.Up {
		a.health.Progress = time.Now()
	}
	switch {
	case state == channel.Up && was.State != state:
		a.upSince = time.Now()
		c.log.Info("channel up", "account", a.address.String(), "detail", detail)
	case state != channel.Up && (was.State != state || was.Detail != detail):
		c.log.Warn("channel "+string(state), "account", a.address.String(), "detail", detail)
	}
	if was.State != state {
		c.wake()
	}
}

// Health returns how each account is doing.
func (c *Courier) Health() []Health {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := []Health{}
	for _, a := range c.accounts {
		if !a.spec.Load().SendOnly {
			all = append(all, a.health)
		}
	}
	slices.SortFunc(all, func(a, b Health) int {
		return cmp.Or(cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.Account, b.Account))
	})
	return all
}

// Channel returns the channel of an account.
func (c *Courier) Channel(name, id string) (channel.Channel, error) {
	_, ch, err := c.open(chat.Address{Channel: name, Account: id})
	return ch, err
}

func (c *Courier) open(at chat.Address) (*account, channel.Channel, error) {
	c.mu.Lock()
	a := c.accounts[accountOf(at)]
	c.mu.Unlock()
	if a == nil {
		return nil, nil, fmt.Errorf("%s is not set up, or is disabled: see channels.%s in the configuration", accountOf(at), at.Channel)
	}
	ch, err := a.channel()
	return a, ch, err
}
