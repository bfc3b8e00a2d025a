package cli

import (
	"context"
	"errors"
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
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs), ValidArgs: []string{"run"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := gateway.ServeOptions{Console: os.Stderr}
			if port < 0 || port > 65535 {
				return usageError{errors.New("--port is from 0 to 65535")}
			} else if cmd.Flags().Changed("port") {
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
	cmd.Flags().IntVar(&port, "port", 0, "the port, instead of gateway.port; 0 picks a free one")
	return cmd
}
