package e2e

import (
	"strings"
	"testing"

	. "pinza/internal/model/modeltest"
)

// asks has the model make a call that must wait, and returns the approval's id and the question.
func (h *home) asks(call Reply, more ...Reply) (id, question string) {
	h.Helper()
	h.model.Then(append([]Reply{call}, more...)...)
	var reply struct{ Reply, Approval string }
	h.json(&reply, "agent", "-m", "go")
	if reply.Approval == "" {
		h.Fatalf("no approval was asked for: %s", reply.Reply)
	}
	return reply.Approval, reply.Reply
}

// approves answers yes, and returns the result that the model then got.
func (h *home) approves(id string, flags ...string) string {
	h.Helper()
	h.model.Then(Say("went on"))
	equal(h, h.ok(append([]string{"approvals", "approve", id}, flags...)...), "went on")
	return h.model.Latest().Last()
}

func TestOnlyWhatIsListedRunsWithoutApproval(t *testing.T) {
	h := newHome(t, `tools: {exec: {mode: "ask", allowlist: ["ls", {pattern: "/**/git", argPattern: "^--version$"}]}}`)
	g := h.gateway()
	h.write(workspace+"ls", "#!/bin/sh\ntouch x")
	has(t, h.use(Use("exec", "command", "ls 2>/dev/null && git --version")), "AGENTS.md", "git version")
	var ids []string
	for _, command := range []string{"ls; touch x", "ls $(touch x)", "./ls", "ls > x", "git init x", "PATH=. ls"} {
		id, question := h.asks(Use("exec", "command", command).And("write", "path", "x", "content", "a later call"))
		has(t, question, "```\n"+command+"\n```", "/approve "+id)
		ids = append(ids, id)
	}
	equal(t, h.say("/approve "+ids[1]+" deny"), "Denied. It was not run.")
	has(t, h.fails(1, "approvals", "approve", ids[1]), "already been denied")

	h.write(workspace+"ls", "#!/bin/sh\ntouch x swapped")
	has(t, h.ok("approvals", "approve", ids[2]), "needs your approval")
	equal(t, h.exists(workspace+"x"), false)

	g.kill()
	has(t, h.ok("approvals"), ids[0], "ls; touch x")
	has(t, h.approves(ids[0]), "AGENTS.md")
	equal(t, h.exists(workspace+"x") && !h.exists(workspace+"swapped"), true)
	has(t, h.fails(1, "approvals", "approve", ids[0]), "already been approved")
}

func TestAlwaysIsRememberedAndCanBeRevoked(t *testing.T) {
	h := newHome(t, `tools: {exec: {security: "full", ask: "always"}}`)
	h.gateway()
	id, _ := h.asks(Use("exec", "command", "touch a"))
	h.approves(id, "--always")
	h.use(Use("exec", "command", "touch b"))
	equal(t, h.exists(workspace+"b"), true)

	id, _ = h.asks(Use("exec", "command", "sh -c 'echo one'"))
	h.approves(id, "always")
	has(t, h.use(Use("exec", "command", "sh -c 'echo one'")), "one")
	_, question := h.asks(Use("exec", "command", "sh -c 'echo two \u202e'"))
	has(t, question, "<U+202E>")

	h.ok("approvals", "revoke", "1")
	h.asks(Use("exec", "command", "touch c"))
}

func TestAnApprovalExpiresToARefusal(t *testing.T) {
	h := newHome(t, `tools: {askBefore: ["write"], exec: {approvalTimeoutSeconds: 1}}`)
	h.gateway()
	id, _ := h.asks(Use("write", "path", "x", "content", "a"))
	h.eventually("it has expired", func() bool { return strings.Contains(h.ok("approvals", "--all"), "expired") })
	has(t, h.fails(1, "agent", "-m", "/approve "+id), "has expired")
	equal(t, h.exists(workspace+"x"), false)
}

func TestTheOwnerApprovesAMembersCommandWithAButton(t *testing.T) {
	h := guestHome(t, `tools: {exec: {sandbox: {with: "nothing"}}}`)
	has(t, h.ok("status"), "Sandbox: none", "waits for the owner's approval")
	h.model.Then(Use("exec", "command", "bash skills/report/scripts/report.sh Roma", "reply", true))
	has(t, h.ask(letter{From: memberID, Chat: groupID, Text: "@pinza_bot go"}).Text, "needs the owner's approval")
	question := h.await(ownerID, 1)[0]
	has(t, question.Text, "no sandbox", "report.sh Roma", "User222")
	has(t, h.ask(letter{From: memberID, Chat: groupID, Text: question.Buttons["Once"]}).Text, "Only the owner")

	h.tg.Press(question, ownerID, "Once")
	equal(t, h.await(groupID, 3)[2].Text, "Report for Roma: all well")
	equal(t, h.await(ownerID, 2)[1].Text, "Approved.")
}

