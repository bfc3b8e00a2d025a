package cli

import (
	"github.com/spf13/cobra"

	"pinza/internal/control"
	"pinza/internal/gateway"
)

func (a *app) workshopCommand() *cobra.Command {
	var req gateway.ProposalRequest
	about := func(use, short string, op control.Op[gateway.ProposalRequest, gateway.ProposalView], plain func(gateway.ProposalView)) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: oneArg,
			RunE: func(cmd *cobra.Command, args []string) error {
				req.ID = args[0]
				return display(cmd.Context(), a, op, req, plain)
			},
		}
	}
	apply := about("apply ID", "Make a proposal live, in the workspace", gateway.ApplyProposal, func(v gateway.ProposalView) {
		printf("Applied. %s may use: %s.", v.Name, v.Permissions)
	})
	apply.Flags().BoolVar(&req.Force, "force", false, "in spite of a critical finding")
	reject := about("reject ID", "Turn a proposal down", gateway.RejectProposal, func(gateway.ProposalView) { printf("Rejected.") })
	reject.Flags().StringVar(&req.Reason, "reason", "", "why, for the record")
	return group("workshop", "Review the skills that agents propose",
		&cobra.Command{Use: "list", Short: "List proposals", Args: noArgs, RunE: a.listProposals},
		about("inspect ID", "Show a proposal's changes, scan and permissions", gateway.InspectProposal, printProposal), apply, reject)
}

func (a *app) listProposals(cmd *cobra.Command, _ []string) error {
	report, err := call(cmd.Context(), a, gateway.Proposals, gateway.Target{Agent: a.agent}, nil)
	if err != nil {
		return err
	}
	return a.show(report, func() {
		t := table{{"ID", "SKILL", "STATUS", "AGENT", "PROPOSED"}}
		for _, p := range report.Proposals {
			t.add(p.ID, p.Name, p.Status, p.Agent, minute(p.Created))
		}
		t.printOr("There are no proposals. Say /learn in a chat to have the agent write one.")
	})
}

func printProposal(v gateway.ProposalView) {
	printf("Proposal %s for %s (%s) is %s.\n", v.ID, v.Name, v.Target, v.Status)
	printChanges(v.Changes)
	printFindings(v.Findings)
	if len(v.Findings) == 0 {
		printf("The scan found nothing.")
	}
	printf("Permissions that applying it grants: %s.", v.Permissions)
}
