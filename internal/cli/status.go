package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"pinza/internal/chat"
	"pinza/internal/gateway"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show the gateway, agents, channels, queues and recent use", Args: noArgs,
		SuggestFor: []string{"health", "agents"}, // OpenClaw's
		RunE: func(cmd *cobra.Command, _ []string) error {
			return display(cmd.Context(), a, gateway.Status, struct{}{}, printStatus)
		},
	}
}

func printStatus(r gateway.StatusReport) {
	var t table
	t.add("Version", r.Version)
	if g := r.Gateway; g.Running {
		t.add("Gateway", fmt.Sprintf("%s, process %d, up for %s", g.URL, g.PID, time.Since(g.Since).Round(time.Second)))
	} else {
		t.add("Gateway", "not running; `pinza gateway` starts it")
	}
	t.add("Config", fmt.Sprintf("%s, %d warnings", r.Config.Path, len(r.Config.Warnings)))
	if r.Config.Error != "" {
		t.add("", "broken, so the last good one is in use: "+r.Config.Error)
	}
	for _, agent := range r.Agents {
		t.add("Agent "+agent.ID, fmt.Sprintf("%s, %d skills, %s", cmp.Or(agent.Model, "no model"), agent.Skills, agent.Workspace))
		t.add("", "Sandbox: "+agent.Sandbox.String())
	}
	t.add("Encoder", describeEncoder(r.Encoder))
	for _, c := range r.Channels {
		t.add(chat.Address{Channel: c.Channel, Account: c.Account}.String(), because(string(c.State), c.Detail))
	}
	t.add("Sessions", strconv.Itoa(r.Sessions))
	t.add("Messages", fmt.Sprintf("%d waiting for an answer, %d replies not delivered", r.Pending, r.Undelivered))
	for _, u := range r.Usage {
		t.add("Last 24 h", fmt.Sprintf("%s: %d calls, %d tokens in, %d out", u.Model, u.Calls, u.Input, u.Output))
	}
	t.print()
}
