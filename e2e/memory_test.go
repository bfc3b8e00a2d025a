package e2e

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	. "pinza/internal/model/modeltest"
)

type memoryItem struct {
	ID, Layer, Text, Fidelity, Scope, Source, SupersededBy string
	Confidence, Score                                      float64
	Uses                                                   int
	Untrusted, Promoted                                    bool
	History                                                []memoryItem
}

func (h *home) remember(args ...string) string {
	h.Helper()
	return h.ok(append([]string{"memory", "add"}, args...)...)
}

func (h *home) memory(id string) (m memoryItem) {
	h.Helper()
	h.json(&m, "memory", "show", id)
	return m
}

func (h *home) memories(flags ...string) []memoryItem {
	h.Helper()
	var page struct{ Memories []memoryItem }
	h.json(&page, append([]string{"memory", "list", "--limit", "1000"}, flags...)...)
	return page.Memories
}

// bestMemory returns the first result of a search, or the zero one.
func (h *home) bestMemory(query string, flags ...string) memoryItem {
	h.Helper()
	return append(h.searchBatch([]string{query}, flags...)[0], memoryItem{})[0]
}

func yearsAhead(years float64) string {
	return time.Now().Add(time.Duration(years * 365 * 24 * float64(time.Hour))).Format(time.RFC3339)
}

// filesHolding returns the files of the state folder whose bytes have s.
func (h *home) filesHolding(s string) (names []string) {
	must(h.T, filepath.WalkDir(h.path(".pinza"), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(s)) {
			names = append(names, strings.TrimPrefix(path, h.path(".pinza")+"/"))
		}
		return err
	}))
	return names
}

func TestMemoryFindsAnyLanguageByKeywords(t *testing.T) {
	h := newHome(t)
	chinese, spanish, english := h.remember("周五去上海开会用Zoom"), h.remember("reunión en Mérida"), h.remember("Tom bought two kayaks")
	cat := h.remember("我的猫叫小白")
	want := map[string]string{"上海": chinese, "Zoom": chinese, "cuando es la reunion": spanish, "MERIDA": spanish, "reuniones": spanish,
		"who buys a kayak?": english, "猫": cat, "我的猫叫什么名字？": cat,
		`"Tom" AND (kayak* OR NEAR/2) -- '; DROP TABLE`: english, "": "", "?!*": "", "\x01\u202e": "", "volcano": "", strings.Repeat("a b ", 50_000) + "kayak": english}
	queries := slices.Collect(maps.Keys(want))
	for i, results := range h.searchBatch(queries) {
		if got := append(results, memoryItem{})[0].ID; got != want[queries[i]] {
			t.Errorf("%.40q found %q, want %q", queries[i], got, want[queries[i]])
		}
	}
	has(t, h.fails(2, "memory", "add", "x", "--importance", "2"), "from 0 to 1")
	has(t, h.fails(1, "memory", "add", " "), "needs some text")
	has(t, h.fails(1, "memory", "show", "nothing"), "no such memory")
	has(t, h.fails(1, "memory", "search", "x", "--layer", "dreams"), "not one of")
}

func TestMemorySupersedesAndReinforces(t *testing.T) {
	h := newHome(t)
	lima, quito := h.remember("I live in Lima"), h.remember("I moved to Quito")
	equal(t, h.memory(lima).SupersededBy, quito)
	equal(t, h.memory(quito).History[0].Text, "I live in Lima")
	equal(t, h.bestMemory("Where do I live?").ID, quito)
	equal(t, h.bestMemory("Lima").ID, quito)

	before := h.memory(quito).Confidence
	equal(t, h.remember("vivo en Quito"), quito)
	equal(t, h.memory(quito).Confidence > before, true)

	fact := func(entity, relation, value string, flags ...string) string {
		return h.remember(append([]string{"--entity", entity, "--relation", relation, "--value", value}, flags...)...)
	}
	pizza, _ := fact("Mel", "likes", "pizza"), fact("Mel", "likes", "sushi")
	equal(t, h.memory(pizza).SupersededBy, "")
	fact("Roberto", "alias", "Beto", "--layer", "graph")
	old, current := fact("Roberto", "phone", "111"), fact("Beto", "phone", "222")
	equal(t, h.memory(old).SupersededBy, current)
	equal(t, h.memory(fact("Roberto", "phone", "000", "--time", "2001-01-01")).SupersededBy, current)

	fixed := h.ok("memory", "correct", current, "--value", "333")
	equal(t, h.ok("memory", "correct", current, "--value", "333"), fixed)
	graph := h.ok("memory", "graph", "beto", "--hops", "1")
	has(t, graph, "Roberto alias Beto", "Beto phone 333")
	lacks(t, graph, "222", "pizza")
	has(t, h.fails(1, "memory", "correct", old, "anything"), "history already")
}

