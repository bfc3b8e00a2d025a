package internal

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// order lists the packages from the top of the program to its foundations. A
// package may import those after it, and those above or below it in its own folder.
var order = strings.Fields(`
	cli
	gateway
	watchdog
	service
	backup
	openclaw
	setup
	server
	console
	control
	schedule
	council
	delegate
	acp
	dispatch
	access
	responder
	pack
	courier
	channel
	markup
	agent
	memory
	prompt
	workspace
	approval
	skill
	scan
	tool
	sandbox
	filetree
	embed
	model
	mailbox
	session
	embed
	browser
	feed
	fetch
	media
	export
	store
	logs
	config
	json5
	disk
	lang
	text
	chat
`)

func TestImportsPointDown(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	rank := func(path string) int {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "pinza/internal/"), "/")
		return slices.Index(order, top)
	}
	for line := range strings.Lines(string(out)) {
		from, imports := strings.Fields(line)[0], strings.Fields(line)[1:]
		if from != "pinza/internal" && rank(from) < 0 {
			t.Errorf("%s has no place in the order", from)
		}
		for _, to := range imports {
			if strings.HasPrefix(to, "pinza/internal/") && rank(to) <= rank(from) && !strings.HasPrefix(from, to+"/") && !strings.HasPrefix(to, from+"/") {
				t.Errorf("%s imports %s, which is not below it", from, to)
			}
		}
	}
}
