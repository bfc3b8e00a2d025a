package whatsapp

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"pinza/internal/channel"
	"pinza/internal/channel/whatsapp/whatsapptest"
	"pinza/internal/markup"
)

func jid(s string) types.JID {
	parsed, _ := types.ParseJID(s)
	return parsed
}

// people knows that 123@lid is Ana.
func people(t *testing.T) directory {
	keys, err := openKeys(t.Context(), filepath.Join(t.TempDir(), "keys.db"), logger{slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = keys.Close() })
	if err := keys.LIDMap.PutLIDMapping(t.Context(), jid("123@lid"), jid(anaNumber+"@s.whatsapp.net")); err != nil {
		t.Fatal(err)
	}
	return directory{jid(ownNumber + "@s.whatsapp.net"), jid("777@lid"), keys.LIDMap}
}

func message(id, chat, sender string, m *waE2E.Message) *events.Message {
	source := types.MessageSource{Chat: jid(chat), Sender: jid(sender), IsFromMe: jid(sender).User == "777"}
	return (&events.Message{Info: types.MessageInfo{ID: id, MessageSource: source}, RawMessage: m}).UnwrapRaw()
}

func TestEverySpellingOfASenderIsOnePerson(t *testing.T) {
	d, hi := people(t), whatsapptest.Text("hi")
	told := message("1", "456@lid", "456:2@lid", hi)
	told.Info.SenderAlt = jid(anaNumber + ":2@s.whatsapp.net")
	for _, e := range []*events.Message{
		told,
		message("1", "123@lid", "123:7@lid", hi),
		message("1", anaNumber+"@s.whatsapp.net", anaNumber+":7@s.whatsapp.net", hi),
		message("1", "1700000000@broadcast", "123@lid", hi),
	} {
		in := d.incoming(t.Context(), e, true)
		if in.Sender.ID != "+"+anaNumber || in.Chat != in.Sender.ID || in.Group || in.Note != "" || !slices.Contains(in.Sender.Aliases, "123@lid") {
			t.Errorf("from %s: %+v", e.Info.Sender, in)
		}
	}
	if in := d.incoming(t.Context(), message("1", "456@lid", "456:7@lid", hi), true); in.Sender.ID != "456@lid" || !strings.Contains(in.Note, "not told the phone number") {
		t.Errorf("unmapped: %+v", in)
	}
	if in := d.incoming(t.Context(), message("1", "5215512345678@s.whatsapp.net", "5215512345678@s.whatsapp.net", hi), true); !slices.Contains(in.Sender.Aliases, "+525512345678") {
		t.Errorf("a Mexican number: %+v", in)
	}
}

func TestAPersonalNumber(t *testing.T) {
	d, ours := people(t), messageID("a reply")
	read := func(id, chat, sender string) *channel.Incoming {
		return d.incoming(t.Context(), message(id, chat, sender, whatsapptest.Text("*reformatted*")), true)
	}
	if in := read("1", "123@lid", "123@lid"); !in.Personal || in.Sender.Self {
		t.Errorf("a friend writes: %+v", in)
	}
	if in := read("1", "123@lid", "777@lid"); in.Skip == "" || in.Text != "" {
		t.Errorf("the owner writes to a friend: %+v", in)
	}
	if in := read("3EB0A1B2C3D4E5F6A7B8C9", "777@lid", "777:3@lid"); in.Skip != "" || !in.Sender.Self || in.Chat != "+"+ownNumber {
		t.Errorf("the owner writes to themselves: %+v", in)
	}
	if in := read(ours, "777@lid", "777@lid"); in != nil {
		t.Errorf("our echo: %+v", in)
	}
	if in := read(ours, whatsapptest.Group, "123@lid"); !in.Sender.Bot {
		t.Errorf("another Pinza in the group: %+v", in)
	}
	for quoted, want := range map[string]bool{ours: true, "typed on the phone": false} {
		reply := &waE2E.Message{ExtendedTextMessage: &waE2E.ExtendedTextMessage{Text: new("yes"), ContextInfo: &waE2E.ContextInfo{StanzaID: &quoted, Participant: new("777@lid")}}}
		if in := d.incoming(t.Context(), message("1", whatsapptest.Group, "123@lid", reply), true); in.Mentioned != want {
			t.Errorf("a reply to %q: %+v", quoted, in)
		}
	}
}

