package e2e

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pinza/internal/channel/telegram/telegramtest"
	"pinza/internal/model/modeltest"
)

// A trigger fires at the nth thing that a gateway does: a poll, a model call or a send.
type trigger struct {
	left  atomic.Int64
	fired chan struct{}
}

func (t *trigger) step() {
	if t.left.Add(-1) == 0 {
		close(t.fired)
	}
}

// twoParts is an answer that is sent as two messages, each starting with its word.
func twoParts(word string) modeltest.Reply {
	padding := strings.Repeat(".", 70)
	return modeltest.Say(word + "a " + padding + "\n\n" + word + "b " + padding)
}

func TestKillsLoseNoMessageAndRepeatOnlyThePartInFlight(t *testing.T) {
	const rounds, chats = 200, 4
	h := newChatHome(t, `dmPolicy: "open", allowFrom: ["*"], textChunkLimit: 100`)
	var armed atomic.Pointer[trigger]
	armed.Store(&trigger{})
	h.tg.Intercept(func(c telegramtest.Call) *telegramtest.Fault {
		if c.Method == "getUpdates" || c.Method == "sendMessage" {
			armed.Load().step()
		}
		return nil
	})
	h.model.Script(func(r modeltest.Request) modeltest.Reply {
		armed.Load().step()
		return twoParts(lastWord(r.Last()))
	})

	random := rand.New(rand.NewPCG(3, 12))
	want := map[int64][]string{}
	// unrecorded counts, for each part, the kills that found it next in its chat's outbox.
	unrecorded := map[string]int{}
	for round := range rounds {
		chat, word := int64(1+random.IntN(chats)), fmt.Sprint("m", round)
		h.bot.Write(letter{From: chat, Text: word})
		want[chat] = append(want[chat], word+"a", word+"b")

		next := &trigger{fired: make(chan struct{})}
		next.left.Store(int64(1 + random.IntN(8)))
		armed.Store(next)
		p := h.start("gateway", "--port", "0")
		h.eventually("the round's step comes, or the work ends", func() bool {
			select {
			case <-next.fired:
				return true
			case <-time.After(20 * time.Millisecond):
				return slices.ContainsFunc(h.tg.Texts(chat), func(s string) bool { return strings.HasPrefix(s, word+"b ") })
			}
		})
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		p.kill()
		for _, part := range h.nextParts() {
			unrecorded[part]++
		}
	}

	h.gateway()
	h.eventually("everything is answered and sent", func() bool {
		return h.bot.Unconfirmed() == 0 && h.count(`SELECT count(*) FROM outbox WHERE state = 'sent'`) == rounds
	})
	repeats := 0
	for chat, parts := range want {
		var got []string
		for _, text := range h.tg.Texts(chat) {
			part, _, _ := strings.Cut(text, " ")
			if len(got) == 0 || got[len(got)-1] != part {
				got = append(got, part)
			} else if repeats, unrecorded[part] = repeats+1, unrecorded[part]-1; unrecorded[part] < 0 {
				t.Errorf("%s was repeated, but no kill came between its send and its record", part)
			}
		}
		equal(t, strings.Join(got, " "), strings.Join(parts, " "))
	}
	equal(t, h.count(`SELECT count(*) FROM transcript`), 2*rounds)
	t.Logf("%d kills, %d model calls, %d of %d parts repeated", rounds, len(h.model.Requests()), repeats, 2*rounds)
}

// nextParts returns the part that each chat's outbox would send next.
func (h *chatHome) nextParts() []string {
	db, err := sql.Open("sqlite3", "file:"+h.path(".pinza/pinza.db"))
	must(h.T, err)
	defer db.Close()
	var parts string
	must(h.T, db.QueryRow(`SELECT coalesce(group_concat(part, ' '), '') FROM (
		SELECT substr(text, 1, instr(text, 'a ') - 1) || iif(parts_sent = 0, 'a', 'b') AS part, min(id)
		FROM outbox WHERE state = 'pending' AND parts_sent < 2 GROUP BY chat)`).Scan(&parts))
	return strings.Fields(parts)
}

func TestSixteenChatsRunInParallelEachInOrder(t *testing.T) {
	const chats, each = 16, 20
	h := newChatHome(t, `dmPolicy: "open", allowFrom: ["*"]`)
	var together sync.WaitGroup
	together.Add(chats)
	h.model.Script(func(r modeltest.Request) modeltest.Reply {
		if lastWord(r.Last()) == "0" { // the model answers nobody until all sixteen are asking
			together.Done()
			together.Wait()
		}
		return modeltest.Say(lastWord(r.Last()))
	})
	h.gateway()
	var want []string
	for n := range each {
		want = append(want, fmt.Sprint(n))
		for chat := range int64(chats) {
			h.bot.Write(letter{From: chat + 1, Text: fmt.Sprint(n)})
		}
	}
	for chat := range int64(chats) {
		h.await(chat+1, each)
		equal(t, h.transcriptOf(chat+1), strings.Join(want, "|"))
	}
}
