// Package whatsapp is the WhatsApp channel: a linked device, on whatsmeow.
//
// That library links GPL-3.0 code, so only the gateway may import this package,
// in a file that the nowhatsapp build tag leaves out.
package whatsapp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"pinza/internal/channel"
	"pinza/internal/config"
)

// Config is what an account has beside the keys of every channel.
type Config struct {
	// SelfChatMode says that the number is a person's own. Nil is true, since a
	// pairing code sent to their friends cannot be taken back.
	SelfChatMode     *bool      `key:"selfChatMode"`
	SendReadReceipts *bool      `key:"sendReadReceipts"` // nil: true
	APIRoot          config.URL `key:"apiRoot"`          // takes every request in place of WhatsApp's hosts
}

func (c Config) personal() bool     { return c.SelfChatMode == nil || *c.SelfChatMode }
func (c Config) readReceipts() bool { return c.SendReadReceipts == nil || *c.SendReadReceipts }

// Options describe an account.
type Options struct {
	Config
	Database     string // the file with its keys
	LoginCommand string // as the owner would type it
	Log          *slog.Logger
}

// An Account is one linked number. It implements channel.Channel.
type Account struct {
	Options
	http *http.Client
	// turn is held by whoever has the keys open: Run, Login or Logout.
	turn chan struct{}

	mu     sync.Mutex
	live   *session                // nil unless Run is connected
	online chan struct{}           // closed while live is set
	endRun context.CancelCauseFunc // nil before the first Run
	down   string                  // why the last Run ended, if that needs the owner
}

// New returns an account. It opens and contacts nothing.
func New(o Options) *Account {
	return &Account{Options: o, http: newHTTPClient(o.APIRoot), turn: make(chan struct{}, 1), online: make(chan struct{})}
}

// Traits implements channel.Channel.
func (*Account) Traits() channel.Traits {
	// WhatsApp takes 65,536 characters, but folds a long message away behind "Read more".
	return channel.Traits{Markup: dialect(), MaxText: 4000, MaxCaption: 1024, MaxFileBytes: 100 << 20, Connected: true}
}

func (a *Account) setLive(s *session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s != nil && a.live == nil {
		close(a.online)
	} else if s == nil && a.live != nil {
		a.online = make(chan struct{})
	}
	a.live = s
}

// interrupt ends Run's connection, if it has one or is making one.
func (a *Account) interrupt(cause error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.endRun != nil {
		a.endRun(cause)
	}
}

// connected returns the live session, waiting at most patience for one.
func (a *Account) connected(ctx context.Context, patience time.Duration) (*session, error) {
	for deadline := time.After(patience); ; {
		a.mu.Lock()
		s, online, down := a.live, a.online, a.down
		a.mu.Unlock()
		if s != nil {
			return s, nil
		}
		select {
		case <-online:
		case <-deadline:
			return nil, errors.New(cmp.Or(down, "WhatsApp is not connected")) // never permanent: a reply can wait for a new link
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
