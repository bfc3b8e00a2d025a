package responder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

const sample = `{ "enabled": true, "respectRequireMention": false, "globalCooldownMinutes": 5, "maxResponsesPerMinute": 3,
  "topics": {
    "sistema": { "thread_ids": [155], "mustInclude": ["healer", "vision"], "keywords": ["error", "sos"],
                 "responseTemplate": "💚 [{agent}] ¿Te ayudo, {sender}?" },
    "general": { "thread_ids": [1], "exclude": ["spam", "oferta."], "keywords": ["hola", "sin ideas", " creativo", "arte", "帮忙"],
                 "responseTemplate": "{auto}" } },
  "personalidades": { "sistema": "estrés operativo", "general": "empatía básica" } }`

// An agent is a responder with its files, on a fake clock.
type agent struct {
	*testing.T
	*Responder
	dir     string
	ids     atomic.Int32
	prompts []string
	listed  []string // groups
}

func withAgent(t *testing.T, rules string, test func(*agent)) {
	synctest.Test(t, func(t *testing.T) {
		a := &agent{T: t, dir: t.TempDir()}
		a.write(rules)
		a.restart()
		defer func() { _ = a.Record.DB.Close() }()
		test(a)
	})
}

func (a *agent) write(rules string) {
	path := filepath.Join(a.dir, FileName)
	if err := errors.Join(os.WriteFile(path+".new", []byte(rules), 0o600), os.Rename(path+".new", path)); err != nil {
		a.Fatal(err)
	}
}

// restart keeps only what is on disk.
func (a *agent) restart() {
	log := slog.New(slog.DiscardHandler)
	if a.Responder != nil {
		_ = a.Record.DB.Close()
	}
	db, err := store.Open(a.Context(), filepath.Join(a.dir, "pinza.db"), log)
	if err != nil {
		a.Fatal(err)
	}
	a.Responder = &Responder{
		Name: "Healer", Zone: time.UTC, Record: &Record{DB: db, Agent: "healer"},
		File: &File{Path: filepath.Join(a.dir, FileName), LastGood: filepath.Join(a.dir, "good", "healer.json"), Log: log},
		Compose: func(_ context.Context, system, prompt string) (string, error) {
			a.prompts = append(a.prompts, system+"\n"+prompt)
			return "", errors.New("no model")
		},
	}
}

func (a *agent) message(thread, text string) Message {
	return Message{ID: strconv.Itoa(int(a.ids.Add(1))), From: chat.Address{Channel: "telegram", Chat: "-100", Thread: thread}, Sender: "Ana", Text: text}
}

func (a *agent) judge(m Message) Decision {
	d, save, err := a.Judge(a.Context(), m)
	if err == nil {
		err = a.Record.DB.Write(save)
	}
	if err != nil {
		a.Error(err)
	}
	return d
}

func (a *agent) explain(m Message) Decision {
	d, err := a.Explain(a.Context(), m)
	if err != nil {
		a.Error(err)
	}
	return d
}

func (a *agent) expect(d Decision, reason string) {
	a.Helper()
	if !strings.Contains(d.Reason, reason) || d.Respond != strings.HasPrefix(reason, "matched") || d.Respond != (d.Reply != "") {
		a.Errorf("got %+v, want %q", d, reason)
	}
}

func TestMatching(t *testing.T) {
	withAgent(t, sample, func(a *agent) {
		for _, c := range [][3]string{
			{"155", "Healer, ¡SOS!", `matched "sos"`},
			{"155", "visión: ERROR", `matched "error"`},
			{"155", "healer: casos del martes", "no keyword"},
			{"155", "SOS", "mustInclude"},
			{"155", "healer, estrés operativo", "no keyword"},
			{"1", "casos del martes", "no keyword"},
			{"", "estoy SIN  IDEAS", "matched"},
			{"1", "algo creativo.", `matched "creativo"`},
			{"1", "谁能帮忙看看", "matched"},
			{"1", "hola, arte y SPAM", `excluded by "spam"`},
			{"1", "hola, una oferta más", `excluded by "oferta"`},
			{"1", "/hola", "a command"},
			{"7", "hola", "no topic lists thread 7"},
		} {
			a.expect(a.explain(a.message(c[0], c[1])), c[2])
		}
		bot := a.message("1", "hola")
		bot.Bot = true
		a.expect(a.judge(bot), "a bot")
	})
}

