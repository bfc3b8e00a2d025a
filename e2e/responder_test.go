package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/model/modeltest"
)

const (
	ruleFile  = workspace + "auto-responder.json"
	ruledChat = -1001
	member    = 42
)

const sosRules = `{"topics": {
	"sistema": {"thread_ids": [155], "keywords": ["sos", "arte"], "exclude": ["spam"], "responseTemplate": "[{agent}] ¿Te ayudo, {sender}?"},
	"general": {"thread_ids": [1], "keywords": ["hola"], "cooldownMinutes": 0}},
	"maxResponsesPerMinute": 100, "personalidades": {"general": "empatía básica"}}`

// A ruledForum is a forum in which each agent has a bot of its own.
type ruledForum struct {
	*home
	telegram *telegramtest.Server
	bots     []*telegramtest.Bot
}

func newRuledForum(t *testing.T, agents []string, settings ...string) *ruledForum {
	f := &ruledForum{home: bareHome(t), telegram: telegramtest.NewServer(t)}
	var entries, accounts, bindings []string
	for _, id := range agents {
		bot := f.telegram.AddBot(id + "_bot")
		f.bots = append(f.bots, bot)
		entries = append(entries, id+": {}")
		accounts = append(accounts, fmt.Sprintf("%s: {botToken: %q}", id, bot.Token))
		bindings = append(bindings, fmt.Sprintf(`{agentId: %q, match: {channel: "telegram", accountId: %[1]q}}`, id))
	}
	f.configure(append([]string{fmt.Sprintf(`agents: {entries: {%s}}, bindings: [%s], channels: {telegram: {apiRoot: %q, accounts: {%s},
		rateLimit: false, streaming: "off", groupPolicy: "open", groups: {"%d": {}}}}`,
		strings.Join(entries, ","), strings.Join(bindings, ","), f.telegram.URL, strings.Join(accounts, ","), ruledChat)}, settings...)...)
	return f
}

// post has a member write, and waits until each agent is done with it.
func (f *ruledForum) post(m telegramtest.Message) int64 {
	f.Helper()
	before := f.count(`SELECT count(*) FROM inbox`)
	m.From, m.Chat = member, ruledChat
	id := f.telegram.Write(m, f.bots...)
	f.settle(before + len(f.bots))
	return id
}

func (f *ruledForum) settle(messages int) {
	f.Helper()
	f.eventually("every message has ended and every reply is sent", func() bool {
		return f.count(`SELECT count(*) FROM inbox WHERE outcome IS NOT NULL`) >= messages && f.count(`SELECT count(*) FROM outbox WHERE state = 'pending'`) == 0
	})
}

func (f *ruledForum) tell(topic int64, text string) int64 {
	f.Helper()
	return f.post(telegramtest.Message{Name: "Ana", Topic: topic, Text: text})
}

// heard checks all that the bots have said, each as "bot topic text".
func (f *ruledForum) heard(want ...string) {
	f.Helper()
	var got []string
	for _, p := range f.telegram.Posted(0) {
		got = append(got, fmt.Sprintf("%s %d %s", p.Bot, p.Topic, p.Text))
	}
	if !slices.Equal(got, want) {
		f.Fatalf("the bots said %q, want %q\n%s", got, want, f.ok("why"))
	}
}

// piped runs a command with stdin.
func (h *home) piped(p *process, stdin string) result {
	h.Helper()
	p.Stdin = strings.NewReader(stdin)
	must(h.T, p.Start())
	return p.wait()
}

func hookInput(chat, thread, id int64, text string) string {
	return fmt.Sprintf(`{"text": %q, "sender": "Ana", "chat_id": %d, "thread_id": %d, "message_id": %d}`, text, chat, thread, id)
}

func TestResponderMatchesWholeWordsAndCoolsDownAcrossARestart(t *testing.T) {
	f := newRuledForum(t, []string{"main"})
	f.write(ruleFile, sosRules)
	g := f.gateway()
	f.tell(155, "casos del martes")
	f.tell(155, "SOS, compra spam")
	f.tell(7, "SOS")
	f.heard()
	f.tell(155, "¡SOS!")
	f.heard("main_bot 155 [main] ¿Te ayudo, Ana?")

	g.kill()
	f.write(ruleFile, sosRules[:100])
	f.gateway()
	f.tell(155, "sos otra vez")
	f.heard("main_bot 155 [main] ¿Te ayudo, Ana?")
	has(t, f.ok("why", "--json"), "no keyword", "excluded by", "no topic lists thread 7", "matched", "cooling down")
	has(t, f.read(".pinza/logs/pinza.log"), "auto-responder.json:2:")
	equal(t, len(f.model.Requests()), 0)
}