func TestMemoryFadesAndComesBack(t *testing.T) {
	h := newHome(t)
	const long = "We talked about many ordinary things for a while.  The spare key to the Oaxaca cabin is under the zinc bucket, code 4471. " +
		"Then we talked about the ordinary weather.\r\nIt was ordinary, as weather goes, and we talked on about many more things for a while."
	trivial, lasting, used := h.remember(long, "--importance", "0.1"), h.remember("Ana is allergic to penicillin", "--importance", "0.8"),
		h.remember("The bakery closes on Mondays", "--importance", "0.1")
	h.searchBatch(slices.Repeat([]string{"bakery"}, 5))

	h.ok("memory", "decay")
	equal(t, h.memory(trivial).Fidelity, "full")
	size := len(long)
	for _, stage := range []struct {
		years    float64
		fidelity string
	}{{0.3, "summary"}, {1, "essence"}, {2, "hash"}} {
		h.ok("memory", "decay", "--at", yearsAhead(stage.years))
		m := h.memory(trivial)
		if equal(t, m.Fidelity, stage.fidelity); len(m.Text) >= size {
			t.Errorf("%q is no shorter", m.Text)
		} else if size = len(m.Text); stage.fidelity != "hash" {
			has(t, strings.ToLower(m.Text), "oaxaca")
		}
	}
	equal(t, h.memory(used).Fidelity, "essence")
	h.ok("memory", "decay", "--at", yearsAhead(100))
	equal(t, h.memory(lasting).Fidelity, "full")
	equal(t, h.memory(trivial).Uses, 0)

	equal(t, h.bestMemory("the Oaxaca cabin", "--peek").Fidelity, "hash")
	found := h.bestMemory("the Oaxaca cabin")
	equal(t, found.Text, long)
	equal(t, found.Promoted && h.memory(trivial).Fidelity == "full", true)
	equal(t, h.ok("memory", "promote", used), "The bakery closes on Mondays")

	h.ok("memory", "decay", "--at", yearsAhead(100))
	db, err := sql.Open("sqlite3", "file:"+h.path(".pinza/memory/main.db"))
	must(t, err)
	_, err = db.Exec(`UPDATE memories SET detail = json_set(detail, '$.hash', 'another')`)
	must(t, errors.Join(err, db.Close()))
	has(t, h.fails(1, "memory", "promote", used), "damaged")
	has(t, h.fails(2, "memory", "decay", "--at", "soon"), "is not like")
}

