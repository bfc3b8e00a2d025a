package telegram

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/channel"
	"pinza/internal/channel/channeltest"
	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/chat"
	"pinza/internal/config"
)

type service struct {
	server *telegramtest.Server
	remote *telegramtest.Bot
	bot    *Bot
}

func newService(t *testing.T) *service {
	s := &service{server: telegramtest.NewServer(t)}
	s.remote = s.server.AddBot("pinza_bot")
	var err error
	if s.bot, err = New(Config{Token: config.PlainSecret(s.remote.Token), APIRoot: config.URL(s.server.URL), LinkPreview: new(false)}); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *service) Channel() channel.Channel { return s.bot }
func (s *service) Confirmed() bool          { return s.remote.Unconfirmed() == 0 }

func (s *service) Write(l channeltest.Letter) {
	m := telegramtest.Message{From: 7, Text: l.Text, Photo: l.Image}
	if l.Group {
		m.Chat = -100
	}
	if l.Mention {
		m.Text = "@pinza_bot " + m.Text
	}
	if l.Document != nil {
		m.Document = telegramtest.File{Name: "report.txt", Data: l.Document}
	}
	for _, p := range s.server.Posted(0) {
		if decimal(p.ID) == l.ReplyTo {
			m.ReplyTo = &p
		}
	}
	s.remote.Write(m)
}

func (s *service) Seen() (seen []channeltest.Seen) {
	for _, p := range s.server.Posted(0) {
		seen = append(seen, channeltest.Seen{Text: p.HTML, ReplyTo: decimal(p.ReplyTo), File: p.File.Data, IsImage: p.Photo})
	}
	return seen
}

func (s *service) refuseOnce(fault telegramtest.Fault) {
	var done atomic.Bool
	s.server.Intercept(func(c telegramtest.Call) *telegramtest.Fault {
		if strings.HasPrefix(c.Method, "send") && !done.Swap(true) {
			return &fault
		}
		return nil
	})
}

func (s *service) Refuse(permanent bool) {
	s.refuseOnce(telegramtest.Fault{Code: map[bool]int{true: 403, false: 502}[permanent]})
}

func TestConformance(t *testing.T) {
	channeltest.Conform(t, func(t *testing.T) channeltest.Service { return newService(t) })
}

// Every other test relies on the fake server to notice a wrong request.
func TestTheSpecificationIsEnforced(t *testing.T) {
	if !telegramtest.HasSpec() {
		t.Skip("../shared/data/services/telegram/api.json is absent")
	}
	id := json.Number("1")
	for want, call := range map[string]telegramtest.Call{
		"no method":        {Method: "sendText"},
		"text is required": {Method: "sendMessage", Params: telegramtest.Object{"chat_id": id}},
		"no field thread":  {Method: "sendMessage", Params: telegramtest.Object{"chat_id": id, "text": "x", "thread": id}},
		"is not Integer":   {Method: "getUpdates", Params: telegramtest.Object{"offset": "1"}},
		"BotCommand":       {Method: "setMyCommands", Params: telegramtest.Object{"commands": []any{telegramtest.Object{"command": "x"}}}},
	} {
		if err := telegramtest.Validate(call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASendFollowsWhatTelegramAdvises(t *testing.T) {
	s := newService(t)
	image := chat.Attachment{Path: filepath.Join(t.TempDir(), "tall.png"), MIME: "image/png"}
	if err := os.WriteFile(image.Path, channeltest.PNG(), 0o600); err != nil {
		t.Fatal(err)
	}
	out := channel.Outgoing{To: chat.Address{Chat: "-5"}, Text: "12", Plain: "12", File: image}
	for _, fault := range []telegramtest.Fault{
		{Code: 400, Description: "Bad Request: group chat was upgraded to a supergroup chat", MovedTo: -1005},
		{Code: 400, Description: "Bad Request: PHOTO_INVALID_DIMENSIONS"},
	} {
		s.refuseOnce(fault)
		if _, err := s.bot.Send(t.Context(), out); err != nil {
			t.Error(err)
		}
	}
	if p := s.server.Posted(0); len(p) != 2 || p[0].Chat != -1005 || !p[0].Photo || p[1].Photo || p[1].File.Name != "tall.png" {
		t.Errorf("got %+v", p)
	}
}

func TestAWebhookInTheWayIsRemoved(t *testing.T) {
	s := newService(t)
	s.server.Intercept(func(c telegramtest.Call) *telegramtest.Fault {
		if c.Method == "getUpdates" {
			return &telegramtest.Fault{Code: 409, Description: "Conflict: can't use getUpdates method while webhook is active"}
		}
		return nil
	})
	if err := s.bot.Run(t.Context(), discard{}); channel.IsPermanent(err) || len(s.server.Calls("deleteWebhook")) != 1 {
		t.Errorf("got %v after %v", err, s.server.Calls())
	}
}

type discard struct{}

func (discard) Receive(...channel.Incoming) error { return nil }
func (discard) Report(channel.State, string)      {}

type answerAtOnce func(request string) string

func (f answerAtOnce) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"ok":true,"result":` + f(string(body)) + `}`))}, nil
}

func TestAServerThatNeverWaitsIsNotHammeredAndAnOldOffsetIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls []string
		b := &Bot{token: "1:x", root: "http://telegram.test", me: user{ID: 1}, client: &http.Client{Transport: answerAtOnce(func(request string) string {
			if polls = append(polls, request); len(polls) == 1 {
				return `[{"update_id":41,"message":{"text":5}},{"update_id":42}]`
			}
			return "[]"
		})}}
		run := func() {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			_ = b.Run(ctx, discard{})
		}
		if run(); len(polls) > 50 || !strings.Contains(polls[len(polls)-1], `"offset":43`) {
			t.Errorf("%d polls in ten seconds, the last %s", len(polls), polls[len(polls)-1])
		}
		time.Sleep(offsetLife)
		if run(); strings.Contains(polls[len(polls)-1], "offset") {
			t.Errorf("after a day: %s", polls[len(polls)-1])
		}
	})
}

func TestWhomATextIsFor(t *testing.T) {
	for text, want := range map[string]struct {
		rest                string
		mentioned, forOther bool
	}{
		"/new@My_Bot opus":   {"/new opus", true, false},
		"/new@other_bot":     {"/new@other_bot", false, true},
		"@my_bot, hola":      {"hola", true, false},
		"@my_bot":            {"@my_bot", true, false},
		"你好@my_bot你在吗":       {"你好@my_bot你在吗", true, false},
		"@my_bot2 me@my_bot": {"@my_bot2 me@my_bot", false, false},
		"/":                  {"/", false, false},
	} {
		if rest, mentioned, forOther := address(text, "my_bot"); rest != want.rest || mentioned != want.mentioned || forOther != want.forOther {
			t.Errorf("%q: got %q, %v, %v", text, rest, mentioned, forOther)
		}
	}
}
