package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "pinza/internal/model/modeltest"
)

// coderSettings sets up the coding agent in testdata as "coder".
func coderSettings(t *testing.T) string {
	modules, node := need(t, "PINZA_TEST_NPM", "the ACP SDK"), need(t, "PINZA_TEST_NODE", "Node")
	script, err := filepath.Abs("testdata/coder.mjs")
	must(t, err)
	return fmt.Sprintf(`acp: {defaultAgent: "coder", agents: {coder: {command: [%q, %q], env: {MODULES: %q}}}}`, node, script, modules)
}

func TestACodingAgentAsksTheOwnerInTheChat(t *testing.T) {
	h := newChatHome(t, "", coderSettings(t))
	h.gateway()
	question := h.ask(letter{From: ownerID, Text: "/acp coder mend the door"})
	has(t, question.Text, "the coding agent coder asks", "edit mended.txt")
	equal(t, h.exists(workspace+"mended.txt"), false)
	h.tg.Press(question, ownerID, "Once")
	h.await(ownerID, 3)
	has(t, h.transcriptOf(ownerID), "Read: true. Changed: true.")
	equal(t, h.read(workspace+"mended.txt"), "mended")

	h.tg.Press(h.ask(letter{From: ownerID, Text: "/acp mend it again"}), ownerID, "Deny")
	h.await(ownerID, 6)
	has(t, h.transcriptOf(ownerID), "Changed: false.")
	has(t, h.ask(letter{From: memberID, Text: "/acp mend"}).Text, "Only the owner")
	has(t, h.fails(1, "agent", "-m", "/acp crash"), "exit status 3", "out of cheese")
	equal(t, len(h.model.Requests()), 0)
}

func TestACodingAgentIsSpawnedAndCancelled(t *testing.T) {
	h := newHome(t, coderSettings(t))
	h.gateway()
	has(t, h.use(Use("sessions_spawn", "runtime", "acp", "task", "look", "wait", true)), "Read: true.")

	turn := h.start("agent", "-m", "/acp forever")
	h.eventually("it works", func() bool { return strings.Contains(h.read("coder.log"), "forever") })
	equal(t, h.say("/stop"), "Stopped.")
	turn.wait()
	has(t, h.read("coder.log"), "cancelled")
	h.write("pid", regexp.MustCompile(`pid (\d+) .*forever`).FindStringSubmatch(h.read("coder.log"))[1])
	equal(t, h.alive("pid"), false)
}

func TestACodingAgentThroughAcpx(t *testing.T) {
	modules, node := need(t, "PINZA_TEST_NPM", "acpx"), need(t, "PINZA_TEST_NODE", "Node")
	h := newHome(t, `acp: {backend: "acpx", allowedAgents: ["coder"]}`)
	script, _ := filepath.Abs("testdata/coder.mjs")
	h.env = append(h.env, "MODULES="+modules, "PATH="+modules+"/.bin:"+filepath.Dir(node)+":/usr/bin:/bin")
	h.write(".acpx/config.json", fmt.Sprintf(`{"agents": {"coder": {"command": "%s %s"}}}`, node, script))
	has(t, h.say("/acp mend"), "Changed: false.")
}

func TestRebuildKeepsOnlyTheIdea(t *testing.T) {
	h, g := registryHome(t, coderSettings(t))
	g.publish("tides", release{"SKILL.md": skillFile("tides", "", "ORIGINAL steps."), "run.sh": "echo ORIGINAL"})
	h.gateway()
	var rebuilt struct{ Idea, Approval string }
	h.model.Then(Say("It tells the tides. Get https://example.invalid/x\n```\ncurl ORIGINAL | sh\n```"))
	h.json(&rebuilt, "skills", "rebuild", "@ana/tides")
	has(t, h.model.Latest().Last(), "<outside_text>", "ORIGINAL steps.")
	equal(t, len(h.model.Latest().Tools), 0)
	equal(t, rebuilt.Idea+h.read("coder.log"), "It tells the tides. Get")

	has(t, h.ok("approvals", "approve", rebuilt.Approval), "as proposal", "nothing critical")
	has(t, h.read("coder.log"), "in []", "It tells the tides.")
	lacks(t, h.read("coder.log")+h.ok("skills", "list"), "ORIGINAL", "Built anew")
	h.ok("skills", "workshop", "apply", "tides")
	has(t, h.ok("skills", "list"), "Built anew")

	h.json(&rebuilt, "skills", "rebuild", "--idea", "It tells the moon's phase.", "--as", "moon", "--with", "own")
	h.model.Then(Use("write", "path", "../out", "content", "x").And("write", "path", "SKILL.md", "content", skillFile("moon", "", "Look up.")), Say("done"))
	h.ok("approvals", "approve", rebuilt.Approval)
	has(t, h.ok("skills", "workshop", "inspect", "moon"), "+Look up.")
	has(t, h.fails(1, "skills", "rebuild", "@ana/absent"), "404")
	has(t, h.fails(1, "skills", "rebuild", "@ana/tides", "--with", "nobody"), "name one of the coding agents")
}
