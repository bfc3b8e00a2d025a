package whatsapp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"pinza/internal/channel"
)

const (
	loginTimeout = 2 * time.Minute
	// maxLostPings in a row, about half a minute apart, end a connection.
	// Silence alone never does.
	maxLostPings = 3
	// healthInterval is how often a connection whose pings are answered says so.
	healthInterval = time.Minute
)

var (
	errLoggedOut = errors.New("this device was logged out of WhatsApp")
	errOutdated  = errors.New("WhatsApp refuses this client as outdated (405); if that lasts, upgrade Pinza")
	errReconnect = errors.New("WhatsApp asked for a new connection")
)

// Run implements channel.Channel.
func (a *Account) Run(ctx context.Context, sink channel.Sink) error {
	err := a.run(ctx, sink)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.down = ""
	if channel.IsPermanent(err) {
		a.down = err.Error()
	}
	return err
}

func (a *Account) run(ctx context.Context, sink channel.Sink) error {
	notLinked := channel.Permanent(fmt.Errorf("WhatsApp is not linked; run `%s`", a.LoginCommand))
	if _, err := os.Stat(a.Database); errors.Is(err, fs.ErrNotExist) {
		return notLinked
	}
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	if !s.linked() {
		return notLinked
	}
	err = a.listen(ctx, s, sink)
	switch {
	case errors.Is(err, errLoggedOut):
		return channel.Permanent(errors.Join(fmt.Errorf("%w; link it again with `%s`", err, a.LoginCommand), s.forget(ctx)))
	case errors.Is(err, errOutdated):
		a.updateVersion(ctx)
	}
	return err
}

// updateVersion has the next connection give the version that WhatsApp Web has today.
func (a *Account) updateVersion(ctx context.Context) {
	ctx, cancel := context.WithTimeout(withBodyLimit(ctx, 16<<20), time.Minute)
	defer cancel()
	if version, err := whatsmeow.GetLatestVersion(ctx, a.http); err == nil {
		store.SetWAVersion(*version)
	}
}

// A listener takes the events of one connection.
type listener struct {
	account *Account
	session *session
	sink    channel.Sink
	ctx     context.Context
	end     context.CancelCauseFunc

	mu    sync.Mutex  // held through each event, so that none outlasts Run
	timer *time.Timer // to the end of the wait for a login, and then to the next sign of life
}

func (a *Account) listen(ctx context.Context, s *session, sink channel.Sink) error {
	l := &listener{account: a, session: s, sink: sink}
	l.ctx, l.end = context.WithCancelCause(ctx)
	a.mu.Lock()
	a.endRun = l.end
	a.mu.Unlock()
	l.timer = time.AfterFunc(loginTimeout, func() { l.end(errors.New("WhatsApp did not answer the login")) })
	s.client.AddEventHandlerWithSuccessStatus(l.handle)
	err := s.connect(l.ctx, l.end)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer.Stop()
	a.setLive(nil)
	return err
}

// stillUp is the event of a healthInterval without trouble.
type stillUp struct{}

// handle reports whether the event may be acknowledged. What is not, WhatsApp
// delivers again on the next connection.
func (l *listener) handle(event any) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return false
	}
	switch e := event.(type) {
	case *events.Message:
		return l.receive(l.session.people.incoming(l.ctx, e, l.account.personal()), e.Info)
	case *events.UndecryptableMessage:
		return l.receive(l.session.people.unreadable(l.ctx, e), e.Info)
	case *events.Connected:
		l.account.setLive(l.session)
		if !l.account.personal() { // typing shows only while online, which silences the number's own phone
			_ = l.session.client.SendPresence(l.ctx, types.PresenceAvailable)
		}
		l.up()
	case *events.KeepAliveRestored, stillUp:
		l.up()
	case *events.KeepAliveTimeout:
		l.timer.Stop()
		l.sink.Report(channel.Degraded, "WhatsApp does not answer pings; check the network")
	}
	if err := ending(event); err != nil {
		l.end(err)
	}
	return true
}

func (l *listener) up() {
	l.timer.Stop()
	l.timer = time.AfterFunc(healthInterval, func() { l.handle(stillUp{}) })
	l.sink.Report(channel.Up, number(l.session.people.phone))
}

func (l *listener) receive(in *channel.Incoming, info types.MessageInfo) bool {
	if in == nil {
		return true
	}
	if err := l.sink.Receive(*in); err != nil {
		l.end(fmt.Errorf("store a message: %w", err)) // or later ones would pass it
		return false
	}
	if l.account.readReceipts() && !info.IsFromMe {
		l.session.unread.add(in.Chat, info.MessageSource, info.ID)
	}
	return true
}

// ending returns why an event ends the connection, or nil if it does not.
func ending(event any) error {
	switch e := event.(type) {
	case *events.LoggedOut:
		return errLoggedOut
	case *events.ClientOutdated:
		return errOutdated
	case *events.ManualLoginReconnect:
		return errReconnect
	case *events.StreamReplaced: // to connect again would only take turns with the other
		return channel.Permanent(errors.New("another program connected with this account's keys; stop it, and restart Pinza"))
	case *events.TemporaryBan:
		return &channel.Error{Err: fmt.Errorf("WhatsApp says: %s", e), RetryAfter: max(e.Expire, time.Hour)}
	case events.PermanentDisconnect:
		return fmt.Errorf("WhatsApp refused the connection: %s", e.PermanentDisconnectDescription())
	case *events.StreamError:
		return fmt.Errorf("WhatsApp ended the connection with error %s", e.Code)
	case *events.Disconnected:
		return errors.New("the connection to WhatsApp was lost")
	case *events.KeepAliveTimeout:
		if e.ErrorCount >= maxLostPings {
			return errors.New("WhatsApp stopped answering pings")
		}
	}
	return nil
}