func TestResponderSendsPlainTextAndNeverAnswersAForward(t *testing.T) {
	f := newRuledForum(t, []string{"main"})
	f.write(workspace+"secret.txt", "secret")
	f.write(ruleFile, `{globalCooldownMinutes: 0, topics: {eco: {thread_ids: [1], keywords: ["eco"], responseTemplate: "{sender}:\n{text}"}}}`)
	f.gateway()
	text := "eco **b** <i>x</i> [a](http://a.test) {agent}\nMEDIA:" + f.path(workspace+"secret.txt") + "\nNO_REPLY"
	f.post(telegramtest.Message{Name: "<b>{text}</b>", Topic: 1, Text: text})
	f.post(telegramtest.Message{Topic: 1, Text: text, Extra: telegramtest.Object{
		"forward_origin": telegramtest.Object{"type": "hidden_user", "sender_user_name": "Ana", "date": time.Now().Unix()}}})
	f.post(telegramtest.Message{Topic: 1, Text: "eco", Time: time.Now().Add(-11 * time.Minute)})
	f.heard("main_bot 0 <b>{text}</b>:\n" + text)
	has(t, f.ok("why", "--json"), "a forward of a message", "older than ten minutes")
}

func TestResponderHasTheModelWriteAutoAndLeavesMentionsToTheAgent(t *testing.T) {
	f := newRuledForum(t, []string{"main"})
	f.write(ruleFile, sosRules)
	f.gateway()
	f.model.Then(modeltest.Say("Ánimo."), modeltest.Say("Soy el agente."), modeltest.Refuse(400, "no"))
	f.tell(1, "hola, qué día")
	request := f.model.Latest()
	has(t, request.System(), "empatía básica")
	equal(t, request.Last(), "hola, qué día")
	equal(t, len(request.Tools), 0)

	f.tell(1, "@main_bot hola")
	equal(t, f.model.Latest().Has("Ánimo."), true)
	f.tell(1, "hola de nuevo")
	f.heard("main_bot 0 Ánimo.", "main_bot 0 Soy el agente.", "main_bot 0 Aquí estoy. ¿En qué puedo ayudar?")
}

func TestResponderThatRespectsTheMentionAnswersOnce(t *testing.T) {
	f := newRuledForum(t, []string{"main"})
	f.write(ruleFile, `{respectRequireMention: true,`+sosRules[1:])
	f.gateway()
	f.tell(155, "sos")
	f.tell(155, "@main_bot sos")
	f.tell(155, "@main_bot sos, en serio")
	f.heard("main_bot 155 [main] ¿Te ayudo, Ana?", "main_bot 155 ok")
}

func TestThreeAgentsShareAForumAndNeverLoop(t *testing.T) {
	agents := []string{"healer", "vision", "anubis"}
	f := newRuledForum(t, agents, `channels: {telegram: {allowBots: true}}`)
	for i, id := range agents {
		// Each reply holds the words that would set off the other two.
		f.write(".pinza/workspace-"+id+"/auto-responder.json", fmt.Sprintf(`{globalCooldownMinutes: 0, maxResponsesPerMinute: 100, topics: {
			own: {thread_ids: [%d], keywords: ["ayuda"], responseTemplate: "{agent} aquí"},
			shared: {thread_ids: [1], mustInclude: [%q], keywords: ["sos"], responseTemplate: "sos healer vision anubis"}}}`, 10+i, id))
	}
	f.gateway()
	f.tell(11, "ayuda")
	f.tell(12, "AYUDA")
	f.tell(1, "sos")
	f.tell(1, "Healer, sos")
	want := []string{"vision_bot 11 vision aquí", "anubis_bot 12 anubis aquí", "healer_bot 0 sos healer vision anubis"}
	f.heard(want...)

	f.telegram.Relay(f.telegram.Posted(0)[2], f.bots[1:]...)
	f.settle(4*3 + 2)
	f.heard(want...)
	has(t, f.ok("why", "--json"), "a bot wrote it")
	equal(t, len(f.model.Requests()), 0)
}

func TestResponderExplainsThroughALinkAndRecordsNothing(t *testing.T) {
	h := newHome(t)
	h.write(ruleFile, sosRules)
	must(t, os.Symlink(binary, h.path("auto-responder")))
	for range 2 {
		p := h.command("--explain", "--json")
		p.Path, p.Args[0] = h.path("auto-responder"), "auto-responder"
		var d struct {
			Respond              bool
			Topic, Reason, Reply string
			Score                float64
		}
		must(t, json.Unmarshal([]byte(h.piped(p, hookInput(-5, 155, 1, "arte, SOS")).stdout), &d))
		equal(t, fmt.Sprintf("%v %s %.2f %s", d.Respond, d.Topic, d.Score, d.Reply), "true sistema 0.93 [main] ¿Te ayudo, Ana?")
	}
	equal(t, h.count(`SELECT (SELECT count(*) FROM outbox) + (SELECT count(*) FROM responder_answers) + (SELECT count(*) FROM responder_judged)`), 0)

	explain := func(stdin string) result { return h.piped(h.command("auto-responder", "--explain"), stdin) }
	h.write(ruleFile, strings.Replace(sosRules, "[1],", "[1]", 1))
	r := explain(hookInput(-5, 155, 1, "sos"))
	has(t, r.stdout, "¿Te ayudo, Ana?")
	has(t, r.stderr, "auto-responder.json:3:", "last good")
	must(t, os.RemoveAll(h.path(".pinza/responder")))
	r = explain(hookInput(-5, 155, 1, "sos"))
	equal(t, r.code, 1)
	has(t, r.stderr, "auto-responder.json:3:")
	has(t, explain("{}").stderr, "stdin must hold a message")
	h.fails(2, "auto-responder")
	h.fails(2, "auto-responder", "--once", "--hook")
}

