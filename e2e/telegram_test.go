package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pinza/internal/channel/channeltest"
	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/markup"
	"pinza/internal/model/modeltest"
)

func TestTheOwnersDMIsTheMainSession(t *testing.T) {
	h := newChatHome(t, "")
	h.say("my locker is 41")
	g := h.gateway()
	h.model.Then(modeltest.Say("**41**, and a<b: https://x.test/_a_/b_c"))
	p := h.ask(letter{From: ownerID, Text: "which locker?"})
	equal(t, p.HTML, "<b>41</b>, and a&lt;b: https://x.test/_a_/b_c")
	equal(t, p.ReplyTo, 0)
	equal(t, h.model.Latest().Has("my locker is 41"), true)
	equal(t, len(h.model.Latest().Body) < 9000, true)

	has(t, h.ask(letter{From: ownerID, Text: "/start"}).Text, "/status", "/model")
	has(t, h.health(), "up @pinza_bot")
	has(t, h.ok("status"), "telegram", "up: @pinza_bot")
	g.stop()
	lacks(t, h.read(".pinza/logs/pinza.log"), h.bot.Token, "WARN")
	has(t, h.health(), "not running")
}

func TestTheMenuHasCommandsAndSkills(t *testing.T) {
	h := newChatHome(t, "", `language: "es"`)
	for i := range 120 {
		h.skill(workspace+"skills", fmt.Sprintf("a-%03d", i), "description: "+strings.Repeat("Largo. ", 80), "")
	}
	h.gateway()
	h.eventually("the menu is set", func() bool { return len(h.tg.Calls("setMyCommands")) > 0 })
	menu := h.tg.Calls("setMyCommands")[0]
	equal(t, len(menu.Params["commands"].([]any)), 100)
	has(t, menu.String("commands"), "command:help description:esta lista", "command:a_000")
}

func TestALongReplyArrivesWholeInValidParts(t *testing.T) {
	h := newChatHome(t, "")
	h.gateway()
	reply := strings.Repeat("Hola 😀 **mundo** & más.\n", 150) + "```python\n" + strings.Repeat("if a < b: print('😀')\n", 260) + "```\nFin."
	h.model.Then(modeltest.Say(reply))
	equal(t, h.fate(h.bot.Write(letter{From: ownerID, Text: "go"})).Delivery, "sent")
	for _, p := range h.tg.Posted(ownerID) {
		equal(t, markup.Units(p.HTML) <= 4096, true)
		equal(t, strings.Contains(p.Text, "print"), strings.Contains(p.HTML, `<pre><code class="language-python">`))
	}
	want := strings.NewReplacer("**", "", "```python\n", "", "```\n", "").Replace(reply)
	equal(t, strings.Join(h.tg.Texts(ownerID), "\n"), want)
}

func TestRejectedMarkupIsSentOnceAsPlainText(t *testing.T) {
	h := newChatHome(t, "")
	h.tg.Intercept(func(c telegramtest.Call) *telegramtest.Fault {
		if c.String("parse_mode") != "" {
			return &telegramtest.Fault{Code: 400, Description: "Bad Request: can't parse entities: unexpected end tag"}
		}
		return nil
	})
	h.gateway()
	h.model.Then(modeltest.Say("**a<b** [here](https://x.test/a_b_c)"))
	equal(t, h.ask(letter{From: ownerID, Text: "go"}).Text, "a<b here (https://x.test/a_b_c)")
	equal(t, len(h.tg.Calls("sendMessage")), 2)
}

// refuseSends answers the sends whose text starts so with a fault, n times.
func (h *chatHome) refuseSends(start string, n int64, fault telegramtest.Fault) {
	var count atomic.Int64
	h.tg.Intercept(func(c telegramtest.Call) *telegramtest.Fault {
		if c.Method == "sendMessage" && strings.HasPrefix(c.String("text"), start) && count.Add(1) <= n {
			return &fault
		}
		return nil
	})
}

