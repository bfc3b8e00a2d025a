package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/model/modeltest"
)

// The people and the group that these tests know.
const (
	ownerID, memberID, strangerID = 111, 222, 333
	groupID                       = -1001
)

type letter = telegramtest.Message

// A chatHome is a home with a Telegram bot, an owner and a second allowed person.
type chatHome struct {
	*home
	tg  *telegramtest.Server
	bot *telegramtest.Bot
}

// newChatHome merges block over channels.telegram, and settings over the rest.
func newChatHome(t *testing.T, block string, settings ...string) *chatHome {
	h := &chatHome{home: bareHome(t), tg: telegramtest.NewServer(t)}
	h.bot = h.tg.AddBot("pinza_bot")
	h.reconfigure(block, settings...)
	return h
}

func (h *chatHome) reconfigure(block string, settings ...string) {
	h.configure(append([]string{
		fmt.Sprintf(`commands: {ownerAllowFrom: ["telegram:%d"]},
			channels: {telegram: {botToken: %q, apiRoot: %q, allowFrom: [%d], rateLimit: false, streaming: "off"}}`, ownerID, h.bot.Token, h.tg.URL, memberID),
		"channels: {telegram: {" + block + "}}",
	}, settings...)...)
}

// echo has the model answer with the last word that it was told.
func (h *chatHome) echo() {
	h.model.Script(func(r modeltest.Request) modeltest.Reply { return modeltest.Say("re " + lastWord(r.Last())) })
}

// lastWord leaves out the time stamp.
func lastWord(s string) string {
	s, _, _ = strings.Cut(s, "\n[")
	return s[strings.LastIndexAny(s, " \n")+1:]
}

// await returns a chat's messages once it has at least n.
func (h *chatHome) await(chat int64, n int) []telegramtest.Posted {
	h.Helper()
	h.eventually(fmt.Sprintf("chat %d has %d messages", chat, n), func() bool { return len(h.tg.Posted(chat)) >= n })
	return h.tg.Posted(chat)
}

// ask writes a message and returns the first that answers it.
func (h *chatHome) ask(m letter) telegramtest.Posted {
	h.Helper()
	chat := m.Chat
	if chat == 0 {
		chat = m.From
	}
	n := len(h.tg.Posted(chat))
	h.bot.Write(m)
	return h.await(chat, n+1)[n]
}

type whyEvent struct{ ID, Outcome, Reason, Delivery, MessageID, Chat, Agent, Text string }

func (h *chatHome) events() []whyEvent {
	var report struct{ Events []whyEvent }
	h.json(&report, "why", "--limit", "1000")
	return report.Events
}

// fate waits until a message and its reply have ended, and returns how.
func (h *chatHome) fate(id int64) (event whyEvent) {
	h.Helper()
	h.eventually(fmt.Sprintf("message %d has an outcome", id), func() bool {
		for _, event = range h.events() {
			if event.MessageID == fmt.Sprint(id) {
				return event.Outcome != "pending"
			}
		}
		return false
	})
	return event
}

// ends writes a message, and checks its outcome and part of its reason.
func (h *chatHome) ends(m letter, outcome, reason string) {
	h.Helper()
	event := h.fate(h.bot.Write(m))
	equal(h, event.Outcome, outcome)
	has(h, event.Reason, reason)
}

func (h *chatHome) transcriptOf(chat int64) string { return strings.Join(h.tg.Texts(chat), "|") }

func (h *chatHome) health() string {
	var status struct {
		Channels []struct{ State, Detail string }
	}
	h.json(&status, "status")
	return fmt.Sprint(status.Channels)
}

func (h *chatHome) awaitHealth(want string) {
	h.Helper()
	h.eventually("the channel is "+want, func() bool { return strings.Contains(h.health(), want) })
}
