package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"pinza/internal/control"
	"pinza/internal/dispatch"
	"pinza/internal/gateway"
	"pinza/internal/responder"
)

// responderName is the command's, and that of a link that stands for it.
const responderName = "auto-responder"

// commandLine returns the program's arguments as pinza's own.
func commandLine(args []string) []string {
	if filepath.Base(args[0]) == responderName {
		return append([]string{responderName}, args[1:]...)
	}
	return args[1:]
}

func (a *app) responderCommand() *cobra.Command {
	var once, hook, explain bool
	cmd := &cobra.Command{
		Use: responderName + " --explain | --hook | --once", Short: "Try or run the rules that answer group messages", Args: noArgs,
		Example: `  echo '{"text": "SOS", "sender": "Ana", "chat_id": -100123, "thread_id": 155}' | pinza auto-responder --explain`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, _ := os.Getwd()
			req := gateway.RulesRequest{Agent: a.agent, Dir: dir}
			switch {
			case explain && !once: // with --hook, it is a dry run of that
				return a.judgeStdin(cmd.Context(), gateway.ExplainRules, req)
			case hook && !once:
				return a.judgeStdin(cmd.Context(), gateway.HookRules, req)
			case once && !hook && !explain:
				return a.catchUp(cmd.Context(), req)
			}
			return usagef("give one of --explain, --hook and --once")
		},
	}
	cmd.Flags().BoolVar(&explain, "explain", false, "show the decision on the message on stdin; send and record nothing")
	cmd.Flags().BoolVar(&hook, "hook", false, "answer the message on stdin, if a rule says so")
	cmd.Flags().BoolVar(&once, "once", false, "judge the recent group messages that no rule has seen")
	return cmd
}

func (a *app) judgeStdin(ctx context.Context, op control.Op[gateway.RulesRequest, gateway.RulesReport], req gateway.RulesRequest) (err error) {
	if !isTerminal(os.Stdin) { // where empty input gets the error that shows the form
		if req.Stdin, err = io.ReadAll(io.LimitReader(os.Stdin, responder.MaxEventBytes+1)); err != nil {
			return err
		}
	}
	if len(req.Stdin) > responder.MaxEventBytes {
		return fmt.Errorf("the message on stdin has more than %d bytes", responder.MaxEventBytes)
	}
	report, err := call(ctx, a, op, req, nil)
	if err != nil {
		return err
	}
	printWarnings(report.Warnings)
	return a.show(report, func() { printDecision(report) })
}

func (a *app) catchUp(ctx context.Context, req gateway.RulesRequest) (err error) {
	var report gateway.CatchUp
	if token := os.Getenv(dispatch.TokenVariable); token != "" { // in the sandbox, the state folder is closed
		report, err = gateway.CatchUpForRun.Call(ctx, control.Owner{Socket: os.Getenv(dispatch.SocketVariable)}, token, nil)
	} else {
		report, err = call(ctx, a, gateway.CatchUpRules, req, nil)
	}
	if err != nil {
		return err
	}
	printWarnings(report.Warnings)
	return a.show(report, func() {
		for _, d := range report.Decisions {
			printDecision(d)
		}
	})
}

func printDecision(r gateway.RulesReport) {
	verdict := "does not respond"
	if r.Respond {
		verdict = "responds"
	}
	printf("%s %s: %s (topic %s, score %.2f)", r.Agent, verdict, r.Reason, cmp.Or(r.Topic, "none"), r.Score)
	if r.Respond {
		printf("%s", r.Reply)
	}
}
