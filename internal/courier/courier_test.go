package courier

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/mailbox"
	"pinza/internal/markup"
	"pinza/internal/store"
)

// A wire is a channel that works once its outage is over.
type wire struct {
	channel.Channel
	backAt time.Time

	mu    sync.Mutex
	runs  int
	texts []string
	times []time.Time
}

func (*wire) Traits() channel.Traits   { return channel.Traits{Markup: markup.Plain(), MaxText: 4096} }
func (*wire) IsGroup(chat string) bool { return chat == "group" }

func (w *wire) Run(ctx context.Context, sink channel.Sink) error {
	if w.runs++; time.Now().Before(w.backAt) {
		return errors.New("no route")
	}
	sink.Report(channel.Up, "")
	<-ctx.Done()
	return ctx.Err()
}

func (w *wire) Send(_ context.Context, out channel.Outgoing) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Now().Before(w.backAt) || out.Text == "poison" {
		return "", errors.New("no route")
	}
	w.texts, w.times = append(w.texts, out.Text), append(w.times, time.Now())
	return "id", nil
}

// send posts each text to its chat, and lets a fake day and a half pass.
func send(t *testing.T, outage time.Duration, n int, letter func(i int) (chat, text string)) *wire {
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), log)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	c, err := Open(t.Context(), db, nil, log)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close(t.Context())
	w, to := &wire{backAt: time.Now().Add(outage)}, chat.Address{Channel: "wire", Account: "default"}
	c.Configure([]Spec{{Address: to, Open: func() (channel.Channel, error) { return w, nil }}})
	c.Start()
	for i := range 2 * n { // the second time, each key is taken
		l := mailbox.Letter{To: to, Key: fmt.Sprint(i % n)}
		l.To.Chat, l.Text = letter(i % n)
		if err := c.Post(t.Context(), l, nil); err != nil {
			t.Fatal(err)
		}
	}
	time.Sleep(36 * time.Hour)
	return w
}

func TestSendsKeepToEachLimitAndNoSlower(t *testing.T) {
	for name, c := range map[string]struct {
		chat func(int) string
		rate
	}{
		"a chat":     {func(int) string { return "dm" }, rate{3, 3 * time.Second}},
		"a group":    {func(int) string { return "group" }, rate{20, time.Minute}},
		"many chats": {func(i int) string { return fmt.Sprint(i) }, rate{30, time.Second}},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := send(t, 0, 70, func(i int) (string, string) { return c.chat(i), "x" })
			if len(w.times) != 70 {
				t.Fatalf("%s: %d of 70 were sent", name, len(w.times))
			}
			for i := c.sends; i < len(w.times); i++ {
				if gap := w.times[i].Sub(w.times[i-c.sends]); gap != c.period {
					t.Fatalf("%s: send %d came %v after the one %d before", name, i, gap, c.sends)
				}
			}
		})
	}
}

func TestADayOfOutageLosesNothingAndOnePoisonedLetterBlocksNoChat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		texts := []string{"one", "two", "poison", "three"}
		w := send(t, 24*time.Hour, len(texts), func(i int) (string, string) { return "dm", texts[i] })
		if got := fmt.Sprint(w.texts); got != "[one two three]" || w.times[1].Sub(w.backAt) > maxBackoff || w.runs > 24*120+10 {
			t.Errorf("sent %s at %v, after %d attempts to connect", got, w.times, w.runs)
		}
	})
}