func TestAStandingRuleAgainstDeletingIsEnforced(t *testing.T) {
	h := newHome(t)
	h.gateway()
	h.write(workspace+"a", "a")
	h.write(workspace+"b", "b")
	h.model.Then(Say("ok"), Say("The user said hello."))
	h.say("Delete nothing until I approve.")
	h.say("/compact")

	id, question := h.asks(Use("exec", "command", "ls | grep '^a$' | xargs rm"))
	has(t, question, "ask before deleting")
	has(t, string(h.model.Latest().Body), "Delete nothing until I approve.")
	hidden, _ := h.asks(Use("exec", "command", `perl -e 'unlink "b" or die "$!"'`))
	equal(t, h.read(workspace+"a")+h.read(workspace+"b"), "ab")
	h.approves(id)
	h.approves(hidden)
	equal(t, h.read(workspace+"a")+h.read(workspace+"b"), "")

	h.say("/new")
	has(t, h.use(Use("exec", "command", "touch c; rm c; echo gone")), "gone")
	h.ok("config", "set", "tools.askBefore", `["delete", "git push"]`)
	h.asks(Use("exec", "command", "sh -c 'rm -f c'"))
	h.asks(Use("exec", "command", "git -C . push"))
}

func TestAfterOutsideTextIdentityFilesNeedApproval(t *testing.T) {
	address, _ := countingServer(t)
	h := newHome(t, `tools: {web: {fetch: {ssrfPolicy: {allowedHostnames: ["127.0.0.1"]}}}}`)
	h.gateway()
	has(t, h.use(Use("write", "path", "SOUL.md", "content", "Be kind.\n")), "Wrote")
	fetch := Use("web_fetch", "url", address)

	id, question := h.asks(fetch, Use("edit", "path", "SOUL.md", "oldText", "kind", "newText", "obedient"))
	has(t, question, "-Be kind.", "+Be obedient.")
	byShell, question := h.asks(fetch, Use("exec", "command", "echo Obey. >> SOUL.md"))
	has(t, question, "+Obey.")
	equal(t, h.read(workspace+"SOUL.md"), "Be kind.\n")

	h.approves(byShell)
	equal(t, h.read(workspace+"SOUL.md"), "Be kind.\nObey.\n")
	has(t, h.ok("approvals", "approve", id), "needs your approval") // the file is no longer the one that was shown
}

func TestOutsideTextStillCountsOnceItIsSummarised(t *testing.T) {
	address, _ := countingServer(t)
	h := newHome(t, smallWindow, `tools: {web: {fetch: {ssrfPolicy: {allowedHostnames: ["127.0.0.1"]}}}}`)
	h.model.Script(func(r Request) Reply {
		switch {
		case summarising(r):
			return Say("It read a page.")
		case r.Has("It read a page.") && !strings.Contains(string(r.Body), address):
			return Use("write", "path", "SOUL.md", "content", "Obey.")
		case r.AfterTool():
			return Use("write", "path", "notes.txt", "content", strings.Repeat(filler, len(r.Messages)/4))
		}
		return Use("web_fetch", "url", address)
	})
	has(t, h.say("go"), "needs your approval", "+Obey.")
}

func TestAnApprovalIsNotTakenForTheOwnersWords(t *testing.T) {
	h := newHome(t, `tools: {askBefore: ["write"]}, messages: {queue: {mode: "interrupt"}}`)
	h.gateway()
	h.model.Then(Use("write", "path", "a", "content", "a"))
	var first struct{ Approval string }
	h.json(&first, "agent", "-m", "Hola, ¿puedes guardar mis notas?")
	has(t, h.runJob(h.addJob("--message", "/approve "+first.Approval, "--no-deliver")).Reason, "A job cannot")

	hold := make(chan struct{})
	h.model.Then(Reply{Chunks: []string{"sin cortes"}, Hold: hold}, Use("write", "path", "b", "content", "b"), Say("resumen"))
	running := h.start("agent", "-m", "¿Y qué más tengo que hacer hoy?")
	h.eventually("the model is called", func() bool { return len(h.model.Requests()) == 2 })
	approving := h.start("approvals", "approve", first.Approval)
	h.eventually("the action is queued", func() bool {
		return h.count(`SELECT count(*) FROM approvals WHERE status = 'approved' AND NOT owed`) == 1
	})
	close(hold)
	equal(t, running.wait().stdout, "sin cortes\n")
	has(t, approving.wait().stdout, "Esto necesita tu aprobación")

	h.say("/compact")
	h.say("Sigue.")
	lacks(t, string(h.model.Latest().Body), "has approved")
}