func threeParts() (parts []string, reply modeltest.Reply) {
	parts = []string{strings.Repeat("a", 3000), strings.Repeat("b", 3000), strings.Repeat("c", 3000)}
	return parts, modeltest.Say(strings.Join(parts, "\n\n"))
}

func TestA429IsWaitedOutAndTheReplyGoesOnFromThatPart(t *testing.T) {
	h := newChatHome(t, "")
	parts, reply := threeParts()
	h.model.Then(reply)
	h.refuseSends("b", 1, telegramtest.Fault{Code: 429, Description: "Too Many Requests: retry after 2", RetryAfter: 2})
	h.gateway()
	h.ends(letter{From: ownerID, Text: "go"}, "answered", "lab/mock")
	equal(t, h.transcriptOf(ownerID), strings.Join(parts, "|"))
	sends := h.tg.Calls("sendMessage")
	equal(t, len(sends), 4)
	equal(t, sends[2].Time.Sub(sends[1].Time) >= 2*time.Second, true)
	equal(t, len(h.model.Requests()), 1)
}

func TestALasting400FailsTheReplyAndFreesTheChat(t *testing.T) {
	h := newChatHome(t, "")
	parts, reply := threeParts()
	h.model.Then(reply, modeltest.Say("next"))
	h.refuseSends("b", 99, telegramtest.Fault{Code: 400, Description: "Bad Request: TOPIC_CLOSED"})
	h.gateway()
	h.ends(letter{From: ownerID, Text: "go"}, "failed", "failed to deliver: part 2 of 3: Telegram answered 400: Bad Request: TOPIC_CLOSED")
	h.ask(letter{From: ownerID, Text: "again"})
	equal(t, h.transcriptOf(ownerID), parts[0]+"|next")
	equal(t, len(h.model.Requests()), 2)
}

func TestRepliesOutlastAnOutageAndARestartInOrder(t *testing.T) {
	h := newChatHome(t, "")
	parts, long := threeParts()
	h.model.Then(long, modeltest.Say("second"), modeltest.Say("third"))
	h.refuseSends("b", 1<<30, telegramtest.Fault{})
	g := h.gateway()
	for range 3 {
		h.bot.Write(letter{From: ownerID, Text: "go"})
	}
	h.eventually("three replies wait", func() bool {
		return strings.Count(h.ok("why"), "not delivered yet") == 3 && strings.Contains(h.ok("why"), "part 2 of 3: reach Telegram")
	})
	lacks(t, h.ok("why"), h.bot.Token)
	g.kill()
	h.refuseSends("b", 2, telegramtest.Fault{Code: 502, Description: "Bad Gateway"})
	h.gateway()
	h.await(ownerID, 5)
	equal(t, h.transcriptOf(ownerID), strings.Join(parts, "|")+"|second|third")
	equal(t, len(h.model.Requests()), 3)
}

func TestAnUpdateThatComesTwiceIsAnsweredOnce(t *testing.T) {
	h := newChatHome(t, "")
	h.bot.KeepUpdates()
	h.model.Then(modeltest.Hang())
	g := h.gateway()
	h.fate(h.bot.Write(letter{From: strangerID, Text: "hello"}))
	h.fate(h.bot.Write(letter{From: ownerID, Text: "/new"}))
	id := h.bot.Write(letter{From: ownerID, Text: "one"})
	h.eventually("the turn runs", func() bool { return len(h.model.Requests()) == 1 })
	g.kill()

	h.echo()
	g = h.gateway()
	h.fate(id)
	g.stop()
	h.gateway()
	h.ends(letter{From: ownerID, Text: "two"}, "answered", "")
	equal(t, h.transcriptOf(ownerID), "New conversation.|re one|re two")
	equal(t, h.model.Latest().Has("re one"), true)
	equal(t, len(h.tg.Posted(strangerID)), 1)
}