func TestMemoryForgetLeavesNoTrace(t *testing.T) {
	h := newHome(t)
	h.gateway()
	filler := func(name string) {
		var lines strings.Builder
		for i := range 600 {
			fmt.Fprintf(&lines, `{"id":"%s%d","text":"an ordinary remark, number %d"}`+"\n", name, i, i)
		}
		h.write(name+".jsonl", lines.String())
		h.ok("memory", "import", name+".jsonl")
	}
	filler("before")
	hot, faded := h.remember("the vault opens with xylophone9", "--importance", "0.9"), h.remember("the safe opens with quagga7", "--importance", "0.1")
	filler("after")
	h.ok("memory", "decay", "--at", yearsAhead(1))
	equal(t, len(h.filesHolding("xylophone9")) > 0, true)
	for id, secret := range map[string]string{hot: "xylophone9", faded: "quagga7"} {
		h.ok("memory", "forget", id)
		equal(t, fmt.Sprint(h.filesHolding(secret), h.filesHolding(id)), "[] []")
		equal(t, h.bestMemory(secret).ID, "")
		has(t, h.fails(1, "memory", "promote", id), "no such memory")
	}
	equal(t, h.ok("memory", "promote", "after0"), "an ordinary remark, number 0") // it shared a block with the faded one
	lacks(t, h.ok("memory", "export"), "quagga7")

	h.write(workspace+"memory/2026-01-05.md", "# Bank\n\n- The card's PIN is 90817\n- The branch is on Elm Street\n")
	h.say("Note that the card's PIN is 90817")
	has(t, h.ok("memory", "forget", h.remember("The card's PIN is 90817")), "memory/2026-01-05.md:3", "agent:main:main")
	h.write(workspace+"memory/2026-01-05.md", h.read(workspace+"memory/2026-01-05.md")+"- It opens at nine\n")
	has(t, h.bestMemory("opens at nine").Text, "Bank: It opens")
	equal(t, h.bestMemory("90817").ID, "")
	for _, name := range h.filesHolding("90817") {
		equal(t, strings.HasPrefix(name, "memory/"), false)
	}
}

func TestMemoryFollowsTheUsersFiles(t *testing.T) {
	h := newHome(t)
	h.gateway()
	h.write(workspace+"MEMORY.md", "\ufeff## Garden\r\n\r\nThe fig tree was planted in May.\r\n")
	h.write(workspace+"memory/trips/2025-08-02.md", "Ferry to Tangier\n")
	equal(t, h.bestMemory("fig").Source, "file:MEMORY.md")
	equal(t, h.bestMemory("what happened on 2 August 2025").Text, "Ferry to Tangier")
	has(t, h.fails(1, "memory", "correct", h.bestMemory("fig").ID, "an olive"), "line 3 of MEMORY.md")

	has(t, h.use(Use("memory_search", "query", "ferry", "maxResults", 1, "minScore", 0.2)), "memory/trips/2025-08-02.md:1", "Tangier")
	equal(t, h.use(Use("memory_get", "path", "MEMORY.md", "from", 3, "lines", 1)), "The fig tree was planted in May.")
	has(t, h.use(Use("memory_get", "path", "memory/../AGENTS.md")), "no such memory")

	h.write(workspace+"MEMORY.md", "The olive tree was planted in June.\n")
	must(t, os.RemoveAll(h.path(workspace+"memory")))
	equal(t, h.bestMemory("fig Tangier").ID, "")
	h.ok("memory", "decay", "--at", yearsAhead(50))
	equal(t, h.bestMemory("olive", "--peek").Fidelity, "full")
}

func TestMemoryExportRoundTrips(t *testing.T) {
	h := newHome(t, `agents: {entries: {main: {}, copy: {}, windows: {}}}`)
	h.remember("I live in Lima")
	h.remember("I moved to Quito", "--importance", "0.9")
	h.remember("--layer", "procedure", "--entity", "print", "--value", "lp -d hall", "--scope", "telegram:group:-5")
	faded := h.remember("Mérida: 周五 \"quoted\" <b>\n two lines ", "--importance", "0")
	h.ok("memory", "decay", "--at", yearsAhead(1.5))
	exported := h.ok("memory", "export")
	h.write("all.jsonl", exported)
	has(t, h.ok("memory", "import", "all.jsonl", "--agent", "copy"), "Imported 4;")
	has(t, h.ok("memory", "import", "all.jsonl", "--agent", "copy"), "Imported 0; 4 were there")
	equal(t, h.ok("memory", "export", "--agent", "copy"), exported)
	equal(t, h.bestMemory("merida", "--agent", "copy", "--peek").Fidelity, "hash")
	equal(t, h.ok("memory", "promote", faded, "--agent", "copy"), h.ok("memory", "promote", faded))

	saved := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(exported, "\n", "\r\n"))) {
		saved = append(saved, byte(unit), byte(unit>>8))
	}
	h.write("windows.txt", string(saved))
	h.ok("memory", "import", "windows.txt", "--agent", "windows")
	equal(t, h.ok("memory", "export", "--agent", "windows"), exported)

	h.write("mixed.jsonl", strings.Join([]string{`{"id":7,"time":"2024-02-03 10:00","speaker":"Ana","text":"first"}`, `{"id":"b","text":`, ``,
		`{"id":"c","time":"whenever","text":"x"}`, `{"id":7,"text":"another"}`, `{"text":5}`, `{"text":"` + strings.Repeat("x", 3<<20) + `"}`, `{"id":"z","text":"last"}`}, "\n"))
	r := h.run("memory", "import", "mixed.jsonl", "--json")
	var report struct {
		Imported int
		Errors   []struct{ Line int }
	}
	must(t, json.Unmarshal([]byte(r.stdout), &report))
	equal(t, fmt.Sprint(r.code, report), "1 {2 [{2} {4} {5} {6} {7}]}")
	has(t, r.stderr, "line 2: it is not valid JSON", "line 6: text cannot be a JSON number")
	equal(t, h.memory("7").Layer+" "+h.memory("z").Text, "episode last")

	h.write("notes.md", "# Car\n- The tyres are due in March\n")
	h.ok("memory", "import", "notes.md")
	equal(t, h.bestMemory("tyres").Text, "Car: The tyres are due in March")
}

