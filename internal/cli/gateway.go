package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
)

func (a *app) gatewayCommand() *cobra.Command {
	var port int
	cmd := &cobra.Command{
		Use: "gateway", Short: "Run the gateway in the foreground",
		Long: "Run the gateway in the foreground: the channels, the jobs, the HTTP API and the web console.\n" +
			"`pinza service install` keeps it running in the background, and `pinza status` shows how it is doing.",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) == 1 && args[0] == "run" { // as OpenClaw has it
				return nil
			}
			return fmt.Errorf("%w; `pinza status` shows the gateway, and `pinza service` installs and removes it", noSuchCommand(cmd, args[len(args)-1]))
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := gateway.ServeOptions{Console: os.Stderr}
			if cmd.Flags().Changed("port") {
				options.Port = &port
			}
			_ = a.offerImport(cmd.Context(), false)                 // it only tells
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // it outlives whoever read its log
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			context.AfterFunc(ctx, stop) // a second Ctrl-C ends it at once, which loses nothing
			return gateway.Serve(ctx, a.state, options)
		},
	}
	cmd.Flags().Var(countIn(&port, 0, 0, 65535), "port", "the port, instead of gateway.port; 0 picks a free one")
	return cmd
}
