// Package cli is the command line. A command parses its flags, calls one
// operation and prints the result; the work is done elsewhere.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/setup"
)

// Exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
)

// An app is one run of the program.
type app struct {
	state setup.State
	agent string // --agent
	json  bool   // --json

	link
	parsed bool // the command line was right, so an error is a failure
}

// errReported fails a command that has already said why.
var errReported = errors.New("reported")

// Run runs a command line and returns the exit code.
func Run(args []string) int {
	endings := []os.Signal{syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // listening would undo nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	defer stop()
	a := &app{}
	root := a.rootCommand()
	root.SetArgs(commandLine(args))
	cmd, err := root.ExecuteContextC(ctx)
	err = errors.Join(err, a.release(ctx))
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return exitFailure
	case !a.parsed || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "pinza: %v\nSee `%s --help`.\n", err, cmd.CommandPath())
		return exitUsage
	}
	warnf("pinza: %v", err)
	return exitFailure
}

func (a *app) rootCommand() *cobra.Command {
	var session string
	root := &cobra.Command{
		Use:     "pinza",
		Short:   "Pinza connects your chats to your AI agents. With no command, it chats here.",
		Version: gateway.Version(),
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.terminalChat(cmd.Context(), session) },
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			a.parsed = true
			a.state, err = setup.Locate()
			return err
		},
		SilenceErrors: true, SilenceUsage: true,
	}
	root.Flags().StringVar(&session, "session-id", "", "the session to chat in (default main)")
	root.PersistentFlags().StringVar(&a.agent, "agent", "", "the agent to use, by its `id`, in place of the default one")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	root.AddCommand(
		a.agentCommand(),
		a.approvalsCommand(),
		a.backupCommand(),
		a.channelsCommand(),
		a.configCommand(),
		a.councilCommand(),
		a.cronCommand(),
		a.dashboardCommand(),
		a.doctorCommand(),
		a.gatewayCommand(),
		a.importCommand(),
		a.logsCommand(),
		a.memoryCommand(),
		a.messageCommand(),
		a.modelsCommand(),
		a.pairingCommand(),
		a.responderCommand(),
		a.serviceCommand(),
		a.sessionsCommand(),
		a.skillsCommand(),
		a.statusCommand(),
		a.syncCommand(),
		a.usageCommand(),
		a.watchdogCommand(),
		a.whyCommand(),
	)
	root.SetFlagErrorFunc(explainFlag)
	a.addPacks(root)
	arrangeHelp(root)
	return root
}
