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

// groupHelp describes the groups of the packs' commands that their first command would describe poorly.
var groupHelp = map[string]string{
	"browser": "Show and stop the agents' browsers",
	"decks":   "Report on the decks that win Pokémon TCG tournaments",
	"events":  "Find Pokémon TCG events and shops nearby",
	"news":    "Fetch and digest an edition of the news: mexico, intl, maker or your own",
	"pokemon": "Show a Pokémon, by name or at random",
	"venues":  "Correct shops' map links",
}

func arrangeHelp(root *cobra.Command) {
	root.SetHelpCommand(&cobra.Command{Use: "help [COMMAND]", Short: "Explain a command", RunE: showHelp})
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print the completion script of a shell"
	needSubcommand(completion)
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

// showHelp is Cobra's help command, except that a mistyped name is an error.
func showHelp(help *cobra.Command, args []string) error {
	cmd, rest, _ := help.Root().Find(args)
	if len(rest) > 0 && cmd.HasSubCommands() {
		return usageError{noSuchCommand(cmd, rest[0])}
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	return cmd.Help()
}
