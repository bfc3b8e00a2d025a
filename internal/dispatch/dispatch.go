// Package dispatch is the path of a message: admit it, store it, and have a
// command or an agent answer it.
package dispatch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pinza/internal/access"
	"pinza/internal/agent"
	"pinza/internal/approval"
	"pinza/internal/chat"
	"pinza/internal/courier"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
	"pinza/internal/media"
	"pinza/internal/session"
	"pinza/internal/store"
)

// Limits on one message, in bytes.
const (
	MaxTextBytes = 1 << 20
	maxNameBytes = 256 // of its ID and of its session's name
)

// QueueConfig is the `messages.queue` block.
type QueueConfig struct {
	// Mode is what a message does when its session is busy. Empty is steer.
	Mode string `key:"mode" enum:"steer,followup,collect,interrupt"`
}

// A Setup is what one version of the configuration makes of messages. A turn
// keeps the one that it started with.
type Setup struct {
	Agents    map[string]*agent.Agent
	Default   string    // empty: a message must name its agent
	Language  lang.Code // empty: each person's own
	Queue     QueueConfig
	Access    access.Rules
	Responder Responder // nil: there are no rules

	Councils     Councils
	Crew         Crew
	CodingAgents func() []string
	// Specialist returns an agent as it works on another's task.
	Specialist func(*agent.Agent, *chat.Spawn) (*agent.Agent, error)
}

// Errors that refuse a message before it is stored.
var (
	ErrNoAgent = errors.New("unknown agent")
	ErrInvalid = errors.New("invalid message")
)

// IDs returns the agents' ids in order.
func (s *Setup) IDs() []string { return slices.Sorted(maps.Keys(s.Agents)) }

// Agent returns the agent with that id, or the default one if it is empty.
func (s *Setup) Agent(id string) (*agent.Agent, error) {
	if a := s.Agents[strings.ToLower(cmp.Or(id, s.Default))]; a != nil {
		return a, nil
	}
	if id == "" {
		return nil, fmt.Errorf("%w: name one of %s, or set agents.defaults.systemAgent.agentId", ErrNoAgent, strings.Join(s.IDs(), ", "))
	}
	return nil, fmt.Errorf("%w %q: the agents are %s", ErrNoAgent, id, strings.Join(s.IDs(), ", "))
}

// Parts are what a dispatcher works with.
type Parts struct {
	DB      *store.DB
	Setup   func() *Setup // the current one
	Courier *courier.Courier
	Media   media.Folder
	Socket  func() string       // where scripts reach this process
	Owner   func() chat.Address // where the owner is best reached
	Log     *slog.Logger
}

// A Dispatcher takes messages from every source.
type Dispatcher struct {
	Pairings access.Pairings
	Desk     approval.Desk

	owner   func() chat.Address
	db      *store.DB
	setup   func() *Setup
	courier *courier.Courier
	media   media.Folder
	socket  func() string
	log     *slog.Logger
	inbox   mailbox.Inbox
	mailbox *mailbox.Mailbox
	loops   access.Loops
	runs    sync.Map     // token → *voice
	pruned  atomic.Int64 // when, in Unix seconds
}

// Open returns a dispatcher, with the messages that an earlier run left.
func Open(ctx context.Context, p Parts) (_ *Dispatcher, err error) {
	d := &Dispatcher{
		Pairings: access.Pairings{DB: p.DB}, Desk: approval.Desk{DB: p.DB},
		db: p.DB, setup: p.Setup, courier: p.Courier, media: p.Media, socket: p.Socket, owner: p.Owner, log: p.Log,
		inbox: mailbox.Inbox{DB: p.DB, Posted: p.Courier.Send},
	}
	if d.mailbox, err = mailbox.Open(ctx, d.inbox, d.handle, d.log); err != nil {
		return nil, err
	}
	return d, nil
}

// Resume answers what an earlier run left pending.
func (d *Dispatcher) Resume() {
	d.mailbox.Resume()
	d.payOwed()
}

// Pending returns how many messages have not ended.
func (d *Dispatcher) Pending() int { return d.mailbox.Load("") }

// Close lets turns finish until ctx ends; those left resume at the next start.
func (d *Dispatcher) Close(ctx context.Context) { d.mailbox.Close(ctx) }

