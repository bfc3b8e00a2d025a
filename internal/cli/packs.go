package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/chat"
	"pinza/internal/gateway"
	"pinza/internal/markup"
	"pinza/internal/pack"
)

// addPacks adds the commands of the bundled skills, as each pack describes them.
func (a *app) addPacks(root *cobra.Command) {
	for _, c := range gateway.PackCommands() {
		parent, words := root, strings.Fields(c.Name)
		for _, word := range words[:len(words)-1] {
			parent = subgroup(parent, word, c.Help)
		}
		parent.AddCommand(a.packCommand(words[len(words)-1], c))
	}
}

// subgroup finds or makes a group. help is that of its first command.
func subgroup(parent *cobra.Command, name, help string) *cobra.Command {
	if i := slices.IndexFunc(parent.Commands(), func(c *cobra.Command) bool { return c.Name() == name }); i >= 0 {
		return parent.Commands()[i]
	}
	made := group(name, cmp.Or(groupHelp[name], help))
	parent.AddCommand(made)
	return made
}

func (a *app) packCommand(name string, c pack.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: strings.TrimSpace(name + " " + c.Args), Short: c.Help,
		Args: func(_ *cobra.Command, args []string) error {
			_, err := c.Bind(args)
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			req := gateway.PackRequest{Request: c.Request(cmd.Flags()), Agent: a.agent}
			report, err := call(cmd.Context(), a, gateway.Pack, req, func(e chat.Event) { aside("%s", e.Text) })
			if err != nil {
				return err
			}
			return failIf(report.Failed, a.show(report.Data, func() { printPack(report.Result) }))
		},
	}
	c.Declare(cmd.Flags())
	return cmd
}

// printPack keeps the Markdown for a pipe, which may end in a chat.
func printPack(result pack.Result) {
	if isTerminal(os.Stdout) {
		result.Text = markup.Parse(result.Text).Render(markup.Plain())
	}
	printf("%s", result.Output())
}