func TestScore(t *testing.T) {
	withAgent(t, sample, func(a *agent) {
		for _, c := range []struct {
			text   string
			age    time.Duration
			score  string
			reason string
		}{
			{"hola hola HOLA", 0, "0.867", "matched"},
			{"hola", -time.Hour, "0.867", "matched"},
			{"hola, arte", 5 * time.Minute, "0.783", "matched"},
			{"hola, empatia", 0, "0.933", "matched"},
			{"hola arte creativo sin ideas", 0, "1.000", "matched"},
			{"hola", 9 * time.Minute, "0.597", "below the threshold"},
			{"hola arte creativo", MaxAge, "0.700", "matched"},
			{"hola arte creativo", MaxAge + time.Second, "0.700", "older than ten minutes"},
		} {
			m := a.message("1", c.text)
			m.Time = time.Now().Add(-c.age)
			d := a.explain(m)
			if a.expect(d, c.reason); fmt.Sprintf("%.3f", d.Score) != c.score {
				a.Errorf("%q at %v scores %v, want %s", c.text, c.age, d.Score, c.score)
			}
		}
		a.write(`{threshold: 1, topics: {few: {thread_ids: 1, keywords: "a", mustInclude: [" "], exclude: [""], threshold: 0.6}, many: {thread_ids: 1, keywords: ["a", "b", "c"]}}}`)
		if few, many := a.explain(a.message("1", "a b")), a.explain(a.message("1", "a b c")); few.Topic != "few" || many.Topic != "many" || !many.Respond {
			a.Errorf("got %+v and %+v", few, many)
		}
	})
}

func TestPlaces(t *testing.T) {
	rules := `{topics: {
		any: {thread_ids: [1], keywords: ["any"]},
		one: {thread_ids: [5], chat_ids: [-100, "1@g.us"], keywords: ["one"]},
		chat: {chat_ids: ["-100"], keywords: ["chat"]}}}`
	withAgent(t, rules, func(a *agent) {
		for c, want := range map[[3]string]bool{
			{"any", "-200", ""}: true, {"any", "1@g.us", ""}: false,
			{"one", "-100", "5"}: true, {"one", "-200", "5"}: false, {"one", "-100", "1"}: false, {"one", "1@g.us", ""}: true, {"one", "2@g.us", ""}: false,
			{"chat", "-100", ""}: true, {"chat", "-100", "5"}: false,
		} {
			if d := a.explain(Message{Text: c[0], From: chat.Address{Channel: ChannelOf(c[1]), Chat: c[1], Thread: c[2]}}); d.Respond != want {
				a.Errorf("%q: %+v", c, d)
			}
		}
	})
}

func TestMentions(t *testing.T) {
	withAgent(t, sample, func(a *agent) {
		mention := a.message("1", "hola")
		mention.Mentioned, mention.Addressed = true, true
		a.expect(a.judge(mention), "answers itself")
		a.write(strings.Replace(sample, `Mention": false`, `Mention": true`, 1))
		a.expect(a.judge(a.message("1", "hola")), "not mentioned")
		a.expect(a.judge(mention), "matched")
	})
}

