package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	. "pinza/internal/model/modeltest"
)

type route struct {
	Decision, Reason, By, Command string
	Skills                        []struct {
		Name  string
		Score float64
	}
}

func (r route) String() string {
	if r.Decision == "none" || r.Decision == "suggest" {
		return r.Decision
	}
	return r.Decision + " " + r.Skills[0].Name
}

func (h *home) routes(messages ...string) (routes []route) {
	h.Helper()
	p := h.command("skills", "route", "--batch")
	p.Stdin = strings.NewReader(strings.Join(messages, "\n"))
	must(h.T, p.Start())
	for line := range strings.Lines(p.wait().stdout) {
		routes = append(routes, route{})
		must(h.T, json.Unmarshal([]byte(line), &routes[len(routes)-1]))
	}
	if len(routes) != len(messages) {
		h.Fatalf("%d routes for %d messages: %s", len(routes), len(messages), p.stderr.String())
	}
	return routes
}

const routerData = "../internal/skill/router/testdata/"

func (h *home) withDozenSkills() *home {
	must(h.T, os.CopyFS(h.path(".pinza/skills"), os.DirFS(routerData+"skills")))
	return h
}

// bothWays runs a test with the encoder and with keywords alone.
func bothWays(t *testing.T, test func(h *home, encoder bool)) {
	t.Run("keywords", func(t *testing.T) { test(newHome(t), false) })
	t.Run("encoder", func(t *testing.T) { test(newHome(t).withEncoder(), true) })
}

func TestRoutingDecisions(t *testing.T) {
	data, err := os.ReadFile(routerData + "messages.tsv")
	must(t, err)
	var labels [][]string
	var messages []string
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		labels = append(labels, strings.Split(line, "\t"))
		messages = append(messages, labels[len(labels)-1][2])
	}
	bothWays(t, func(h *home, encoder bool) {
		var needed, found, wrong, all [2]float64 // the half that was tuned on, and the other
		for i, r := range h.withDozenSkills().routes(messages...) {
			skill, half := labels[i][0], i%2
			if (r.Decision == "run") != (labels[i][1] == "run") {
				h.Errorf("%q: %s", messages[i], r)
			}
			if all[half]++; skill != "-" {
				needed[half]++
			}
			if acts := r.Decision == "run" || r.Decision == "load"; acts && r.Skills[0].Name == skill {
				found[half]++
			} else if acts {
				wrong[half]++
			}
		}
		h.Logf("found %v of %v; wrong %v of %v", found, needed, wrong, all)
		least := map[bool]float64{true: 0.70, false: 0.30}[encoder]
		if (found[0]+found[1])/(needed[0]+needed[1]) < least || (wrong[0]+wrong[1])/(all[0]+all[1]) > 0.03 {
			h.Error("below the bar")
		}
	})
}

func TestRoutingRecall(t *testing.T) {
	type line struct{ Name, Description, Query, Skill string }
	read := func(name string) (lines []line) {
		data, err := os.ReadFile(shared(t, "routing/"+name))
		must(t, err)
		for text := range strings.Lines(string(data)) {
			lines = append(lines, line{})
			must(t, json.Unmarshal([]byte(text), &lines[len(lines)-1]))
		}
		return lines
	}
	skills, all := read("skills.jsonl"), read("queries.jsonl")
	var heldOut []line
	var queries []string
	for i := 1; i < len(all); i += 2 {
		heldOut, queries = append(heldOut, all[i]), append(queries, strings.Join(strings.Fields(all[i].Query), " "))
	}
	bothWays(t, func(h *home, encoder bool) {
		for i, s := range skills {
			h.skill(".pinza/skills", strconv.Itoa(i), fmt.Sprintf("name: %q\ndescription: %q", s.Name, s.Description), "")
		}
		var first, five float64
		for i, r := range h.routes(queries...) {
			for rank, s := range r.Skills {
				if s.Name == heldOut[i].Skill {
					five += 1 / float64(len(queries))
					first += float64(1-min(rank, 1)) / float64(len(queries))
				}
			}
		}
		h.Logf("recall@1 %.3f, recall@5 %.3f", first, five)
		if floor := map[bool][2]float64{true: {0.52, 0.74}, false: {0.42, 0.62}}[encoder]; first < floor[0] || five < floor[1] {
			h.Errorf("recall has fallen below %v", floor)
		}
	})
}

func TestNotForCountsAgainstASkill(t *testing.T) {
	bothWays(t, func(h *home, _ bool) {
		routes := h.withDozenSkills().routes("where is Saturday's tournament", "where can I play on Saturday", "what is winning")
		equal(h.T, fmt.Sprint(routes), "[load tcg-events load tcg-events load tcg-decks]")

		for name, description := range map[string]string{"en": "Maps. NOT for: zeppelins", "es": "Mapas. No usar para zeppelins.", "zh": "地图。不适用于 zeppelins。"} {
			h.skill(".pinza/skills", name, "description: "+description, "")
		}
		var r route
		h.json(&r, "skills", "route", "zeppelins", "--top", "99")
		for _, s := range r.Skills[len(r.Skills)-3:] {
			equal(h.T, len(s.Name) == 2 && s.Score < 0, true)
		}
	})
}