// Submit accepts a message. Once it returns, the message will be answered.
func (d *Dispatcher) Submit(m chat.Message) (*mailbox.Ticket, error) {
	setup := d.setup()
	if err := admit(setup, &m); err != nil {
		return nil, err
	}
	tickets, err := d.put(setup, mailbox.Item{Lane: laneOf(m), Message: m})
	if err != nil {
		return nil, err
	}
	return tickets[0], nil
}

func laneOf(m chat.Message) string {
	switch {
	case m.Overheard:
		return "#" + m.Agent // a rule need not wait for the model
	case m.Internal():
		return m.Session
	}
	name, _, _ := parseCommand(m.Text)
	if c := findCommand(name); c != nil && c.instant {
		return m.Session + "#" + m.ID // a lane of its own, to pass the turn that it is about
	}
	return m.Session
}

func (d *Dispatcher) put(setup *Setup, items ...mailbox.Item) ([]*mailbox.Ticket, error) {
	tickets, err := d.mailbox.Put(items...)
	if err != nil {
		return nil, err
	}
	for _, t := range tickets {
		if setup.Queue.Mode == "interrupt" && t.Reply == nil && mayInterrupt(t.Message) {
			d.mailbox.Stop(t.Message.Session, func(earlier *mailbox.Item) bool {
				return earlier.ID < t.ID && mayBeInterrupted(earlier.Message)
			})
		}
	}
	if now := time.Now(); now.Unix()-d.pruned.Load() > 3600 {
		d.pruned.Store(now.Unix())
		d.inbox.Prune(now)
	}
	return tickets, nil
}

func mayInterrupt(m chat.Message) bool {
	return ownsSession(m) && !m.Overheard && !m.Internal() && !isCommand(m.Text)
}

// mayBeInterrupted spares reports and jobs: a new message does not take their place, and nobody sends them again.
func mayBeInterrupted(m chat.Message) bool { return m.Report == "" && m.Job == nil }

// ownsSession reports whether a message's sender may stop or reset its session.
func ownsSession(m chat.Message) bool { return m.Sender.Owner || m.From.Remote() && !m.Shared }

// Collected records that whoever waited on a ticket has been handed its reply.
func (d *Dispatcher) Collected(t *mailbox.Ticket) {
	mailbox.Outbox{DB: d.db}.Collected(t.Message.From, t.ID)
}

// admit checks a message, and settles its agent and session.
func admit(setup *Setup, m *chat.Message) error {
	m.Text = strings.TrimSpace(strings.ToValidUTF8(m.Text, "\ufffd"))
	switch {
	case m.Text == "" && len(m.Images)+len(m.Post.Files)+len(m.Uploads) == 0:
		return fmt.Errorf("%w: it is empty", ErrInvalid)
	case len(m.Text) > MaxTextBytes:
		return fmt.Errorf("%w: it has %d bytes of text, and the limit is %d", ErrInvalid, len(m.Text), MaxTextBytes)
	case len(m.ID) > maxNameBytes || len(m.Session) > maxNameBytes:
		return fmt.Errorf("%w: its id and its session's name may have %d bytes each", ErrInvalid, maxNameBytes)
	}
	inKey := session.AgentOf(m.Session)
	a, err := setup.Agent(cmp.Or(m.Agent, inKey))
	if err != nil {
		return err
	}
	if inKey != "" && inKey != a.ID {
		return fmt.Errorf("%w: session %s does not belong to agent %s", ErrInvalid, m.Session, a.ID)
	}
	if m.Model != "" {
		if m.Model, err = a.PickModel(m.Model); err != nil {
			return fmt.Errorf("%w: %w", ErrInvalid, err)
		}
	}
	m.Agent, m.Session = a.ID, session.Key(a.ID, m.Session)
	m.Shared = m.Shared || session.IsRoom(m.Session)
	if m.ID == "" {
		m.ID = NewID()
	}
	if m.Time.IsZero() {
		m.Time = time.Now()
	}
	return nil
}

// NewID returns an id for a message that has none. Ids grow with time, so new
// ones share a page of the index, and a commit writes less.
func NewID() string { return fmt.Sprintf("%x-%s", time.Now().UnixMicro(), rand.Text()[:8]) }
