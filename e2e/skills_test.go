package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "pinza/internal/model/modeltest"
)

type listedSkill struct {
	Name, Description, Location, Source, Reason, Command string
	Eligible, UserInvocable                              bool
	Warnings                                             []string
}

func (h *home) skills(flags ...string) []listedSkill {
	h.Helper()
	var list struct{ Skills []listedSkill }
	h.json(&list, append([]string{"skills", "list"}, flags...)...)
	return list.Skills
}

func (h *home) skillNamed(name string) (s listedSkill) {
	h.Helper()
	h.json(&s, "skills", "info", name)
	return s
}

// shared returns the path of a file of outside test data, or skips the test.
func shared(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("../../shared/data", name))
	if _, missing := os.Stat(path); err != nil || missing != nil {
		t.Skipf("the outside test data is absent: %s", path)
	}
	return path
}

func TestAScriptSkillFromMessageToReport(t *testing.T) {
	h := newHome(t, `skills: {entries: {news: {apiKey: "news-key", env: {CITY: "CDMX"}}}}`)
	h.skill(".pinza/skills/group", "news", "description: Headlines <& more>\nmetadata: {openclaw: {primaryEnv: NEWS_API_KEY, requires: {env: [NEWS_API_KEY]}}}", "Run `sh {baseDir}/run.sh`.")
	h.write(".pinza/skills/group/news/run.sh", "echo Headlines for $CITY with $NEWS_API_KEY")
	h.model.Script(func(r Request) Reply {
		if _, command, ok := strings.Cut(r.Last(), "Run `"); ok {
			return Use("exec", "command", command[:strings.Index(command, "`")], "reply", true)
		}
		_, location, _ := strings.Cut(r.System(), "Headlines &lt;&amp; more&gt;</description><location>")
		return Use("read", "path", location[:strings.Index(location, "<")])
	})
	for message, calls := range map[string]int{"what is up?": 2, "/news today": 1, "/skill NEWS": 1} {
		var out struct {
			Reply, Skill string
			ModelCalls   int
		}
		h.json(&out, "agent", "-m", message, "--session-id", message)
		equal(t, fmt.Sprint(out), fmt.Sprint("{Headlines for CDMX with news-key news ", calls, "}"))
	}
}

func TestASkillsScriptIsFoundFromAnyFolder(t *testing.T) {
	h := newHome(t)
	h.skill(workspace+"skills", "tides", "description: Tide times.", "Run `sh scripts/tides.sh`, `sh moon.sh` or `sh both.sh`.")
	h.skill(workspace+"skills", "other", "description: Something else.", "Run `sh other.sh`.")
	for name, prints := range map[string]string{"skills/tides/scripts/tides.sh": "high tide", "moon.sh": "full moon", "both.sh": "the workspace's",
		"skills/tides/both.sh": "the skill's", "skills/other/other.sh": "other", "notes/today": ""} {
		h.write(workspace+name, fmt.Sprintf("echo %q $1", prints))
	}
	run := func(command, workdir string) string {
		h.model.Script(func(r Request) Reply {
			if r.AfterTool() {
				return Say("failed")
			}
			return Use("exec", "command", command, "workdir", workdir, "reply", true)
		})
		return h.say("/tides", "--session-id", command+workdir)
	}
	equal(t, run("sh scripts/tides.sh today", ""), "high tide today")
	equal(t, run("sh moon.sh", "notes"), "full moon")
	equal(t, run("sh moon.sh", "skills/tides/SKILL.md"), "full moon")
	equal(t, run("sh both.sh", ""), "the workspace's")
	for _, command := range []string{"sh other.sh", "rm scripts/tides.sh", "sh scripts/tides.sh && echo more"} {
		equal(t, run(command, ""), "failed")
	}
	equal(t, h.exists(workspace+"skills/tides/scripts/tides.sh"), true)
}

func TestALoadedSkillStaysWhole(t *testing.T) {
	h := newHome(t)
	body := strings.Repeat("A step that matters. ", 3000) + "The last step."
	h.skill(workspace+"skills", "long", "description: d", body)
	h.use(Use("read", "path", "skills/long/SKILL.md", "limit", 10))
	h.say("next turn")
	equal(t, h.model.Latest().Has(body), true)
}

func TestHigherRootsWin(t *testing.T) {
	h := newHome(t, `skills: {load: {extraDirs: ["~/extra"]}}`)
	roots := []string{workspace + "skills", workspace + ".agents/skills", ".agents/skills", ".pinza/skills", "", "extra"}
	for _, root := range roots {
		if root != "" {
			h.skill(root, "folder", "name: skill-creator\ndescription: d", "")
		}
	}
	h.gateway()
	for i, source := range []string{"workspace", "project", "personal", "managed", "bundled"} {
		all := h.skills()
		for all[0].Name != "skill-creator" {
			all = all[1:]
		}
		equal(t, all[0].Source, source)
		equal(t, all[0].Eligible, true)
		equal(t, all[1].Reason, "shadowed by "+all[0].Location)
		must(t, os.RemoveAll(h.path(roots[i]+"/folder")))
	}
}

