package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// helpSections arranges the top commands by what a person is trying to do.
var helpSections = []struct{ title, commands string }{
	{"Talk:", "agent council dashboard message sessions"},
	{"Set up:", "channels config import models pairing service team"},
	{"Extend:", "auto-responder cron mcp memory skills sync"},
	{"Look after:", "approvals audit backup browser doctor gateway logs status usage watchdog why"},
	{"Bundled skills:", "decks events news pokemon scout weather"},
}

func arrangeHelp(root *cobra.Command) {
	for _, section := range helpSections {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		names := strings.Fields(section.commands)
		for _, cmd := range root.Commands() {
			if slices.Contains(names, cmd.Name()) {
				cmd.GroupID = section.title
			}
		}
	}
}
