package mailbox

import (
	"context"
	"sync"

	"pinza/internal/chat"
)

// A Ticket follows one message from its arrival to its reply.
type Ticket struct {
	Item // ID is set once Put returns

	stored chan struct{} // closed once Put has succeeded or failed
	done   chan struct{}
	reply  chat.Reply
	err    error

	// Guarded by the mailbox's lock.
	resumed   bool
	stopped   bool
	followers []*Ticket // the messages that its turn took in

	// Events are kept until the ticket ends, so a slow watcher neither misses
	// one nor slows the turn.
	mu     sync.Mutex
	events []chat.Event
	grown  chan struct{}
}

func newTicket(item Item) *Ticket {
	return &Ticket{Item: item, stopped: item.Stopped, stored: make(chan struct{}), done: make(chan struct{})}
}

// Wait returns the reply, once it is stored. Meanwhile it gives watch, unless
// that is nil, the turn's progress. The turn goes on even if ctx ends.
func (t *Ticket) Wait(ctx context.Context, watch func(chat.Event)) (chat.Reply, error) {
	for seen, ended := 0, false; ; {
		var grown <-chan struct{}
		if watch != nil {
			var events []chat.Event
			events, grown = t.eventsFrom(seen)
			for _, event := range events {
				watch(event)
			}
			seen += len(events)
		}
		if ended {
			return t.reply, t.err
		}
		select {
		case <-grown:
		case <-t.done:
			ended = true
		case <-ctx.Done():
			return chat.Reply{}, context.Cause(ctx)
		}
	}
}

func (t *Ticket) eventsFrom(i int) ([]chat.Event, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.grown == nil {
		t.grown = make(chan struct{})
	}
	return t.events[i:], t.grown
}

func (t *Ticket) emit(event chat.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events = append(t.events, event)
	if t.grown != nil {
		close(t.grown)
		t.grown = nil
	}
}

func (t *Ticket) ended() bool { return closed(t.done) }

// pending reports whether the message is on disk and has not ended.
func (t *Ticket) pending() bool { return closed(t.stored) && !t.ended() }

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
