package whatsapp

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/proto/waWa6"
	"go.mau.fi/whatsmeow/store"

	"pinza/internal/channel"
	"pinza/internal/channel/channeltest"
	"pinza/internal/channel/whatsapp/whatsapptest"
	"pinza/internal/chat"
	"pinza/internal/config"
)

func TestMain(m *testing.M) {
	whatsapptest.Trust()
	muteSignal()
	os.Exit(m.Run())
}

const (
	ownNumber = "5215500000001"
	anaNumber = "34600111222"
)

// A network is an account, its server, and Ana, who writes to it.
type network struct {
	*testing.T
	*whatsapptest.Server
	account *Account
	ana     *whatsapptest.Person

	inbox    chan channel.Incoming
	full, up atomic.Bool
}

func unlinked(t *testing.T) *network {
	n := &network{T: t, Server: whatsapptest.NewServer(t, ownNumber), inbox: make(chan channel.Incoming, 100)}
	n.ana = n.AddPerson(anaNumber, "Ana")
	n.account = New(Options{
		Config: Config{APIRoot: config.URL(n.URL)}, Database: filepath.Join(t.TempDir(), "a b#", "keys.db"),
		LoginCommand: "pinza channels login whatsapp", Log: slog.New(slog.DiscardHandler),
	})
	return n
}

// linked pairs by QR code, and skips the wait for the phone's first sync.
func linked(t *testing.T) *network {
	n := unlinked(t)
	if _, err := n.account.pair(t.Context(), "", n.Scan); !errors.Is(err, errPaired) {
		t.Fatal(err)
	}
	return n
}

func (n *network) Channel() channel.Channel { return n.account }

func (n *network) Write(l channeltest.Letter) {
	info := &waE2E.ContextInfo{}
	if l.Mention {
		l.Text, info.MentionedJID = "@"+n.Owner.LID.User+" "+l.Text, []string{n.Owner.LID.String()}
	}
	for _, sent := range n.Sent() {
		if sent.ID == l.ReplyTo {
			info.StanzaID, info.Participant, info.QuotedMessage = &sent.ID, new(n.Owner.LID.String()), sent.Message
		}
	}
	m := &waE2E.Message{ExtendedTextMessage: &waE2E.ExtendedTextMessage{Text: &l.Text, ContextInfo: info}}
	if l.Image != nil {
		m = n.File("", l.Text, l.Image)
	} else if l.Document != nil {
		m = n.File("report.txt", l.Text, l.Document)
	}
	if l.Group {
		n.ana.WriteInGroup(m)
	} else {
		n.ana.Write(m)
	}
}

func (n *network) Seen() (seen []channeltest.Seen) {
	for _, sent := range n.Sent() {
		m := sent.Message
		seen = append(seen, channeltest.Seen{Text: sent.Text(), ReplyTo: contentOf(m).context.GetStanzaID(), File: n.FileOf(m), IsImage: m.GetImageMessage() != nil})
	}
	return seen
}

func (n *network) Refuse(permanent bool) {
	n.Server.Refuse(map[bool]int{true: 403, false: 500}[permanent])
}

func TestConformance(t *testing.T) {
	channeltest.Conform(t, func(t *testing.T) channeltest.Service { return linked(t) })
}

func (n *network) Receive(batch ...channel.Incoming) error {
	if n.full.Load() {
		return errors.New("the disk is full")
	}
	n.inbox <- batch[0]
	return nil
}

func (n *network) Report(state channel.State, _ string) { n.up.Store(state == channel.Up) }

func (n *network) eventually(what string, met func() bool) {
	n.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			n.Fatalf("gave up waiting until %s", what)
		}
	}
}

// run connects, and returns a function that waits for Run's result.
func (n *network) run() (result func() error) {
	n.Helper()
	n.up.Store(false)
	done := make(chan error, 1)
	go func() { done <- n.account.Run(n.Context(), n) }()
	result = sync.OnceValue(func() error { return <-done })
	n.Cleanup(func() { _ = result() })
	n.eventually("it is connected", n.up.Load)
	return result
}

func (n *network) next() channel.Incoming {
	n.Helper()
	n.eventually("a message arrives", func() bool { return len(n.inbox) > 0 })
	return <-n.inbox
}

func (n *network) send(to, key, text string) (string, error) {
	return n.account.Send(n.Context(), channel.Outgoing{To: chat.Address{Chat: to}, Key: key, Text: text})
}

func TestLoginByQRCodeOrPairingCode(t *testing.T) {
	for _, phone := range []string{"", "+52 1 55 0000-0001"} {
		t.Run(phone, func(t *testing.T) {
			t.Parallel()
			n := unlinked(t)
			err := n.account.Run(t.Context(), n)
			if _, missing := os.Stat(n.account.Database); !channel.IsPermanent(err) || !strings.Contains(err.Error(), "channels login") || missing == nil {
				t.Errorf("before the link, Run gave %v, and the keys %v", err, missing)
			}
			show := map[bool]func(string){true: n.Scan, false: n.TypeCode}[phone == ""]
			for range 2 { // the second finds the link of the first
				if got, err := n.account.Login(t.Context(), phone, show); got != "+"+ownNumber || err != nil || n.Logins() != 1 {
					t.Fatalf("Login = %q, %v, after %d connections", got, err, n.Logins())
				}
			}
			n.run()
			for _, name := range []string{n.account.Database, n.account.Database + "-wal", filepath.Dir(n.account.Database)} {
				if info, err := os.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 {
					t.Errorf("%s is open to others: %v, %v", name, info, err)
				}
			}
		})
	}
}

