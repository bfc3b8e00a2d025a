package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"pinza/internal/approval"
	"pinza/internal/gateway"
	"pinza/internal/sandbox"
	"pinza/internal/scan"
)

func (a *app) skillRequest(name string) gateway.SkillRequest {
	dir, _ := os.Getwd()
	return gateway.SkillRequest{Agent: a.agent, Name: name, Dir: dir}
}

func (a *app) trustCommands() []*cobra.Command {
	var req gateway.GrantRequest
	grant := &cobra.Command{
		Use: "grant NAME", Short: "Give a skill what it seems to need, or what the flags name", Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.Show && req.Revoke || (req.Show || req.Revoke) && !req.IsZero() {
				return usagef("--show and --revoke take no other flag")
			}
			req.SkillRequest = a.skillRequest(args[0])
			return display(cmd.Context(), a, gateway.GrantSkill, req, printGrant)
		},
	}
	flags := grant.Flags()
	flags.BoolVar(&req.Network, "network", false, "let it use the network")
	flags.StringArrayVar(&req.Read, "read", nil, "a `path` that it may read; may be repeated")
	flags.StringArrayVar(&req.Write, "write", nil, "a `path` that it may write; may be repeated")
	flags.StringArrayVar(&req.Env, "env", nil, "a `variable` that it gets; may be repeated")
	flags.BoolVar(&req.Show, "show", false, "only show what it has, and what is proposed")
	flags.BoolVar(&req.Revoke, "revoke", false, "take back all that was granted")

	trust := &cobra.Command{
		Use: "trust NAME", Short: "Lift a quarantine, for the skill as it is now", Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := call(cmd.Context(), a, gateway.TrustSkill, a.skillRequest(args[0]), nil)
			if err != nil {
				return err
			}
			return a.show(report, func() {
				printf("%s is no longer quarantined.", report.Name)
				a.offerGrant(cmd.Context(), report.Name, report)
			})
		},
	}
	switcher := func(verb, short string, on bool) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Args: oneArg,
			RunE: func(cmd *cobra.Command, args []string) error {
				_, err := call(cmd.Context(), a, gateway.EnableSkill, gateway.EnableRequest{SkillRequest: a.skillRequest(args[0]), On: on}, nil)
				return err
			},
		}
	}
	return []*cobra.Command{grant, trust, switcher("enable", "Switch a skill on", true), switcher("disable", "Switch a skill off", false),
		{Use: "scan PATH|NAME", Short: "Look for the signs of malware in a skill's text and code", Args: oneArg, RunE: a.scanSkill}}
}

func (a *app) scanSkill(cmd *cobra.Command, args []string) error {
	report, err := call(cmd.Context(), a, gateway.ScanSkill, a.skillRequest(args[0]), nil)
	if err != nil {
		return err
	}
	err = a.show(report, func() {
		printFindings(report.Findings)
		if len(report.Findings) == 0 {
			printf("Nothing was found. A scan can miss attacks; the sandbox is what holds.")
		}
		for _, name := range report.Quarantined {
			printf("%s is quarantined. If you have read it and trust it: `pinza skills trust %s`.", name, sandbox.Quote(name))
		}
	})
	return failIf(report.Critical, err)
}

func printFindings(findings []scan.Finding) {
	for _, f := range findings {
		printf("%s: %s", f.Severity, f)
		if f.Excerpt != "" {
			printf("    %s", approval.Visible(f.Excerpt))
		}
	}
}

func printGrant(r gateway.GrantReport) {
	printf("%s may use: %s.", r.Name, r.Granted)
	if !r.Proposed.IsZero() {
		printf("It also seems to need: %s. To allow that: `pinza skills grant %s`", r.Proposed, sandbox.Quote(r.Name))
	}
}

// offerGrant shows a skill's permissions and, at a terminal, asks for those proposed.
func (a *app) offerGrant(ctx context.Context, nameOrFolder string, r gateway.GrantReport) {
	printGrant(r)
	if r.Proposed.IsZero() || !confirm(ctx, "Allow that now?") {
		return
	}
	r, err := call(ctx, a, gateway.GrantSkill, gateway.GrantRequest{SkillRequest: a.skillRequest(nameOrFolder)}, nil)
	if err != nil {
		warnf("pinza: %v", err)
		return
	}
	printGrant(r)
}