func TestWhatIsNoMessage(t *testing.T) {
	d, hi := people(t), whatsapptest.Text("hi")
	for _, e := range []*events.Message{
		message("1", "status@broadcast", "123@lid", hi),
		message("1", "5@newsletter", "5@newsletter", hi),
		message("1", "123@lid", "123@lid", &waE2E.Message{ReactionMessage: &waE2E.ReactionMessage{Text: new("👍")}}),
		message("1", "123@lid", "123@lid", &waE2E.Message{EditedMessage: &waE2E.FutureProofMessage{Message: hi}}),
		message("1", whatsapptest.Group, "123@lid", &waE2E.Message{SenderKeyDistributionMessage: &waE2E.SenderKeyDistributionMessage{}}),
	} {
		if in := d.incoming(t.Context(), e, true); in != nil {
			t.Errorf("%v gave %+v", e.RawMessage, in)
		}
	}
	if in := d.unreadable(t.Context(), &events.UndecryptableMessage{Info: message("1", "123@lid", "123@lid", hi).Info}); in.Skip == "" || in.Key == "" || in.Key == "1" {
		t.Errorf("an unreadable message would shut out its second copy: %+v", in)
	}
}

type states struct{ seen []channel.State }

func (*states) Receive(...channel.Incoming) error      { return nil }
func (s *states) Report(state channel.State, _ string) { s.seen = append(s.seen, state) }

func TestSilenceEndsNoConnectionButLostPingsDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &states{}
		l := &listener{account: New(Options{}), session: &session{}, sink: sink, timer: time.NewTimer(time.Hour)}
		l.ctx, l.end = context.WithCancelCause(t.Context())
		l.handle(&events.Connected{})
		time.Sleep(6*time.Hour + time.Second)
		l.handle(&events.KeepAliveTimeout{ErrorCount: 1})
		if l.ctx.Err() != nil || len(sink.seen) != 6*60+2 || slices.Index(sink.seen, channel.Degraded) != 6*60+1 {
			t.Errorf("after six quiet hours: %v, and %d reports", context.Cause(l.ctx), len(sink.seen))
		}
		l.handle(&events.KeepAliveTimeout{ErrorCount: maxLostPings})
		if err := context.Cause(l.ctx); err == nil || channel.IsPermanent(err) {
			t.Errorf("after lost pings: %v", err)
		}
	})
}

func TestEndings(t *testing.T) {
	if err := ending(&events.TemporaryBan{Expire: 3 * time.Hour}); channel.RetryAfter(err) != 3*time.Hour {
		t.Errorf("a ban: %v", err)
	}
	if err := ending(&events.StreamReplaced{}); !channel.IsPermanent(err) {
		t.Errorf("replaced: %v", err)
	}
	for _, e := range []any{&events.Disconnected{}, &events.ConnectFailure{}, &events.StreamError{}, &events.CATRefreshError{}, &events.ManualLoginReconnect{}} {
		if err := ending(e); err == nil || channel.IsPermanent(err) {
			t.Errorf("%T: %v", e, err)
		}
	}
}

func TestTargets(t *testing.T) {
	for typed, want := range map[string]string{
		" WhatsApp:+52 (1) 55 1234‑5678": "+5215512345678",
		"\u202a+34 600.111.222\u202c":    "+34600111222",
		"0034600111222":                  "+34600111222",
		"＋８６１３８００１３８０００":                 "+8613800138000",
		"34600111222:4@s.whatsapp.net":   "+34600111222",
		"123:7@lid":                      "123@lid",
		"34600-1700@g.us":                "34600-1700@g.us",
		"0600111222":                     "",
		"ana@example.com":                "",
		"status@broadcast":               "",
		"":                               "",
	} {
		if got, _, err := new(Account).Target(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("Target(%q) = %q, %v", typed, got, err)
		}
	}
}

func TestMarkup(t *testing.T) {
	for markdown, want := range map[string]string{
		"**bold**, *italic* and ~~gone~~":                 "*bold*, _italic_ and ~gone~",
		"# Title\n> one\n> two":                           "*Title*\n> one\n> two",
		"`*p* = _q_`\n```go\n*p = *q\n```":                "`*p* = _q_`\n```*p = *q```",
		"[docs](https://a.test/_x_) https://a.test/a_b_c": "docs (https://a.test/_x_) https://a.test/a_b_c",
		"2 * 3 * 4 in snake_case_names":                   "2 * 3 * 4 in snake_case_names",
	} {
		if got := markup.Parse(markdown).Render(dialect()); got != want {
			t.Errorf("%q became %q, want %q", markdown, got, want)
		}
	}
	got := markup.Literal("> hi *Ana* (_x_) ~y~ ```z```").Render(dialect())
	if want := "·> hi ·*·Ana* (·_·x_) ·~·y~ ·`··`··`·z```"; strings.ReplaceAll(got, unseen, "·") != want {
		t.Errorf("plain text became %q", got)
	}
}
