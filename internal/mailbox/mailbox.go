// Package mailbox makes sure that nothing accepted is lost. A message is in
// the inbox before Put returns, and stays pending there until its reply is in
// the outbox. Messages of one lane run in order, and lanes run in parallel.
package mailbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"pinza/internal/chat"
	"pinza/internal/lang"
)

// MaxWaiting is how many messages may wait in one lane.
const MaxWaiting = 1000

var (
	// ErrStopped is the cause with which Stop cancels a turn.
	ErrStopped = errors.New("stopped")
	// ErrFull refuses a message whose lane holds MaxWaiting.
	ErrFull = lang.Phrase{
		EN: "%d messages are already waiting in this chat. Send this one again later.",
		ES: "Ya hay %d mensajes esperando en este chat. Vuelve a enviar este más tarde.",
		ZH: "此会话已有 %d 条消息在等待，请稍后重发。",
	}.Err(MaxWaiting)
)

// A Handler runs a turn and completes its claim, unless ctx ends with chat.ErrShutdown.
type Handler func(ctx context.Context, claim *Claim)

// A Mailbox runs the messages of a Queue. A lane has a goroutine only while it
// has work.
type Mailbox struct {
	queue  Queue
	handle Handler
	log    *slog.Logger

	ctx     context.Context
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	lanes   map[string]*lane
	open    map[string]*Ticket // by origin, until it ends
	closing bool
}

type lane struct {
	waiting []*Ticket
	started bool
	running *Ticket
	cancel  context.CancelCauseFunc // of the running turn
}

// Open loads what an earlier run left pending. Those messages wait for Resume,
// or for the next one in their lane.
func Open(ctx context.Context, queue Queue, handle Handler, log *slog.Logger) (*Mailbox, error) {
	pending, err := queue.Pending(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	m := &Mailbox{queue: queue, handle: handle, log: log, lanes: map[string]*lane{}, open: map[string]*Ticket{}}
	m.ctx, m.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	byID := map[int64]*Ticket{}
	for _, item := range pending {
		t := newTicket(item)
		close(t.stored)
		byID[item.ID], m.open[origin(item.Message)] = t, t
		if head := byID[item.Joined]; head != nil {
			head.followers = append(head.followers, t)
			continue
		}
		l := m.lane(item.Lane)
		t.resumed = len(l.waiting) == 0 // only the first can have been running
		l.waiting = append(l.waiting, t)
	}
	return m, nil
}

// Resume starts every lane that has pending messages.
func (m *Mailbox) Resume() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name := range m.lanes {
		m.start(name)
	}
}

// Put stores items in one commit and queues each in its lane. A message that
// came before gets the ticket, or the reply, that it had then.
func (m *Mailbox) Put(items ...Item) ([]*Ticket, error) {
	tickets, fresh, err := m.reserve(items)
	if err != nil {
		return nil, err
	}
	if len(fresh) > 0 {
		toStore := make([]*Item, len(fresh))
		for i, t := range fresh {
			toStore[i] = &t.Item
		}
		err = m.queue.Put(toStore)
	}
	for _, t := range fresh {
		if err != nil {
			m.end(t, chat.Reply{}, err)
		} else if t.Reply != nil {
			m.end(t, *t.Reply, nil)
		}
		close(t.stored)
	}
	for _, t := range tickets {
		<-t.stored
		if t.ended() && t.err != nil {
			return nil, t.err
		}
	}
	return tickets, nil
}

// reserve gives items their places before they are stored, so that the order
// of a lane is the order of arrival.
func (m *Mailbox) reserve(items []Item) (tickets, fresh []*Ticket, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closing {
		return nil, nil, chat.ErrShutdown
	}
	for _, item := range items {
		if item.Reply == nil && m.full(item.Lane) {
			return nil, nil, ErrFull
		}
	}
	for _, item := range items {
		t := m.open[origin(item.Message)]
		if t == nil {
			item.Attempts = 1
			t = newTicket(item)
			m.open[origin(item.Message)] = t
			if item.Reply == nil {
				l := m.lane(item.Lane)
				l.waiting = append(l.waiting, t)
			}
			fresh = append(fresh, t)
		}
		m.start(t.Lane)
		tickets = append(tickets, t)
	}
	return tickets, fresh, nil
}

