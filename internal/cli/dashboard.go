package cli

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
)

func (a *app) dashboardCommand() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use: "dashboard", Short: "Open the web console, signed in", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := call(cmd.Context(), a, gateway.Dashboard, struct{}{}, nil)
			if err != nil {
				return err
			}
			return a.show(report, func() {
				printf("%s", report.URL)
				if !noOpen && isTerminal(os.Stdout) && openBrowser(report.URL) {
					return
				}
				aside("The link works once, within ten minutes. From another machine, forward its port with ssh -L first.")
			})
		},
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return cmd
}

func openBrowser(url string) bool {
	if runtime.GOOS == "darwin" {
		return exec.Command("open", url).Start() == nil
	}
	return os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "" && exec.Command("xdg-open", url).Start() == nil
}
