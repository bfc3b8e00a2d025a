package whatsapp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3/driver"
	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/store/sqlstore"
)

// A session is the library's client on an account's keys, for one connection.
type session struct {
	client *whatsmeow.Client
	keys   *sqlstore.Container
	people directory
	unread unread
	close  func()
}

// open waits for the account's turn and opens its keys, which are new if it is not linked.
func (a *Account) open(ctx context.Context) (*session, error) {
	select {
	case a.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	s, err := a.newSession(ctx)
	if err != nil {
		<-a.turn
		return nil, fmt.Errorf("open %s: %w", a.Database, err)
	}
	s.close = func() {
		_ = s.keys.Close()
		a.http.CloseIdleConnections()
		<-a.turn
	}
	return s, nil
}

func (a *Account) newSession(ctx context.Context) (*session, error) {
	muteSignal()
	keys, err := openKeys(ctx, a.Database, logger{a.Log})
	if err != nil {
		return nil, err
	}
	device, err := keys.GetFirstDevice(ctx)
	if err != nil {
		return nil, errors.Join(err, keys.Close())
	}
	c := whatsmeow.NewClient(device, logger{a.Log})
	c.SetWebsocketHTTPClient(a.http)
	c.SetPreLoginHTTPClient(a.http)
	c.SetMediaHTTPClient(a.http)
	// A message is acknowledged only after its handler has succeeded. Its keys
	// work once, so until then the plain text is kept for a second delivery.
	c.SynchronousAck, c.EnableDecryptedEventBuffer = true, true
	// A phone that cannot decrypt a reply asks again, perhaps after a restart.
	c.UseRetryMessageStore, c.AutomaticMessageRerequestFromPhone = true, true
	// Whoever calls Run reconnects: the library's own backoff has no cap.
	c.EnableAutoReconnect, c.DisableLoginAutoReconnect = false, true
	// The library calls this on failures 413 and 414 without looking whether it is set.
	c.RefreshCAT = func(context.Context) error { return errors.ErrUnsupported }
	return &session{client: c, keys: keys, people: directory{device.GetJID().ToNonAD(), device.GetLID().ToNonAD(), keys.LIDMap}}, nil
}

func openKeys(ctx context.Context, path string, log logger) (*sqlstore.Container, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// Whoever reads this file can be the account, and SQLite would create it for all to read.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.Chmod(0o600), f.Close()); err != nil {
		return nil, err
	}
	db, err := driver.Open((&url.URL{Scheme: "file", Path: path}).String() + "?modeof=" + strings.ReplaceAll(url.QueryEscape(path), "+", "%20") +
		"&_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=foreign_keys(on)")
	if err != nil {
		return nil, err
	}
	db.SetConnMaxIdleTime(time.Minute) // closing one returns its memory
	keys := sqlstore.NewWithDB(db, "sqlite3", log)
	if err := keys.Upgrade(ctx); err != nil {
		return nil, errors.Join(err, keys.Close())
	}
	return keys, nil
}

func (s *session) linked() bool { return !s.people.phone.IsEmpty() }

// connect holds a connection until ctx ends, and returns why it did. end is
// the function that cancels ctx. That alone closes the socket: the library's
// Disconnect races with any other way of closing it.
func (s *session) connect(ctx context.Context, end context.CancelCauseFunc) error {
	s.client.BackgroundEventCtx = ctx
	dialled := make(chan struct{})
	go func() {
		defer close(dialled)
		if err := s.client.ConnectContext(ctx); err != nil {
			end(fmt.Errorf("connect to WhatsApp: %w", err))
		}
	}()
	<-ctx.Done()
	select {
	case <-dialled:
	case <-time.After(time.Second): // the library's handshake heeds no context, but ends by itself
	}
	return context.Cause(ctx)
}

// forget deletes the account's keys. It reads them anew, since the library may
// be deleting its own copy at the same time.
func (s *session) forget(ctx context.Context) error {
	devices, err := s.keys.GetAllDevices(ctx)
	for _, device := range devices {
		err = errors.Join(err, device.Delete(ctx))
	}
	return err
}
