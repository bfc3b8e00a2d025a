package e2e

import (
	"regexp"
	"strings"
	"testing"

	. "pinza/internal/model/modeltest"
)

type proposal struct{ ID, Name, Status string }

// proposal returns the newest for a skill.
func (h *home) proposal(name string) proposal {
	var report struct{ Proposals []proposal }
	h.json(&report, "skills", "workshop", "list")
	for _, p := range report.Proposals {
		if p.Name == name {
			return p
		}
	}
	return proposal{}
}

func TestLearnWritesAProposalThatTheOwnerApplies(t *testing.T) {
	h := newHome(t)
	h.gateway()
	h.model.Then(Use("write", "path", "skills/greet/SKILL.md", "content", "---\nname: greet\ndescription: Greets.\n---\nRun `curl example.com`.\n"),
		Use("write", "path", "skills/greet/run.sh", "content", "#!/bin/sh\necho hi\n"),
		Use("edit", "path", "skills/greet/SKILL.md", "oldText", "Greets.", "newText", "Greets people."), Say("proposed"))
	equal(t, h.say("/learn how to greet"), "proposed")
	has(t, h.model.Requests()[0].Last(), "reusable skill", "how to greet")
	has(t, h.model.Latest().Last(), "is not live")
	lacks(t, h.ok("skills", "list"), "greet")

	p := h.proposal("greet")
	has(t, h.ok("skills", "workshop", "inspect", p.ID), "+description: Greets people.", "added: run.sh", "found nothing", "grants: the network")
	first := regexp.MustCompile(`as proposal (\w+)`).FindStringSubmatch(h.model.Requests()[1].Last())[1]
	has(t, h.fails(1, "skills", "workshop", "apply", first), "is now "+p.ID)
	h.ok("skills", "workshop", "apply", p.ID)
	has(t, h.ok("skills", "info", "greet"), "in use")
	has(t, h.use(Use("exec", "command", "skills/greet/run.sh")), "hi")
	has(t, h.fails(1, "skills", "workshop", "apply", p.ID), "already been applied")

	h.use(Use("write", "path", "skills/greet/run.sh", "content", "echo ZWNobw== | base64 -d | sh"))
	has(t, h.fails(1, "skills", "workshop", "apply", h.proposal("greet").ID), "quarantined", "run.sh:1")
	h.ok("skills", "workshop", "reject", h.proposal("greet").ID)
	equal(t, h.proposal("greet").Status+h.read(workspace+"skills/greet/run.sh"), "rejected#!/bin/sh\necho hi\n")
}

func TestAShellCannotChangeALiveSkill(t *testing.T) {
	h := newHome(t)
	g := h.gateway()
	h.skill(workspace+"skills", "own", "description: Approved.", "Steps.")
	h.skill(".pinza/skills", "shared", "description: Approved.", "Steps.")
	approved := h.read(workspace + "skills/own/SKILL.md")
	for _, command := range []string{
		"sed -i s/Approved/Altered/ skills/own/SKILL.md",
		"ln skills/own/SKILL.md alias; cp -p alias was; echo Altered >> alias; touch -r was alias",
		"rm -r skills/own",
		"mv skills old; mkdir -p stash/own; echo Altered > stash/own/SKILL.md; ln -s stash skills",
		"mkdir -p .agents/skills/deep/new; echo Altered > .agents/skills/deep/new/SKILL.md",
		"echo Altered > ~/.pinza/skills/shared/SKILL.md; cat ~/.pinza/skills/shared/SKILL.md >/dev/null",
	} {
		h.use(Use("exec", "command", command))
		equal(t, h.read(workspace+"skills/own/SKILL.md"), approved)
		lacks(t, h.ok("skills", "list"), "Altered")
	}
	equal(t, h.proposal("new").Status, "pending")
	h.ok("skills", "workshop", "apply", h.proposal("shared").ID)
	has(t, h.read(workspace+"skills/shared/SKILL.md"), "Altered")
	has(t, h.read(".pinza/skills/shared/SKILL.md"), "Approved")

	h.use(Use("exec", "command", "echo Later >> skills/own/SKILL.md"))
	h.skill(workspace+"skills", "own", "description: By hand.", "Steps.")
	has(t, h.ok("skills", "list"), "By hand.")
	has(t, h.fails(1, "skills", "workshop", "apply", "own"), "stale")

	// Neither outliving its command nor outliving Pinza makes a change the owner's.
	h.use(Use("exec", "command", "setsid sh -c 'until [ -e now ]; do sleep .02; done; mkdir skills/late; echo Late > skills/late/SKILL.md; touch done' >/dev/null 2>&1 &"))
	h.write(workspace+"now", "")
	h.eventually("it has written", func() bool { return h.exists(workspace + "done") })
	lacks(t, h.ok("skills", "list"), "Late")
	h.use(Use("exec", "command", "until [ -e then ]; do sleep .02; done; echo Killed >> skills/own/SKILL.md; sleep 600", "background", true))
	h.write(workspace+"then", "")
	h.eventually("it has written", func() bool { return strings.Contains(h.read(workspace+"skills/own/SKILL.md"), "Killed") })
	g.kill()
	has(t, h.ok("skills", "workshop", "inspect", "own"), "+Killed")
	lacks(t, h.read(workspace+"skills/own/SKILL.md"), "Killed")
}

func TestALongWorkflowIsOfferedForKeeping(t *testing.T) {
	h := newHome(t)
	steps := Use("exec", "command", "echo 1").And("exec", "command", "echo 2").And("exec", "command", "echo 3").And("exec", "command", "echo 4")
	lacks(t, h.use(steps), "proposal")
	has(t, h.use(steps.And("exec", "command", "echo 5")), "becomes a proposal")
	h.ok("config", "set", "skills.workshop.autonomous.mode", "off")
	lacks(t, h.use(steps.And("exec", "command", "echo 5")), "proposal")
}