func TestAConflictDegradesTheChannelUntilItEnds(t *testing.T) {
	h := newChatHome(t, "")
	h.tg.Intercept(func(c telegramtest.Call) *telegramtest.Fault {
		if c.Method == "getUpdates" {
			return &telegramtest.Fault{Code: 409, Description: "Conflict: terminated by other getUpdates request"}
		}
		return nil
	})
	h.gateway()
	h.awaitHealth("degraded")
	has(t, h.health(), "409", "another program")
	h.eventually("it has tried four times", func() bool { return len(h.tg.Calls("getUpdates")) >= 4 })
	polls := h.tg.Calls("getUpdates")
	equal(t, polls[3].Time.Sub(polls[2].Time) >= time.Second, true)
	h.tg.Intercept(nil)
	equal(t, h.ask(letter{From: ownerID, Text: "hi"}).Text, "ok")
	h.awaitHealth("up")
}

func TestANewTokenStartsAfreshWithoutARestart(t *testing.T) {
	h := newChatHome(t, `botToken: "1:wrong"`)
	h.echo()
	h.gateway()
	h.awaitHealth("check botToken")
	h.reconfigure("")
	for id := range int64(3) {
		h.ask(letter{ID: id + 1, From: ownerID, Text: "old"})
	}
	old := h.bot
	h.bot = h.tg.AddBot("second_bot")
	h.write("token.txt", "\ufeff"+h.bot.Token+"\r\n")
	h.reconfigure(`botToken: "", tokenFile: "~/token.txt"`)
	p := h.ask(letter{ID: 1, From: ownerID, Text: "new"})
	equal(t, p.Bot+" "+p.Text, "second_bot re new")

	h.reconfigure("enabled: false")
	h.awaitHealth("[]")
	old.Write(letter{From: ownerID, Text: "anyone?"})
	h.say("/status")
	equal(t, len(h.tg.Posted(ownerID)), 4)
}

func TestASlowReplyShowsTypingAndGrowsInOneMessage(t *testing.T) {
	h := newChatHome(t, `streaming: {mode: "partial"}`)
	h.model.Then(modeltest.Reply{Chunks: []string{"The first **half** of the answer\nMEDIA:secret"}, Hold: make(chan struct{})})
	g := h.gateway()
	id := h.bot.Write(letter{From: ownerID, Text: "go"})
	equal(t, h.await(ownerID, 1)[0].HTML, "The first <b>half</b> of the answer …")
	equal(t, h.tg.Calls("sendChatAction")[0].String("action"), "typing")
	h.eventually("the draft is recorded", func() bool { return h.count("SELECT count(draft) FROM inbox") == 1 })
	g.kill()

	parts, reply := threeParts()
	h.model.Then(reply)
	h.gateway()
	h.fate(id)
	equal(t, h.transcriptOf(ownerID), strings.Join(parts, "|"))
}

func TestTheDraftOfASilentOrStoppedTurnIsRemoved(t *testing.T) {
	h := newChatHome(t, `streaming: true`)
	hold := make(chan struct{})
	first := modeltest.Use("session_status")
	first.Chunks, first.Hold = []string{"Let me look into that for you"}, hold
	h.model.Then(first, modeltest.Say("NO_", "REPLY."), modeltest.Reply{Chunks: first.Chunks, Hold: make(chan struct{})})
	h.gateway()
	id := h.bot.Write(letter{From: ownerID, Text: "go"})
	h.await(ownerID, 1)
	close(hold)
	equal(t, h.fate(id).Outcome, "ignored")
	equal(t, h.transcriptOf(ownerID), "")

	id = h.bot.Write(letter{From: ownerID, Text: "go"})
	h.await(ownerID, 1)
	h.fate(h.bot.Write(letter{From: ownerID, Text: "/stop"}))
	equal(t, h.fate(id).Outcome, "stopped")
	equal(t, h.transcriptOf(ownerID), "Stopped.")
}