func TestAMessageThatWasNotStoredComesAgain(t *testing.T) {
	t.Parallel()
	n := linked(t)
	result := n.run()
	n.full.Store(true)
	n.ana.Write(whatsapptest.Text("first"))
	n.ana.Write(whatsapptest.Text("second"))
	if err := result(); err == nil || channel.IsPermanent(err) || n.Confirmed() {
		t.Fatalf("Run gave %v; confirmed: %v", err, n.Confirmed())
	}
	n.full.Store(false)
	n.run() // gets the same ciphertext, whose keys are spent
	if first, second := n.next(), n.next(); first.Text != "first" || second.Text != "second" {
		t.Errorf("got %+v and %+v", first, second)
	}
	n.eventually("both are acknowledged", n.Confirmed)
}

func TestSendResolvesTheAddressAndWaitsForTheServer(t *testing.T) {
	t.Parallel()
	n := linked(t)
	if _, err := n.send("+"+anaNumber, "k", "hola"); err == nil || channel.IsPermanent(err) {
		t.Errorf("offline, Send gave %v", err)
	}
	n.run()
	if _, err := n.send("+34999999999", "k", "hola"); !channel.IsPermanent(err) || !strings.Contains(err.Error(), "not on WhatsApp") {
		t.Errorf("to nobody, Send gave %v", err)
	}
	n.Silence(true)
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() {
		_, err := n.account.Send(ctx, channel.Outgoing{To: chat.Address{Chat: "+" + anaNumber}, Key: "k", Text: "hola"})
		failed <- err
	}()
	n.eventually("the server has it", func() bool { return len(n.Sent()) == 1 })
	if cancel(); <-failed == nil {
		t.Error("a message that the server never acknowledged counts as sent")
	}
	n.Silence(false)
	again, _ := n.send("+"+anaNumber, "k", "hola")
	other, _ := n.send("+"+anaNumber, "k2", "hola")
	if first := n.Sent()[0]; first.To != n.ana.LID || first.ID != again || other == again || other == "" {
		t.Errorf("sent %+v, then %q with the same key and %q with another", first, again, other)
	}
}

func TestMentionsGoOutAndOnlyAnsweredChatsAreRead(t *testing.T) {
	t.Parallel()
	n := linked(t)
	n.run()
	n.ana.Write(whatsapptest.Text("private"))
	id := n.ana.WriteInGroup(whatsapptest.Text("public"))
	n.eventually("both are acknowledged", n.Confirmed)
	if _, err := n.send(whatsapptest.Group, "k", "@+"+anaNumber+", mira a@+34600111333 y @1234567"); err != nil {
		t.Fatal(err)
	}
	sent := n.Sent()[0]
	if sent.Text() != "@"+n.ana.LID.User+", mira a@+34600111333 y @1234567" || !slices.Equal(contentOf(sent.Message).context.GetMentionedJID(), []string{n.ana.LID.String()}) {
		t.Errorf("sent %v", sent.Message)
	}
	if got := n.Signals(); !slices.Equal(got, []string{"read " + id}) {
		t.Errorf("signals: %q", got)
	}
}

func TestAFileThatLiesAboutItsSizeIsCutOff(t *testing.T) {
	t.Parallel()
	n := linked(t)
	n.run()
	m := n.File("big.bin", "", make([]byte, 1<<20))
	m.DocumentMessage.FileLength = new(uint64(10))
	n.ana.Write(m)
	if _, err := n.account.Download(t.Context(), n.next().Files[0], 1000); !errors.Is(err, channel.ErrTooBig) {
		t.Errorf("got %v", err)
	}
}

func TestAnOutageIsRetriedAndALogoutIsNot(t *testing.T) {
	t.Parallel()
	n := linked(t)
	result := n.run()
	if n.Drop(); result() == nil || channel.IsPermanent(result()) {
		t.Errorf("after a lost connection, Run gave %v", result())
	}
	n.ana.Write(whatsapptest.Text("while you were away"))
	result = n.run()
	if in := n.next(); in.Text != "while you were away" {
		t.Errorf("got %+v", in)
	}
	n.Unlink()
	for _, err := range []error{result(), n.account.Run(t.Context(), n)} {
		if !channel.IsPermanent(err) || !strings.Contains(err.Error(), "pinza channels login whatsapp") {
			t.Errorf("after a logout, Run gave %v", err)
		}
	}
	if _, err := n.send("+"+anaNumber, "k", "hola"); err == nil || channel.IsPermanent(err) || !strings.Contains(err.Error(), "channels login") {
		t.Errorf("after a logout, Send gave %v", err)
	}
	if n.Logins() != 2 {
		t.Errorf("it connected %d times", n.Logins())
	}
}

func TestLogoutTellsWhatsAppIfItCan(t *testing.T) {
	t.Parallel()
	for _, online := range []bool{true, false} {
		n := linked(t)
		if online {
			n.run()
		}
		told, err := n.account.Logout(t.Context())
		if told != online || err != nil || slices.Contains(n.Signals(), "unlinked") != online || !channel.IsPermanent(n.account.Run(t.Context(), n)) {
			t.Errorf("online %v: Logout = %v, %v", online, told, err)
		}
	}
}

// Not parallel: the version is the library's global.
func TestAnOutdatedClientTakesTodaysVersion(t *testing.T) {
	defer store.SetWAVersion(store.GetWAVersion())
	n := linked(t)
	n.FailLogins(func(p *waWa6.ClientPayload) int {
		return map[bool]int{true: 405}[p.GetUserAgent().GetAppVersion().GetTertiary() != whatsapptest.LatestRevision]
	})
	if err := n.account.Run(t.Context(), n); channel.IsPermanent(err) {
		t.Fatal(err)
	}
	n.run()
}
