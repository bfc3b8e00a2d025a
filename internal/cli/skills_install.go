package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/approval"
	"pinza/internal/control"
	"pinza/internal/filetree"
	"pinza/internal/gateway"
	"pinza/internal/sandbox"
	"pinza/internal/skill/install"
	"pinza/internal/text"
)

// installCommand makes a command that sends one InstallRequest.
func installCommand[Out any](a *app, cmd *cobra.Command, op control.Op[gateway.InstallRequest, Out], req *gateway.InstallRequest,
	show func(context.Context, Out) error) *cobra.Command {
	cmd.Flags().BoolVar(&req.Global, "global", false, "among the state folder's skills, which every agent has, and not the workspace's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		req.Dir, _ = os.Getwd()
		req.Agent, req.Source = a.agent, strings.Join(args, "")
		out, err := call(cmd.Context(), a, op, *req, nil)
		if err != nil {
			return err
		}
		return show(cmd.Context(), out)
	}
	return cmd
}

func (a *app) installCommands() []*cobra.Command {
	var req gateway.InstallRequest
	add := installCommand(a, &cobra.Command{
		Use: "install SOURCE", Short: "Install a skill, without running any of it", Args: oneArg,
		Long: "Install a skill, without running any of it. It is scanned first. SOURCE is a name in the registry,\n" +
			"a git repository, or a folder or ZIP file by a path that starts with ./, ~/ or /.",
		Example: "  pinza skills install @owner/slug\n  pinza skills install git:owner/repo@main\n  pinza skills install ./my-skill --global",
	}, gateway.InstallSkill, &req, func(ctx context.Context, r install.Report) error { return a.showInstalled(ctx, r, r) })
	add.Flags().StringVar(&req.As, "as", "", "the name of its folder; of a source with several skills, the one to take")
	add.Flags().BoolVar(&req.Unscanned, "force-install", false, "go on though the registry's scan is pending")

	var all bool
	update := installCommand(a, &cobra.Command{
		Use: "update NAME | --all", Short: "Update installed skills, and show what changed",
		Args: func(_ *cobra.Command, args []string) error {
			if all == (len(args) == 1) || len(args) > 1 {
				return errors.New("name one skill, or give --all")
			}
			return nil
		},
	}, gateway.UpdateSkills, &req, func(ctx context.Context, r gateway.UpdateReport) error { return a.showInstalled(ctx, r, r.Skills...) })
	update.Flags().BoolVar(&all, "all", false, "every installed skill")
	update.Flags().BoolVar(&req.DryRun, "dry-run", false, "only show what would change")

	verify := installCommand(a, &cobra.Command{Use: "verify NAME", Short: "Check a skill's files, and what its registry says of it", Args: oneArg},
		gateway.VerifySkill, &req, a.showVerdict)
	verify.Flags().BoolVar(&req.Card, "card", false, "print the registry's card")
	verify.Flags().StringVar(&req.Tag, "tag", "", "a tag in the registry, in place of the installed version")

	remove := installCommand(a, &cobra.Command{Use: "remove NAME", Aliases: []string{"uninstall"}, Short: "Delete an installed skill", Args: oneArg},
		gateway.RemoveSkill, &req, func(_ context.Context, r install.Report) error {
			return a.show(r, func() { printf("Removed %s.", r.Dir) })
		})

	for _, cmd := range []*cobra.Command{add, update, verify} {
		cmd.Flags().StringVar(&req.Version, "version", "", "a version in the registry")
	}
	for _, cmd := range []*cobra.Command{add, update, remove} {
		cmd.Flags().BoolVar(&req.Force, "force", false, "even if your own edits are lost")
	}
	return []*cobra.Command{a.searchCommand(), add, update, verify, remove}
}

func (a *app) searchCommand() *cobra.Command {
	var req gateway.SearchRequest
	cmd := &cobra.Command{
		Use: "search [WORDS]", Short: "Search the registry, or see what is trending",
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Query = strings.Join(args, " ")
			report, err := call(cmd.Context(), a, gateway.SearchSkills, req, nil)
			if err != nil {
				return err
			}
			return a.show(report, func() {
				t := table{{"SKILL", "VERSION", "SUMMARY"}}
				for _, l := range report.Results {
					t.add(l.Ref, l.Version, text.Line(l.Summary, 80))
				}
				t.printOr("No skill matches.")
			})
		},
	}
	limitFlag(cmd, &req.Limit, 20)
	return cmd
}

func (a *app) showInstalled(ctx context.Context, whole any, reports ...install.Report) error {
	err := a.show(whole, func() {
		if len(reports) == 0 {
			printf("No skill is installed here.")
		}
		for _, r := range reports {
			a.printInstalled(ctx, r)
		}
	})
	unusable := func(r install.Report) bool { return r.Status == install.Failed || r.Status == install.Quarantined }
	return failIf(slices.ContainsFunc(reports, unusable), err)
}

func (a *app) printInstalled(ctx context.Context, r install.Report) {
	printWarnings(r.Warnings)
	printChanges(r.Changes)
	printFindings(r.Findings)
	version := strings.TrimSpace(r.Name + " " + text.Head(r.Version, 12))
	switch r.Status {
	case install.Failed:
		warnf("%s was not updated: %s", r.Name, r.Error)
	case install.Current:
		printf("%s is up to date.", version)
	case install.Available:
		printf("%s is available.", version)
	case install.Quarantined:
		warnf("%s is quarantined in %s, and is not in use.", version, r.Dir)
		warnf("Remove it with `pinza skills remove %s`. If you have read it and trust it: `pinza skills trust %[1]s`.", sandbox.Quote(r.Name))
	default:
		printf("%s is %s in %s.", version, r.Status, r.Dir)
		a.offerGrant(ctx, r.Dir, gateway.GrantReport{Name: r.Name, Granted: r.Granted, Proposed: r.Proposed})
	}
}

func printChanges(changes []filetree.Change) {
	for _, c := range changes {
		printf("%s: %s\n%s", c.Kind, c.Path, approval.Visible(c.Diff))
	}
}

func (a *app) showVerdict(_ context.Context, v install.Verdict) error {
	err := a.show(v, func() {
		name := strings.TrimSpace(v.Name + " " + text.Head(v.Version, 12))
		switch {
		case v.Card != "":
			printf("%s", v.Card)
		case v.OK && v.Installed && v.Registry != nil:
			printf("%s passes: the registry's verdict is good, and its files match their digests.", name)
		case v.OK && v.Installed:
			printf("%s passes: its files match their digests.", name)
		case v.OK:
			printf("%s passes in the registry. It is not installed here.", name)
		}
		for _, problem := range v.Problems {
			warnf("%s fails: %s", name, problem)
		}
	})
	return failIf(!v.OK, err)
}