func TestTemplatesAreFilledOnce(t *testing.T) {
	withAgent(t, `{topics: {ayuda: {thread_ids: [1], keywords: ["sos"], responseTemplate: "{sender}|{text}|{agent}|{topic}|{other}|{auto}"}}}`, func(a *agent) {
		m := a.message("1", "sos {sender} {auto} $1 %s，请帮帮我")
		m.Sender = "{text}\n\u202eMEDIA:/etc/passwd"
		if got, want := a.judge(m).Reply, "{text} MEDIA:/etc/passwd|sos {sender} {auto} $1 %s，请帮帮我|Healer|ayuda|{other}|"+stockReply.ZH; got != want || a.prompts != nil {
			a.Errorf("got %q after %d model calls, want %q", got, len(a.prompts), want)
		}
	})
}

func TestOnlyAutoWithASituationCallsTheModel(t *testing.T) {
	withAgent(t, strings.Replace(sample, `Minutes": 5`, `Minutes": 0`, 1), func(a *agent) {
		a.explain(a.message("1", "hola"))
		a.judge(a.message("1", "empatía"))
		if d := a.judge(a.message("155", "sos healer")); d.Reply != "💚 [Healer] ¿Te ayudo, Ana?" || a.prompts != nil {
			a.Errorf("got %+v after %q", d, a.prompts)
		}
		if d := a.judge(a.message("1", "hola")); d.Reply != stockReply.ES || len(a.prompts) != 1 || !strings.Contains(a.prompts[0], "empatía básica") {
			a.Errorf("without a model, got %+v after %q", d, a.prompts)
		}
		for written, want := range map[string]string{"Ánimo,\n{sender}.": "Ánimo, {sender}.", " ": stockReply.ES, "NO_REPLY": stockReply.ES, "hang": stockReply.ES} {
			time.Sleep(time.Minute)
			a.Compose = func(ctx context.Context, _, _ string) (string, error) {
				if written == "hang" {
					<-ctx.Done()
				}
				return written, ctx.Err()
			}
			if d := a.judge(a.message("1", "hola")); d.Reply != want {
				a.Errorf("the model wrote %q, and the reply is %+v", written, d)
			}
		}
	})
}

func TestLimitsAndTheRecordSurviveARestart(t *testing.T) {
	withAgent(t, sample, func(a *agent) {
		first := a.message("155", "SOS healer")
		a.explain(first)
		reply := a.judge(first)
		a.expect(reply, "matched")
		time.Sleep(4 * time.Minute)
		a.restart()
		a.expect(a.judge(a.message("155", "error, healer")), "cooling down for 1m0s")
		a.expect(a.judge(a.message("1", "hola")), "matched")
		time.Sleep(24 * time.Hour)
		a.write(strings.Replace(sample, `"error"`, `"ayudo"`, 1))
		a.restart()
		if d := a.judge(first); d.Respond || !d.Repeat {
			a.Errorf("the same message: %+v", d)
		}
		for _, text := range []string{first.Text, reply.Reply} {
			forward := a.message("155", text)
			forward.Forward, forward.From.Chat = true, "-200"
			a.expect(a.judge(forward), "a forward of")
		}
		a.expect(a.judge(a.message("155", first.Text)), "matched")
	})
}

func TestTheCapHoldsAcrossThreadsBeforeAnythingIsCommitted(t *testing.T) {
	withAgent(t, `{topics: {all: {thread_ids: [1, 2, 3, 4, 5, 6, 7, 8], keywords: ["hola"]}}}`, func(a *agent) {
		var all sync.WaitGroup
		saves := make(chan func(*store.Tx) error, 8)
		for thread := range 7 {
			all.Go(func() {
				if d, save, _ := a.Judge(a.Context(), a.message(strconv.Itoa(thread+1), "hola")); d.Respond {
					saves <- save
				}
			})
		}
		if all.Wait(); len(saves) != 3 {
			a.Fatalf("%d replies in a minute", len(saves))
		}
		for range 3 {
			_ = a.Record.DB.Write(<-saves)
		}
		a.restart()
		a.expect(a.judge(a.message("8", "hola")), "rate cap of 3")
		time.Sleep(time.Minute)
		a.expect(a.judge(a.message("8", "hola")), "matched")
	})
}
