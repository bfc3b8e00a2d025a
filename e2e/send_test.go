package e2e

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"pinza/internal/channel/channeltest"
	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/model/modeltest"
)

func TestMessageSendWorksWithOrWithoutAGateway(t *testing.T) {
	h := newChatHome(t, "")
	h.write("chart.png", string(channeltest.PNG()))
	h.write("año.txt", "figures")
	h.bot.Write(letter{From: ownerID, Text: "for the gateway"})
	equal(t, h.ok("message", "send", "--channel", "telegram", "--target", "-1001", "--thread-id", "7", "--message", "**Hi**", "--media", "chart.png"), "Sent.")
	equal(t, len(h.tg.Calls()), 1) // and so it did not poll

	h.gateway()
	must(t, os.Symlink(binary, h.path("openclaw")))
	p := h.command("message", "send", "--target", "telegram:-1001:topic:1", "--media", "~/año.txt")
	p.Path, p.Args[0] = h.path("openclaw"), "openclaw"
	must(t, p.Start())
	equal(t, p.wait().code, 0)

	posted := h.tg.Posted(groupID)
	equal(t, posted[0].Photo && posted[0].Topic == 7 && posted[0].HTML == "<b>Hi</b>", true)
	equal(t, posted[1].File.Name+string(posted[1].File.Data), "año.txtfigures")
	equal(t, posted[1].Topic, 0)
	has(t, h.ok("why", "out-1"), "telegram:-1001:topic:7", "sent")
	has(t, h.fails(1, "why", "out-9"), "no message out-9")
}

func TestMessageSendSaysWhyItCouldNot(t *testing.T) {
	h := newChatHome(t, "")
	send := func(code int, args ...string) string {
		return h.fails(code, append([]string{"message", "send"}, args...)...)
	}
	has(t, send(2, "-m", "x"), "--target")
	has(t, send(2, "-t", "1"), "--message")
	has(t, send(1, "-t", "Ana", "-m", "x"), "not a Telegram chat")
	has(t, send(1, "-t", "1", "-m", "x", "--thread-id", "seven"), "not a number")
	has(t, send(1, "-t", "1", "-m", "x", "--channel", "signal"), "signal is not set up", "telegram")
	has(t, send(1, "-t", "1", "--media", "gone.png"), "gone.png")
	h.refuseSends("", 1, telegramtest.Fault{Code: 403, Description: "Forbidden: bot was blocked by the user"})
	has(t, send(1, "-t", "1", "-m", "blocked"), "blocked by the user")

	h.refuseSends("", 99, telegramtest.Fault{Code: 502})
	has(t, send(1, "-t", "1", "-m", "kept"), "stays in the outbox")
	h.tg.Intercept(nil)
	h.gateway()
	equal(t, h.await(1, 1)[0].Text, "kept")
}

func TestTheMessageToolIsFoundAndIsTheOwners(t *testing.T) {
	h := newChatHome(t, "")
	has(t, h.use(modeltest.Use("tool_search", "query", "send a telegram message")), "message: Send")
	lacks(t, strings.Join(h.model.Latest().ToolNames(), " "), "message")
	call := modeltest.Use("tool_call", "name", "message", "arguments", object{"action": "send", "target": 222, "message": "Dinner at 8"})
	has(t, h.use(call), "Sent to telegram:222")
	has(t, h.use(modeltest.Use("message", "target", "222", "media", "/etc/passwd")), "refused")

	h.gateway()
	h.model.Then(call, modeltest.Say("no"))
	h.ask(letter{From: memberID, Text: "go"})
	has(t, h.model.Latest().Last(), "owner only")
	equal(t, h.transcriptOf(memberID), "Dinner at 8|no")

	h.model.Then(modeltest.Use("message", "message", "Here it is."), modeltest.Say("Here it is."))
	h.ends(letter{From: ownerID, Text: "go"}, "answered", "sent itself")
	equal(t, h.transcriptOf(ownerID), "Here it is.")
}

