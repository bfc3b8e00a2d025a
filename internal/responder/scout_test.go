package responder

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

type groups struct {
	db            *store.DB
	listed, posts []string
}

func (g *groups) Listed() []string { return g.listed }

func (*groups) Reach(place chat.Address) (chat.Address, bool) { return place, place.Chat != "-666" }

func (g *groups) Post(to chat.Address, text string, also func(*store.Tx) error) error {
	g.posts = append(g.posts, time.Now().UTC().Format("Jan 2 15:04 ")+to.String()+" "+text)
	return g.db.Write(also)
}

// scout runs until nothing is due, and returns what was posted.
func (a *agent) scout() []string {
	g := &groups{db: a.Record.DB, listed: a.listed}
	for wakes := 0; ; wakes++ {
		next, err := a.Scout(a.Context(), g)
		if err != nil || wakes > 3 {
			a.Fatalf("woke %d times: %v", wakes, err)
		}
		if next.IsZero() {
			return g.posts
		}
		time.Sleep(time.Until(next))
	}
}

func (a *agent) expectPosts(want ...string) {
	a.Helper()
	if got := a.scout(); !slices.Equal(got, want) {
		a.Errorf("posted %q, want %q", got, want)
	}
}

// The fake clock starts on 1 January at midnight, UTC.
func TestScoutOpensOnceWithinHoursUntilAPersonWrites(t *testing.T) {
	rules := `{scout: {enabled: true, quietMinutes: 120}, topics: {arte: {thread_ids: [5], openers: ["{agent}: ¿{topic}?", "¿Y hoy?"]}}}`
	withAgent(t, strings.Replace(rules, "enabled: true, ", "", 1), func(a *agent) {
		a.judge(a.message("5", "buenas"))
		a.judge(a.message("6", "not listed"))
		a.expectPosts()
		a.write(rules)
		a.expectPosts("Jan 1 09:00 telegram:-100:topic:5 Healer: ¿arte?")

		bot := a.message("5", "beep")
		bot.Bot = true
		a.judge(bot)
		time.Sleep(48 * time.Hour)
		a.restart()
		a.expectPosts()

		a.judge(a.message("5", "aquí estoy"))
		a.expectPosts("Jan 3 11:00 telegram:-100:topic:5 ¿Y hoy?")
	})
}

func TestScoutKnowsNamedChatsAndKeepsToAccess(t *testing.T) {
	rules := `{maxResponsesPerMinute: 1, scout: {enabled: true, quietMinutes: 60, activeHours: {start: "22:00", end: "2:00", timezone: "Europe/Madrid"}},
		topics: {a: {chat_ids: ["1@g.us", -666, -100], thread_ids: [5]}, never: {chat_ids: [-300], quietMinutes: 0}}}`
	withAgent(t, rules, func(a *agent) {
		a.expectPosts("Jan 1 21:00 telegram:-100:topic:5 "+stockOpener.EN, "Jan 1 21:01 whatsapp:1@g.us "+stockOpener.EN)
	})
}

func TestScoutTakesTheOnlyListedForum(t *testing.T) {
	withAgent(t, `{scout: {enabled: true}, topics: {a: {thread_ids: [1, 5], openers: "hola"}}}`, func(a *agent) {
		a.listed = []string{"-100", "-200"}
		a.expectPosts()
		a.listed = []string{"-100", "-666"}
		a.expectPosts("Jan 2 09:00 telegram:-100 hola", "Jan 2 09:00 telegram:-100:topic:5 hola")
	})
}
