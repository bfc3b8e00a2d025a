package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/approval"
	"pinza/internal/chat"
	"pinza/internal/gateway"
)

func (a *app) approvalsCommand() *cobra.Command {
	var req gateway.ApprovalsRequest
	list := func(cmd *cobra.Command, _ []string) error {
		return display(cmd.Context(), a, gateway.Approvals, req, printApprovals)
	}
	cmd := &cobra.Command{Use: "approvals", Short: "List and answer what waits for your approval", Args: noArgs, RunE: list}
	listing := &cobra.Command{Use: "list", Short: "List what waits, and what is allowed for good", Args: noArgs, RunE: list}
	for _, each := range []*cobra.Command{cmd, listing} {
		each.Flags().BoolVar(&req.All, "all", false, "also what was decided, or has expired")
	}
	var always bool
	approve := &cobra.Command{
		Use: "approve ID [once|always]", Aliases: []string{"resolve"}, Short: "Run what waits", Args: takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			decision, ok := approval.ParseDecision(strings.Join(args[1:], ""))
			switch {
			case !ok:
				return usagef("%q is not once, always or deny", args[1])
			case always && len(args) > 1 && decision != approval.Always:
				return usagef("give %s or --always, not both", args[1])
			case always:
				decision = approval.Always
			}
			return a.decide(cmd.Context(), args[0], decision)
		},
	}
	approve.Flags().BoolVar(&always, "always", false, "allow the same from now on")
	cmd.AddCommand(listing, approve,
		&cobra.Command{
			Use: "deny ID", Short: "Refuse what waits", Args: oneArg,
			RunE: func(cmd *cobra.Command, args []string) error { return a.decide(cmd.Context(), args[0], approval.Deny) },
		},
		&cobra.Command{
			Use: "revoke RULE", Short: "Take back an \"always\", by its number", Args: oneArg,
			RunE: func(cmd *cobra.Command, args []string) error {
				id, err := strconv.ParseInt(args[0], 10, 64)
				if err != nil {
					return usagef("%q is not a rule's number", args[0])
				}
				_, err = call(cmd.Context(), a, gateway.RevokeRule, id, nil)
				return err
			},
		})
	return cmd
}

func (a *app) decide(ctx context.Context, id string, decision approval.Decision) error {
	reply, err := call(ctx, a, gateway.Decide, gateway.DecideRequest{ID: id, Decision: decision}, nil)
	if err != nil {
		return err
	}
	return failIf(reply.Outcome == chat.Failed, a.show(reply, func() { printf("%s", reply.Text) }))
}

func printApprovals(report gateway.ApprovalsReport) {
	for _, r := range report.Approvals {
		printf("%s  %s until %s, for %s (%s): %s", r.ID, r.Status, r.Expires.Local().Format("Mon 15:04"), r.Agent, r.From, r.Reason)
		printf("    %s", strings.ReplaceAll(approval.Visible(r.Shown), "\n", "\n    "))
	}
	if len(report.Approvals) == 0 {
		printf("Nothing waits for approval.")
	} else {
		printf("Answer with `pinza approvals approve ID [--always]` or `pinza approvals deny ID`.")
	}
	if len(report.Rules) > 0 {
		t := table{{"RULE", "AGENT", "ALWAYS ALLOWED"}}
		for _, rule := range report.Rules {
			t.add(fmt.Sprint(rule.ID), rule.Agent, approval.Visible(rule.Rule))
		}
		printf("")
		t.print()
	}
}

// putToTerminal shows the question that a turn waits on, and answers it if someone is there.
func (a *app) putToTerminal(ctx context.Context, e chat.Event) {
	warnf("%s", e.Text)
	if !interactive() {
		warnf("From a shell: `pinza approvals approve %s`, or `deny`.", e.Tool)
		return
	}
	typed, _ := askLine(ctx, "Allow it? [o]nce, [a]lways, [d]eny: ")
	decision, ok := approval.ParseDecision(typed)
	if !ok || typed == "" {
		decision = approval.Deny
	}
	if _, err := call(ctx, a, gateway.Decide, gateway.DecideRequest{ID: e.Tool, Decision: decision}, nil); err != nil {
		warnf("%v", err)
	}
}

// askApproval puts a turn's question at the prompt, and returns the message
// that answers it, or "" to leave it for later.
func (e *editor) askApproval(ctx context.Context, reply chat.Reply) string {
	if reply.Buttons == nil {
		return ""
	}
	typed, err := ask(ctx, e.Prompt, "Allow it? [o]nce, [a]lways, [d]eny, or Enter for later: ")
	decision, ok := approval.ParseDecision(typed)
	if err != nil || !ok || typed == "" {
		return ""
	}
	return "/approve " + reply.Approval + " " + string(decision)
}
