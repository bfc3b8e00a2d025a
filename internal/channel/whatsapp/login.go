package whatsapp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
)

// After linking, the phone sends keys and contacts. A login waits for a lull in
// that, and no longer than the limit.
const (
	syncLull  = 2 * time.Second
	syncLimit = 30 * time.Second
)

var (
	errPaired = errors.New("paired")
	errSynced = errors.New("synced")
)

// Login links the account, unless it is linked, and returns its number. With a
// phone number, show gets a code to type on that phone; without, the content of
// one QR code after another.
func (a *Account) Login(ctx context.Context, phone string, show func(code string)) (linked string, err error) {
	if phone != "" {
		jid, err := parseChat(phone)
		if err != nil || jid.Server != types.DefaultUserServer {
			return "", fmt.Errorf("%q is not a number with its country code, such as +5215512345678", phone)
		}
		phone = jid.User
	}
	if s, err := a.connected(ctx, 0); err == nil {
		return number(s.people.phone), nil
	}
	linked, err = a.pair(ctx, phone, show)
	if errors.Is(err, errOutdated) {
		a.updateVersion(ctx)
		linked, err = a.pair(ctx, phone, show)
	}
	if errors.Is(err, errPaired) {
		return a.firstConnection(ctx)
	}
	return linked, err
}

// pair returns the number of an account that was linked before, or else errPaired once it is.
func (a *Account) pair(ctx context.Context, phone string, show func(string)) (string, error) {
	waiting, cancel := context.WithTimeoutCause(ctx, 10*time.Second, errors.New("the account is busy connecting or being linked; try again shortly"))
	defer cancel()
	s, err := a.open(waiting)
	if err != nil {
		return "", err
	}
	defer s.close()
	if s.linked() {
		return number(s.people.phone), nil
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	codes, err := s.client.GetQRChannel(context.WithoutCancel(ctx)) // it ends with the connection
	if err != nil {
		return "", err
	}
	confirmed, confirm := context.WithCancel(ctx)
	defer confirm()
	s.client.AddEventHandler(func(event any) {
		if _, ok := event.(*events.ManualLoginReconnect); ok {
			confirm()
		}
	})
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		// The connection must last until both the library and the server are done.
		err := s.showCodes(ctx, codes, phone, show)
		if errors.Is(err, errPaired) {
			select {
			case <-confirmed.Done():
			case <-time.After(5 * time.Second):
			}
		}
		end(err)
	}()
	err = s.connect(ctx, end)
	<-shown
	return "", err
}

func (s *session) showCodes(ctx context.Context, codes <-chan whatsmeow.QRChannelItem, phone string, show func(string)) error {
	for asked := false; ; {
		var item whatsmeow.QRChannelItem
		select {
		case item = <-codes:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		switch {
		case item == whatsmeow.QRChannelSuccess:
			return errPaired
		case item.Event != whatsmeow.QRChannelEventCode:
			return pairingError(item)
		case phone == "":
			show(item.Code)
		case !asked:
			// The server takes only the names of common browsers.
			code, err := s.client.PairPhone(ctx, phone, true, whatsmeow.PairClientChrome, "Chrome (Linux)")
			if err != nil {
				return fmt.Errorf("ask for a pairing code: %w", err)
			}
			asked = true
			show(code)
		}
	}
}

func pairingError(item whatsmeow.QRChannelItem) error {
	switch {
	case item.Error != nil:
		return fmt.Errorf("linking failed: %w", item.Error)
	case item == whatsmeow.QRChannelClientOutdated:
		return errOutdated
	case item == whatsmeow.QRChannelTimeout:
		return errors.New("the code expired, or the connection was lost, before the phone used it; try again")
	case item.PasskeyRequest != nil:
		return errors.New("WhatsApp asks for this account's passkey, which Pinza cannot present from a terminal")
	}
	return fmt.Errorf("linking failed (%s); update WhatsApp on the phone and try again", item.Event)
}

// firstConnection completes the link: the phone waits until the new device has logged in.
func (a *Account) firstConnection(ctx context.Context) (string, error) {
	s, err := a.open(ctx)
	if err != nil {
		return "", err
	}
	defer s.close()
	if !s.linked() {
		return "", errors.New("WhatsApp ended the connection before the link was made; try again")
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	limit := time.AfterFunc(syncLimit, func() { end(errSynced) })
	lull := time.AfterFunc(syncLimit, func() { end(errSynced) })
	defer limit.Stop()
	defer lull.Stop()
	s.client.AddEventHandlerWithSuccessStatus(func(event any) bool {
		if err := ending(event); err != nil {
			end(err)
		}
		switch e := event.(type) {
		case *events.Connected, *events.HistorySync, *events.AppStateSyncComplete:
			lull.Reset(syncLull)
		case *events.Message:
			return s.people.incoming(ctx, e, true) == nil // a real one waits for Run
		}
		return true
	})
	// The keys are saved, so Run makes up for any other failure.
	if err := s.connect(ctx, end); errors.Is(err, errLoggedOut) {
		return "", errors.Join(err, s.forget(context.WithoutCancel(ctx)))
	}
	return number(s.people.phone), nil
}

// Logout deletes the account's keys. It reports whether WhatsApp was told, which
// takes a connection; if not, the phone still lists the device.
func (a *Account) Logout(ctx context.Context) (told bool, err error) {
	if _, err := os.Stat(a.Database); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if s, err := a.connected(ctx, 0); err == nil {
		told = s.client.Logout(ctx) == nil
	}
	a.interrupt(errLoggedOut)
	s, err := a.open(ctx)
	if err != nil {
		return told, err
	}
	defer s.close()
	return told, s.forget(ctx)
}
