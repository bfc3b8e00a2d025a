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
	"time"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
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
	Agents   map[string]*agent.Agent
	Default  string    // empty: a message must name its agent
	Language lang.Code // empty: each person's own
	Queue    QueueConfig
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

// A Dispatcher takes messages from every source.
type Dispatcher struct {
	db      *store.DB
	setup   func() *Setup
	log     *slog.Logger
	mailbox *mailbox.Mailbox
}

// Open returns a dispatcher that asks setup for the current configuration.
func Open(ctx context.Context, db *store.DB, setup func() *Setup, log *slog.Logger) (_ *Dispatcher, err error) {
	d := &Dispatcher{db: db, setup: setup, log: log}
	d.mailbox, err = mailbox.Open(ctx, mailbox.Inbox{DB: db}, d.handle, log)
	return d, err
}

// Resume answers what an earlier run left pending.
func (d *Dispatcher) Resume() { d.mailbox.Resume() }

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
	item := mailbox.Item{Lane: m.Session, Message: m}
	name, _, isCommand := parseCommand(m.Text)
	if c := findCommand(name); c != nil && c.instant {
		item.Lane += "#" + m.ID // a lane of its own, to pass the turn that it is about
	}
	tickets, err := d.mailbox.Put(item)
	if err != nil {
		return nil, err
	}
	if setup.Queue.Mode == "interrupt" && !isCommand && tickets[0].Reply == nil {
		d.mailbox.Stop(m.Session, tickets[0].ID)
	}
	return tickets[0], nil
}

// Collected records that whoever waited on a ticket has been handed its reply.
func (d *Dispatcher) Collected(t *mailbox.Ticket) {
	mailbox.Outbox{DB: d.db}.Collected(t.Message.From, t.ID)
}

// admit checks a message, and settles its agent and session.
func admit(setup *Setup, m *chat.Message) error {
	m.Text = strings.TrimSpace(strings.ToValidUTF8(m.Text, "\ufffd"))
	switch {
	case m.Text == "" && len(m.Images) == 0:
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