func TestAScriptsOwnMessageArrivesOnce(t *testing.T) {
	const report = "Sales: 12\nStock: 3"
	h := newChatHome(t, `groupPolicy: "open"`)
	h.write(workspace+"report.sh", `openclaw message send --channel telegram --target -1001 --message "`+report+`" && echo "`+report+`"`)
	h.gateway()
	run := modeltest.Use("exec", "command", "sh report.sh")
	for _, c := range []struct {
		turn []modeltest.Reply
		more string
	}{
		{[]modeltest.Reply{run, modeltest.Say(report)}, ""},
		{[]modeltest.Reply{run, modeltest.Say("Here is the report:\n\n- **Sales:** 12\n- **Stock:** 3")}, ""},
		{[]modeltest.Reply{run, modeltest.Say("NO_REPLY")}, ""},
		{[]modeltest.Reply{modeltest.Use("exec", "command", "sh report.sh", "reply", true)}, ""},
		{[]modeltest.Reply{run, modeltest.Say(report + "\nOrder more soon.")}, "|Order more soon."},
	} {
		h.model.Then(c.turn...)
		before := len(h.tg.Posted(groupID))
		h.ends(letter{From: ownerID, Chat: groupID, Topic: 7, Text: "@pinza_bot report"}, "answered", "")
		equal(t, strings.Join(h.tg.Texts(groupID)[before:], "|"), report+c.more)
		equal(t, h.tg.Posted(groupID)[before].Topic, 7)
	}
}

func TestARunsTokenIsForOneChatAndEndsWithTheTurn(t *testing.T) {
	h := newChatHome(t, "")
	h.gateway()
	h.model.Then(modeltest.Use("exec", "command", `env | grep PINZA_RUN > run.env
		HOME=/nowhere pinza message send -m mine; pinza message send -t 222 -m theirs`), modeltest.Say("done"))
	h.ends(letter{From: ownerID, Text: "go"}, "answered", "")
	has(t, h.model.Latest().Last(), "only to that turn's chat, telegram:111")
	h.env = append(h.env, strings.Fields(h.read(workspace+"run.env"))...)
	has(t, h.fails(1, "message", "send", "-m", "late"), "has ended")
	equal(t, h.transcriptOf(0), "mine|done")
}

func TestMediaLinesAttachFilesWithinReach(t *testing.T) {
	h := newChatHome(t, "")
	h.write(workspace+"my chart.png", string(channeltest.PNG()))
	h.write(workspace+"notes.txt", "notes")
	h.write("private.txt", "private")
	must(t, os.Chtimes(h.path("private.txt"), time.Time{}, time.Now().Add(-time.Hour)))
	h.gateway()
	h.model.Then(modeltest.Say("[[reply_to_current]] Look:\nMEDIA: `my chart.png`\nMEDIA:notes.txt\n```\nMEDIA:quoted.png\n```"))
	h.ends(letter{From: ownerID, Text: "go"}, "answered", "")
	posted := h.tg.Posted(ownerID)
	equal(t, h.transcriptOf(ownerID), "Look:\nMEDIA:quoted.png|")
	equal(t, posted[0].Photo && bytes.Equal(posted[0].File.Data, channeltest.PNG()), true)
	equal(t, posted[1].File.Name, "notes.txt")

	for _, source := range []string{"~/private.txt", "../pinza.db", "gone.png", h.model.URL + "/v1/models"} {
		h.model.Then(modeltest.Say("MEDIA:" + source))
		p := h.ask(letter{From: ownerID, Text: "go"})
		has(t, p.Text, "was not attached")
		equal(t, p.File.Name, "")
	}
	h.model.Then(modeltest.Say("MEDIA:notes.txt"))
	equal(t, h.ask(letter{From: memberID, Text: "go"}).Text, "⚠️ notes.txt could not be attached.")
}