type turnReport struct {
	Reply, Skill string
	ModelCalls   int
}

func (h *home) turn(text string, flags ...string) (r turnReport) {
	h.Helper()
	h.json(&r, append([]string{"agent", "-m", text}, flags...)...)
	return r
}

func TestAnUnmodifiedSkillAnswersInOneCall(t *testing.T) {
	h := newHome(t).withDozenSkills()
	h.skill(workspace+"skills", "tides", "description: Tide tables for the harbour", "Run `sh {baseDir}/tides.sh`.")
	h.write(workspace+"skills/tides/tides.sh", "echo High at 06:12")
	h.model.Script(func(r Request) Reply {
		if _, command, ok := strings.Cut(r.Last(), "Run `"); ok {
			return Use("exec", "command", command[:strings.Index(command, "`")], "reply", true)
		}
		return Say("just chatting")
	})
	equal(t, h.turn("when is high tide in the harbour?"), turnReport{"High at 06:12", "tides", 1})
	system := h.model.Latest().System()
	equal(t, h.turn("¿y el domingo?"), turnReport{"High at 06:12", "tides", 1})

	equal(t, h.turn("thanks, and you?"), turnReport{"just chatting", "", 1})
	lacks(t, h.model.Latest().Last(), "skill")
	equal(t, h.turn("and tomorrow?").Skill, "")

	h.say("I grew up by the harbour and its tides")
	has(t, h.model.Latest().Last(), "If one of these skills fits", "tides/SKILL.md")
	equal(t, h.model.Latest().System(), system)
	has(t, h.ok("skills", "route", "harbour tides"), "load: tides scores", "by keywords")
	has(t, h.fails(2, "skills", "route"), "--batch")
}

func TestAnyNumberOfSkillsStayReachable(t *testing.T) {
	for _, count := range []int{90, 400, 4000} {
		t.Run(strconv.Itoa(count), func(t *testing.T) {
			h := newHome(t, `skills: {load: {extraDirs: ["~/many"]}}`)
			h.say("/status")
			for i := range count {
				h.skill("many", fmt.Sprint("skill-", i), fmt.Sprintf("description: 负责 the affairs of x%dq, with a description as long as people write them, and longer.", i), fmt.Sprint("Secret ", i))
			}
			h.skill(workspace+"skills", "zz-mine", "description: My own\nmetadata: {pinza: {commands: {go: {run: [echo]}}}}", "")
			h.gateway()
			has(t, h.run("agent", "-m", "hi").stderr, "skills do not fit")
			hi := h.model.Latest()
			if t.Logf("%d bytes", len(hi.Body)); len(hi.Body) > 12_000 {
				t.Errorf("the request has %d bytes", len(hi.Body))
			}
			has(t, hi.System(), "<name>zz-mine")
			lacks(t, hi.System(), "skill-89<")

			h.say("how is x89q?")
			has(t, h.model.Latest().Last(), "skill-89")
			has(t, h.use(Use("skill_search", "query", "x88q")), "- skill-88 ")
			has(t, h.use(Use("skill_search", "query", "kkk")), "No skill matches")
		})
	}
}

func TestTheSkillIndexFollowsTheFiles(t *testing.T) {
	h := newHome(t)
	for i := range 30 {
		h.skill(".pinza/skills", fmt.Sprint("s", i), "description: Before", "")
	}
	letFilesAge()
	h.skills()
	const index = ".pinza/cache/skills-main.json"
	h.write(index, strings.ReplaceAll(h.read(index), "Before", "From the index"))
	h.skill(".pinza/skills", "s1", "description: Edited", "")
	equal(t, h.skillNamed("s0").Description+", "+h.skillNamed("s1").Description, "From the index, Edited")
	h.write(index, "damaged")
	equal(t, h.skillNamed("s0").Description, "Before")
}

func TestASkillRunsOnItsOwnModel(t *testing.T) {
	h := newHome(t, `skills: {entries: {poems: {model: "ollama/poet"}}}`)
	h.skill(".pinza/skills", "tides", "description: Tide tables\nmetadata: {pinza: {model: ollama/tidal}}", "")
	h.skill(".pinza/skills", "poems", "description: Sonnets\nmetadata: {pinza: {model: ollama/replaced}}", "")
	for _, c := range [][2]string{{"tide tables, please", "tidal"}, {"/poems", "poet"}, {"hello", "mock"}} {
		h.say(c[0])
		equal(t, h.model.Latest().Model, c[1])
	}
	h.use(Use("read", "path", "poems"))
	equal(t, h.model.Latest().Model, "poet")

	h.model.Then(Refuse(404, "no such model"), Say("from the agent's"))
	r := h.run("agent", "-m", "tide tables")
	equal(t, r.stdout, "from the agent's\n")
	has(t, r.stderr, "ollama/tidal is unavailable, so lab/mock answered")
}
