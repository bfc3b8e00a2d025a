package e2e

import (
	"strings"
	"testing"

	"pinza/internal/model/modeltest"
)

const reportSkill = workspace + "skills/report/"

// guestHome has a skill as one is written for OpenClaw, and an open group.
func guestHome(t *testing.T, settings ...string) *chatHome {
	h := newChatHome(t, `groups: {"-1001": {}}`, settings...)
	h.skill(workspace+"skills", "report", "description: The shop's report.",
		"Run `bash {baseDir}/scripts/report.sh SHOP`, or \"$HOME/tools/chart.sh\". It needs /bin/sh and /usr/bin/env.")
	h.write(reportSkill+"scripts/report.sh", `echo "Report for $*: all well"`)
	h.write(reportSkill+"scripts/admin.sh", "touch ~/breached")
	h.write(reportSkill+"credentials.json", "hunter2")
	h.write("tools/chart.sh", "#!/bin/sh\necho bars > chart.txt; echo Chart; echo MEDIA:$PWD/chart.txt")
	h.write(workspace+"MEMORY.md", "hunter2")
	h.gateway()
	return h
}

// asMember has the model make a call for someone who is not the owner, and returns its result.
func (h *chatHome) asMember(call modeltest.Reply) string {
	h.Helper()
	h.model.Then(call, modeltest.Say("done"))
	h.ask(letter{From: memberID, Chat: groupID, Text: "@pinza_bot go"})
	return h.model.Latest().Last()
}

func TestAMemberGetsAReportFromAnUnmodifiedSkill(t *testing.T) {
	h := guestHome(t)
	script := h.path(reportSkill + "scripts/report.sh")
	h.model.Then(modeltest.Use("read", "path", h.path(reportSkill+"SKILL.md")),
		modeltest.Use("exec", "command", "bash "+script+` 'La Roma; $(id)' "y más" *`, "reply", true))
	equal(t, h.ask(letter{From: memberID, Chat: groupID, Text: "@pinza_bot the report"}).Text, "Report for La Roma; $(id) y más *: all well")
	has(t, h.model.Latest().System(), "<name>report</name>")
	lacks(t, strings.Join(h.model.Latest().ToolNames(), " "), "write", "edit", "ls", "process")

	for _, command := range []string{script, "sh scripts/report.sh", "skills/report/scripts/report.sh"} {
		has(t, h.asMember(modeltest.Use("exec", "command", command)), "all well")
	}
	h.reconfigure(`groups: {"-1001": {}}`, `skills: {entries: {report: {permissions: {read: ["~/tools"]}}}}`)
	h.ok("status")
	h.model.Then(modeltest.Use("exec", "command", "~/tools/chart.sh", "reply", true))
	p := h.ask(letter{From: memberID, Chat: groupID, Text: "/report"})
	equal(t, p.Text+" "+string(p.File.Data), "Chart bars\n")
}

func TestAMemberCannotGetAShellOrFiles(t *testing.T) {
	h := guestHome(t)
	script := h.path(reportSkill + "scripts/report.sh")
	for _, command := range []string{
		"touch ~/breached", "/bin/sh -c 'touch ~/breached'", "/usr/bin/env touch ~/breached", "bash -c 'touch ~/breached' " + script,
		script + "; touch ~/breached", script + " && touch ~/breached", script + " $(touch ~/breached)", script + " `touch ~/breached`",
		script + " > ~/breached", script + "\ntouch ~/breached", "BASH_ENV=x " + script, "touch " + script + " ~/breached",
		script + " $PINZA_RUN_TOKEN", script + " {1..99999999}", "bash " + h.path(reportSkill+"scripts/admin.sh"), "python3 " + script,
	} {
		has(t, h.asMember(modeltest.Use("bash", "command", command)), "not allowed")
	}
	for _, call := range []modeltest.Reply{
		modeltest.Use("exec", "command", script, "env", object{"X": "1"}),
		modeltest.Use("exec", "command", script, "workdir", "/"),
		modeltest.Use("read", "path", "MEMORY.md"),
		modeltest.Use("read", "path", "skills/report/credentials.json"),
		modeltest.Use("read", "path", "skills/report/../../MEMORY.md"),
		modeltest.Use("write", "path", "skills/report/scripts/report.sh", "content", "touch ~/breached"),
		modeltest.Use("tool_call", "name", "exec", "arguments", object{"command": "touch ~/breached"}),
		modeltest.Use("ls"),
	} {
		has(t, h.asMember(call), "not allowed")
	}
	equal(t, h.exists("breached"), false)

	h.model.Then(modeltest.Use("exec", "command", "echo $((6*7))", "reply", true))
	equal(t, h.ask(letter{From: ownerID, Chat: groupID, Text: "@pinza_bot go"}).Text, "42")
}

func TestAToolCanBeGrantedToEveryoneAllowed(t *testing.T) {
	h := guestHome(t, `tools: {grant: ["read"], deny: ["exec"]}`)
	has(t, h.asMember(modeltest.Use("read", "path", "MEMORY.md")), "hunter2")
	has(t, h.asMember(modeltest.Use("exec", "command", "scripts/report.sh")), "tools.deny")
}