func TestSkillsSayWhyTheyAreNotInUse(t *testing.T) {
	h := newHome(t, `skills: {allowBundled: ["none"], entries: {off: {enabled: false}, key: {enabled: false}}}, language: "en"`)
	gated := func(gates string) string { return "description: d\nmetadata: {openclaw: {" + gates + "}}" }
	cases := map[string][2]string{
		"bins":    {gated("requires: {bins: [sh, no-such-program]}"), "needs no-such-program on PATH"},
		"any":     {gated("requires: {anyBins: [nope1, nope2]}"), "needs nope1 or nope2 on PATH"},
		"env":     {gated("requires: {env: [HOME, NO_SUCH]}"), "needs the variable NO_SUCH"},
		"config":  {gated("requires: {config: [language, a.b]}"), "needs the config key a.b"},
		"os":      {gated("os: [win32]"), "runs only on win32"},
		"off":     {gated("always: true"), "disabled in skills.entries"},
		"keyed":   {gated("skillKey: key"), "disabled in skills.entries"},
		"garbled": {gated(`requires: {bins: ["jq}`), "line 3: metadata is not valid YAML or JSON5, so its requirements are unknown"},
		"met":     {gated("os: [linux, darwin], requires: {bins: [openclaw], anyBins: [nope, sh]}"), ""},
		"always":  {gated("always: true, os: [win32], requires: {bins: [nope]}"), ""},
	}
	for name, c := range cases {
		h.skill(workspace+"skills", name, c[0], "")
	}
	h.skill("elsewhere", "linked", "description: d", "")
	must(t, os.Symlink(h.path("elsewhere/linked"), h.path(workspace+"skills/linked")))
	h.write(workspace+"skills/huge/SKILL.md", strings.Repeat("x", 300_000))
	h.gateway()

	for name, c := range cases {
		s := h.skillNamed(name)
		equal(t, s.Reason, c[1])
		equal(t, s.Eligible, c[1] == "")
	}
	has(t, h.ok("skills", "check"), h.path(workspace+"skills/linked"), "allowSymlinkTargets", "the limit is 256000", "skills.allowBundled", "2 of ")
	equal(t, len(h.skills("--eligible")), 2)
	has(t, h.fails(1, "agent", "-m", "/bins"), "needs no-such-program")
	has(t, h.fails(1, "skills", "info", "nope"), "no skill")

	// What counts is the gateway's PATH, not this shell's.
	h.write("shell-only/no-such-program", "")
	h.env = append(h.env, "PATH="+h.path("shell-only"))
	equal(t, h.skillNamed("bins").Eligible, false)
}

func TestAChangeShowsOnTheNextTurn(t *testing.T) {
	h := newHome(t, `agents: {entries: {main: {workspace: "workspace"}, plain: {skills: []}}}`)
	h.gateway()
	catalog := func(flags ...string) string { h.say("hi", flags...); return h.model.Latest().System() }
	catalog()
	h.skill(".pinza/skills/a/b", "late", "description: First.\nmetadata: {openclaw: {requires: {bins: [late-tool]}}}", "")
	lacks(t, catalog(), "<name>late")
	h.write("bin/late-tool", "")
	has(t, catalog(), "<name>late</name><description>First.")
	h.skill(".pinza/skills/a/b", "late", "description: Again.", "")
	has(t, catalog(), "<description>Again.")
	lacks(t, catalog("--agent", "plain"), "available_skills")
	must(t, os.RemoveAll(h.path(".pinza/skills/a")))
	lacks(t, catalog(), "<name>late")
}

func TestSkillCommands(t *testing.T) {
	h := newHome(t)
	h.skill(workspace+"skills", "status", "description: d\ncommand-dispatch: tool\ncommand-tool: exec", "")
	h.skill(workspace+"skills", "secret", "name: Año Nuevo!\ndescription: d\ndisable-model-invocation: true", "Wish them well.")
	h.skill(workspace+"skills", "quiet", "description: d\nuser-invocable: false", "")
	equal(t, h.say(`/status_2 echo "it's  raw"`), "it's  raw")
	equal(t, len(h.model.Requests()), 0)
	has(t, h.fails(1, "agent", "-m", "/quiet"), "not a command")

	h.say("/ano-nuevo for Ana")
	has(t, h.model.Latest().Last(), "Wish them well.", "for Ana")
	has(t, h.model.Latest().System(), "<name>quiet")
	lacks(t, h.model.Latest().System(), "Nuevo")
}

func TestEveryPublishedSkillLoads(t *testing.T) {
	f, err := os.Open(shared(t, "skills/skills.jsonl"))
	must(t, err)
	defer f.Close()
	h := newHome(t)
	count := 0
	for lines := json.NewDecoder(bufio.NewReader(f)); lines.More(); count++ {
		var s struct{ Folder, Text string }
		must(t, lines.Decode(&s))
		h.write(".pinza/skills/"+s.Folder+"/SKILL.md", s.Text)
	}
	for _, s := range h.skills() {
		if s.Source != "managed" {
			continue
		}
		count--
		loaded := s.Eligible || strings.HasPrefix(s.Reason, "needs") || strings.HasPrefix(s.Reason, "runs only") || strings.HasPrefix(s.Reason, "shadowed")
		if !loaded || len(s.Description) < 30 || strings.ContainsAny(s.Description[:1], "#|>-\"'") {
			t.Errorf("%s: reason %q, description %q", s.Location, s.Reason, s.Description)
		}
	}
	equal(t, count, 0)
}