// Full reports whether a lane would refuse another message.
func (m *Mailbox) Full(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.full(name)
}

func (m *Mailbox) full(name string) bool {
	l := m.lanes[name]
	return l != nil && len(l.waiting) >= MaxWaiting
}

func (m *Mailbox) lane(name string) *lane {
	if m.lanes[name] == nil {
		m.lanes[name] = &lane{}
	}
	return m.lanes[name]
}

func (m *Mailbox) start(name string) {
	if l := m.lanes[name]; l != nil && !l.started && !m.closing {
		l.started = true
		m.workers.Go(func() {
			for m.runNext(name, l) {
			}
		})
	}
}

// runNext runs the lane's next message, and reports whether there was one.
func (m *Mailbox) runNext(name string, l *lane) bool {
	ctx, cancel := context.WithCancelCause(m.ctx)
	defer cancel(nil)

	m.mu.Lock()
	if len(l.waiting) == 0 {
		delete(m.lanes, name)
		m.mu.Unlock()
		return false
	}
	t := l.waiting[0]
	l.waiting = slices.Delete(l.waiting, 0, 1)
	l.running, l.cancel = t, cancel
	if t.stopped {
		cancel(ErrStopped)
	}
	m.mu.Unlock()

	<-t.stored
	if t.ended() {
		return true
	}
	claim := &Claim{mailbox: m, lane: l, ticket: t, err: chat.ErrShutdown}
	if m.ctx.Err() == nil {
		if t.resumed && claim.persist(func() error { return m.queue.Retry(t.ID) }) == nil {
			t.Attempts++
		}
		claim.Item = t.Item
		m.handle(ctx, claim)
	}
	m.mu.Lock()
	l.running = nil
	m.mu.Unlock()
	for _, t := range append(claim.followers(), t) {
		m.end(t, claim.reply, claim.err)
	}
	return true
}

func (m *Mailbox) end(t *Ticket, reply chat.Reply, err error) {
	m.mu.Lock()
	delete(m.open, origin(t.Message))
	m.mu.Unlock()
	t.reply, t.err = reply, err
	close(t.done)
}

// Stop cancels the messages of a lane that match, running or waiting, and
// returns how many. Each still gets its outcome, and no restart revives it.
func (m *Mailbox) Stop(name string, match func(*Item) bool) int {
	stopped := m.mark(name, match)
	if len(stopped) > 0 {
		if err := m.queue.Stop(stopped); err != nil {
			m.log.Error("cannot store a stop, so a restart would undo it; check the disk", "error", err)
		}
	}
	return len(stopped)
}

func (m *Mailbox) mark(name string, match func(*Item) bool) (stopped []int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.lanes[name]
	if l == nil {
		return nil
	}
	if t := l.running; t != nil && t.pending() && match(&t.Item) {
		l.cancel(ErrStopped)
		stopped = append(stopped, t.ID)
		for _, follower := range t.followers {
			stopped = append(stopped, follower.ID)
		}
	}
	for _, t := range l.waiting {
		if t.pending() && match(&t.Item) {
			t.stopped = true
			stopped = append(stopped, t.ID)
		}
	}
	m.start(name)
	return stopped
}

// Load returns how many messages have not ended: in one lane, or in all if name is empty.
func (m *Mailbox) Load(name string) (n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.open {
		if name == "" || t.Lane == name {
			n++
		}
	}
	return n
}

// Close refuses new messages and lets started lanes finish until ctx ends. It
// then cancels their turns, which stay pending.
func (m *Mailbox) Close(ctx context.Context) {
	m.mu.Lock()
	m.closing = true
	m.mu.Unlock()
	defer m.cancel(chat.ErrShutdown)
	defer context.AfterFunc(ctx, func() { m.cancel(chat.ErrShutdown) })()
	m.workers.Wait()
}