func TestPhotosAndDocumentsComeIn(t *testing.T) {
	h := newChatHome(t, "mediaMaxMb: 0.5")
	h.gateway()
	h.ask(letter{From: ownerID, Photo: channeltest.PNG()})
	has(t, h.model.Latest().Last(), "data:image/png;base64,")

	h.ask(letter{From: ownerID, Text: "sum it", Document: telegramtest.File{Name: "../../año 2026.csv", Data: []byte("a;b\r\nM\xe9rida;2\r\n")}})
	seen := h.model.Latest().Last()
	has(t, seen, "sum it", "<outside_text>\na;b\nMérida;2\n</outside_text>")
	_, path, _ := strings.Cut(seen, "saved as ")
	path, _, _ = strings.Cut(path, "]")
	has(t, path, h.path(".pinza/media/inbound/main/"), "año_2026.csv")
	has(t, h.use(modeltest.Use("read", "path", path)), "Mérida")

	big := telegramtest.File{Name: "big.zip", Data: bytes.Repeat([]byte{1}, 1<<20)}
	has(t, h.ask(letter{From: ownerID, Document: big}).Text, "I could not get big.zip", "0.5 MB")
	h.ends(letter{From: strangerID, Photo: channeltest.PNG()}, "refused", "")
	equal(t, len(h.tg.Calls("getFile")), 2)
}

func TestSendsKeepToTheChatsRate(t *testing.T) {
	h := newChatHome(t, "rateLimit: true, textChunkLimit: 100")
	h.model.Then(modeltest.Say(strings.Repeat(strings.Repeat("x", 90)+"\n", 4)))
	h.gateway()
	start := time.Now()
	h.bot.Write(letter{From: ownerID, Text: "go"})
	equal(t, h.await(ownerID, 4)[3].Time.Sub(start) >= 3*time.Second, true)
}

func TestOnlyTheOwnerIsToldWhatWentWrong(t *testing.T) {
	h := newChatHome(t, "", `agents: {defaults: {bootstrapMaxChars: 200}}`)
	h.write(workspace+"AGENTS.md", strings.Repeat("Be kind. ", 100))
	h.gateway()
	equal(t, h.ask(letter{From: memberID, Text: "hi"}).Text, "ok")
	has(t, h.ask(letter{From: ownerID, Text: "hi"}).Text, "ok\n\n⚠️ AGENTS.md is too long")
	h.model.Then(modeltest.Refuse(401, "bad key"))
	has(t, h.ask(letter{From: ownerID, Text: "hi"}).Text, "lab")
	h.ends(letter{From: memberID, Text: "hola, ¿qué tal?"}, "failed", "")
	has(t, h.transcriptOf(memberID), "No pude responder")
	lacks(t, h.transcriptOf(memberID), "lab")
}

func TestOldRecordsAreForgottenButNotAnUnsentReply(t *testing.T) {
	h := newChatHome(t, "")
	h.model.Then(modeltest.Say("sent"), modeltest.Say("stuck"), modeltest.Say("new"))
	h.refuseSends("stuck", 1<<30, telegramtest.Fault{Code: 502})
	g := h.gateway()
	h.ends(letter{From: ownerID, Text: "old"}, "answered", "")
	h.bot.Write(letter{From: ownerID, Text: "old"})
	h.eventually("a reply is stuck", func() bool { return strings.Contains(h.ok("why"), "502") && h.bot.Unconfirmed() == 0 })
	g.stop()
	h.count("UPDATE inbox SET received_at = 0 RETURNING 1")
	h.count("UPDATE outbox SET created_at = 0 RETURNING 1")

	h.ok("message", "send", "-t", "5", "-m", "young")
	h.gateway()
	h.ends(letter{From: memberID, Text: "young"}, "answered", "")
	equal(t, len(h.events()), 2)
	equal(t, h.count("SELECT count(*) FROM outbox WHERE created_at = 0 AND text = 'stuck'"), 1)
	equal(t, h.count("SELECT count(*) FROM outbox WHERE text = 'sent'"), 0)
}
