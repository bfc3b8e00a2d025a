package access

import (
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/store"
)

var bot = chat.Address{Channel: "telegram", Account: "default"}

func rulesWith(p Policy) *Rules {
	return &Rules{Accounts: []Account{{bot, true, p}}, Owners: People{"telegram:1", "*"}, DefaultAgent: "main"}
}

func dm(sender string) channel.Incoming {
	return channel.Incoming{Chat: sender, Sender: channel.Sender{ID: sender}}
}

func inGroup(sender, thread string) channel.Incoming {
	return channel.Incoming{Chat: "-5", Thread: thread, Group: true, Sender: channel.Sender{ID: sender}}
}

func TestWhoIsAdmitted(t *testing.T) {
	listed := map[string]Group{"-5": {}}
	for name, c := range map[string]struct {
		policy Policy
		in     channel.Incoming
		paired bool
		want   bool
	}{
		"nobody by default":             {Policy{}, dm("2"), false, false},
		"the owner by default":          {Policy{}, dm("1"), false, true},
		"no group by default":           {Policy{AllowFrom: People{"2"}}, inGroup("1", ""), false, false},
		"paired":                        {Policy{}, dm("2"), true, true},
		"paired, under an allowlist":    {Policy{DMPolicy: "allowlist"}, dm("2"), true, false},
		"paired, in a group":            {Policy{Groups: listed}, inGroup("2", ""), true, false},
		"disabled, even for the owner":  {Policy{DMPolicy: "disabled"}, dm("1"), false, false},
		"allowFrom serves groups":       {Policy{Groups: listed, AllowFrom: People{"2"}}, inGroup("2", ""), false, true},
		"groupAllowFrom replaces it":    {Policy{Groups: listed, AllowFrom: People{"2"}, GroupAllowFrom: People{"3"}}, inGroup("2", ""), false, false},
		"groupAllowFrom and no list":    {Policy{GroupAllowFrom: People{"2"}}, inGroup("2", ""), false, true},
		"open, but another group":       {Policy{GroupPolicy: "open", Groups: map[string]Group{"-6": {}}}, inGroup("2", ""), false, false},
		"a group's list narrows 'open'": {Policy{GroupPolicy: "open", Groups: map[string]Group{"*": {Room: Room{AllowFrom: People{"3"}}}}}, inGroup("2", ""), false, false},
		"a topic's list":                {Policy{Groups: map[string]Group{"-5": {Topics: map[string]Room{"*": {AllowFrom: People{"2"}}}}}}, inGroup("2", "9"), false, true},
	} {
		v := rulesWith(c.policy).Judge(bot, c.in, c.paired)
		if (v.Refusal == "") != c.want || v.Owner != (c.want && c.in.Sender.ID == "1") {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}

func TestIDsMatchAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]bool{
		"+5215512345678": true, "5215512345678": true, " +52 1 (55) 1234-5678 ": true, "\u202a+52\u00a01\u00a055\u20111234\u20115678\u202c": true,
		"WhatsApp:+5215512345678": true, "5215512345678@s.whatsapp.net": true, "＋５２１５５１２３４５６７８": true,
		"telegram:5215512345678": false, "-5215512345678": false, "5512345678": false, "": false, "+": false,
	} {
		if got := (People{typed}).has("whatsapp", []string{"+5215512345678", ""}); got != want {
			t.Errorf("%q: got %v", typed, got)
		}
	}
}

func TestTheClosestBindingWins(t *testing.T) {
	r := rulesWith(Policy{GroupPolicy: "open"})
	for _, b := range [][4]string{{"any account", "*"}, {"account"}, {"any group", "", "group", "*"}, {"group", "", "group", "-5"}, {"topic", "", "group", "-5:topic:7"}} {
		for _, b := range [][4]string{{"elsewhere", "other", b[2], b[3]}, b, {"later", b[1], b[2], b[3]}} {
			binding := Binding{AgentID: b[0]}
			binding.Match.Channel, binding.Match.AccountID, binding.Match.Peer.Kind, binding.Match.Peer.ID = "telegram", b[1], b[2], b[3]
			r.Bindings = append(r.Bindings, binding)
		}
		if got := r.Judge(bot, inGroup("2", "7"), false).Agent; got != b[0] {
			t.Errorf("got %q, want %q", got, b[0])
		}
	}
	if got := r.Judge(bot, dm("1"), false).Agent; got != "account" {
		t.Errorf("a DM went to %q", got)
	}
}

func TestSessionsFollowTheScope(t *testing.T) {
	r := rulesWith(Policy{AllowFrom: People{"*"}})
	r.Session.IdentityLinks = map[string]People{"Ana": {"whatsapp:+9", "tg:2"}}
	for scope, want := range map[string]string{
		"":                         "main telegram:direct:ana",
		"per-peer":                 "direct:1 direct:ana",
		"per-channel-peer":         "telegram:direct:1 telegram:direct:ana",
		"per-account-channel-peer": "telegram:default:direct:1 telegram:default:direct:ana",
	} {
		r.Session.DMScope = scope
		if got := r.Judge(bot, dm("1"), false).Session + " " + r.Judge(bot, dm("2"), false).Session; got != want {
			t.Errorf("%q: got %q, want %q", scope, got, want)
		}
	}
}

func TestACodeLastsAnHourAndAnApprovalForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		p := &Pairings{DB: db}
		early, _ := p.Ask(chat.Message{From: bot, Sender: chat.Caller{ID: "2"}})
		late, _ := p.Ask(chat.Message{From: bot, Sender: chat.Caller{ID: "3"}})
		if _, err := p.Approve(Filter{}, early); err != nil {
			t.Fatal(err)
		}
		time.Sleep(codeLife + time.Second)
		p = &Pairings{DB: db}
		_, err = p.Approve(Filter{}, late)
		here, _ := p.Approved(bot, channel.Sender{ID: "2"})
		elsewhere, _ := p.Approved(chat.Address{Channel: "telegram", Account: "other"}, channel.Sender{ID: "2"})
		if err == nil || !here || elsewhere {
			t.Errorf("the late code gave %v; approved here %v, elsewhere %v", err, here, elsewhere)
		}
	})
}