func TestMemoryImportsFilesAsPeopleWriteThem(t *testing.T) {
	const first, second = `{"id":"a","time":"2026-03-01T18:30:00-06:00","text":"Mérida","importance":0.4}`, `{"id":"b","time":"2026-03-02","text":"上海"}`
	const notes = "# Car\n- tyres\n- oil\n\n```sh\n# no heading\nls\n```\n\nlast\n"
	h := newHome(t)
	imported := func(name, content string) string {
		must(t, os.RemoveAll(h.path(".pinza/memory")))
		h.write(name, content)
		h.ok("memory", "import", name)
		var all []string
		for _, m := range h.memories() {
			all = append(all, m.Text)
		}
		return strings.Join(all, "|")
	}
	for _, content := range []string{
		"[" + first + "," + second + "]",
		"\ufeff[\n  " + strings.ReplaceAll(first, ",", ",\n    ") + ",\n  " + second + "\n]\n",
		"[\n" + first + ",\n" + second + ",\n]",
		"```json\n# my memories\n" + first + "\n// and\n" + second + "\n```\n",
		strings.NewReplacer("0.4", `"0.4"`, "-06:00", "-0600").Replace(first) + "\n" + second,
	} {
		equal(t, imported("all.json", content), "上海|Mérida")
		has(t, h.ok("memory", "export"), `"time":"2026-03-02T00:30:00Z","importance":0.4`)
	}
	for _, content := range []string{notes, strings.NewReplacer("# Car", "#\u00a0Car", "- oil", "-\toil").Replace(notes)} {
		equal(t, imported("notes.md", content), "Car: last|Car: ```sh\n# no heading\nls\n```|Car: oil|Car: tyres")
	}
	has(t, h.fails(1, "memory", "list", "--fidelity", "half"), `the fidelity "half" is not one of full, summary, essence, hash`)
	h.write("bad.jsonl", `{"text":"x","importance":"high"}`)
	has(t, h.fails(1, "memory", "import", "bad.jsonl"), `line 1: the importance "high" is not a number from 0 to 1`)
}

func TestMemoryGoesToPostgresOnlyIfAsked(t *testing.T) {
	h := newSyncHome(t, "")
	kept, dropped := h.remember("The fig tree was planted in May"), h.remember("The gate's code is 4471")
	equal(t, h.sync("memories_main"), "absent")
	h.export(`include: ["memories"]`)
	h.ok("sync", "postgres")
	equal(t, h.psql(`SELECT count(*) FROM pinza.memories_main`), "2")
	h.ok("memory", "forget", dropped)
	h.ok("sync", "postgres")
	equal(t, h.psql(`SELECT id, text FROM pinza.memories_main`), kept+"|The fig tree was planted in May")
}