func TestResponderHookAnswersOnceWithOrWithoutAGateway(t *testing.T) {
	f := newRuledForum(t, []string{"main"})
	f.write(ruleFile, `{globalCooldownMinutes: 0,`+sosRules[1:])
	hook := func(chat, id int64) string {
		r := f.piped(f.command("auto-responder", "--hook", "--json"), hookInput(chat, 155, id, "sos"))
		equal(t, r.code, 0)
		return r.stdout
	}
	const reply = "main_bot 155 [main] ¿Te ayudo, Ana?"
	has(t, hook(ruledChat, 500), `"respond":true`)
	has(t, hook(ruledChat, 500), "already answered")
	has(t, hook(-999, 501), `"respond":false`)
	f.heard(reply)

	f.gateway()
	f.post(telegramtest.Message{ID: 500, Topic: 155, Text: "@main_bot sos"})
	f.heard(reply)
	hook(ruledChat, f.tell(155, "sos"))
	hook(ruledChat, f.tell(155, "@main_bot sos"))
	f.heard(reply, reply, "main_bot 155 ok")
}

func TestResponderOnceHandlesWhatIsUnjudged(t *testing.T) {
	f := newRuledForum(t, []string{"main"}, `agent: {hooks: {onMessage: "auto-responder --hook"}}`)
	g := f.gateway()
	f.tell(155, "sos")
	f.tell(155, "sos también")
	g.stop()
	f.write(ruleFile, sosRules)
	has(t, f.ok("auto-responder", "--once", "--json"), "matched", "cooling down")
	f.write(ruleFile, `{globalCooldownMinutes: 0,`+sosRules[1:])
	lacks(t, f.ok("auto-responder", "--once", "--json"), "sistema")
	f.heard("main_bot 155 [main] ¿Te ayudo, Ana?")
	has(t, f.ok("why", "--json"), "matched", "cooling down")
	lacks(t, g.stderr.String(), "hooks")
}

func TestOnMessageGetsEachAdmittedMessage(t *testing.T) {
	f := newRuledForum(t, []string{"main"}, `agent: {hooks: {onMessage: "cat >> heard.jsonl; echo oops >&2; exit 3"}}`)
	f.gateway()
	f.telegram.Write(telegramtest.Message{From: member, Chat: -999, Text: "another group"}, f.bots...)
	f.settle(1)
	id := f.tell(155, "$(touch x) \"hola\"")
	f.tell(1, "@main_bot hi")
	f.eventually("the hook has run twice", func() bool { return strings.Count(f.read(".pinza/logs/pinza.log"), "oops") == 2 })
	lines := strings.Split(strings.TrimSpace(f.read(workspace+"heard.jsonl")), "\n")
	equal(t, len(lines), 2)
	has(t, lines[0], `"text":"$(touch x) \"hola\""`, `"sender":"Ana"`, fmt.Sprintf(`"chat_id":-1001,"thread_id":155,"message_id":%d`, id))
	f.heard("main_bot 0 ok")
}

func TestAHookScriptAndATurnThatCallTheResponderCauseNoSecondReply(t *testing.T) {
	f := newRuledForum(t, []string{"main"}, `agent: {hooks: {onMessage: "cat | auto-responder --hook >> hook.txt"}}`)
	f.write(ruleFile, `{globalCooldownMinutes: 0,`+sosRules[1:])
	f.gateway()
	f.tell(155, "sos")
	f.eventually("the hook has run", func() bool { return strings.Contains(f.read(workspace+"hook.txt"), "has taken this message itself") })
	has(t, f.use(modeltest.Use("exec", "command", "auto-responder --once --json")), `{"decisions":[]}`)
	f.heard("main_bot 155 [main] ¿Te ayudo, Ana?")
}

func TestScoutOpensAQuietTopicOnce(t *testing.T) {
	f := newRuledForum(t, []string{"main"})
	g := f.gateway()
	f.write(ruleFile, fmt.Sprintf(`{scout: {enabled: true, quietMinutes: 0.005, activeHours: {start: "00:00", end: "24:00"}},
		topics: {arte: {chat_ids: [%d, -999], thread_ids: [5], openers: ["¿Qué hay de {topic}?", "¿Y hoy?"]}}}`, ruledChat))
	f.eventually("the scout posts", func() bool { return len(f.telegram.Posted(0)) == 1 })
	g.stop()
	f.gateway()
	f.tell(5, "aquí")
	f.eventually("it posts again", func() bool { return len(f.telegram.Posted(0)) >= 2 })
	f.heard("main_bot 5 ¿Qué hay de arte?", "main_bot 5 ¿Y hoy?")
}
