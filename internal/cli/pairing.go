package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/chat"
	"pinza/internal/gateway"
)

func (a *app) pairingCommand() *cobra.Command {
	var req gateway.PairingRequest
	// The channel may come first, before a command's own arguments.
	channel := func(args []string, own int) []string {
		if len(args) > own {
			req.Channel, args = args[0], args[1:]
		}
		req.Channel = strings.ToLower(req.Channel)
		return args
	}
	list := &cobra.Command{
		Use: "list [CHANNEL]", Short: "List who has asked to write, and who was approved", Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			channel(args, 0)
			return display(cmd.Context(), a, gateway.Pairings, req.Filter, printPairings)
		},
	}
	approve := &cobra.Command{
		Use: "approve [CHANNEL] CODE", Short: "Let someone write in private", Args: takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Code = channel(args, 1)[0]
			return display(cmd.Context(), a, gateway.ApprovePairing, req, printApproval)
		},
	}
	approve.Flags().BoolVar(&req.Notify, "notify", false, "send them a message that they are in")
	approve.Flags().BoolVar(&req.Guest, "guest", false, "do not make them the owner, even if there is none")
	revoke := &cobra.Command{
		Use: "revoke [CHANNEL] ID", Short: "Take back an approval, or turn down a request", Args: takes(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Sender = channel(args, 1)[0]
			n, err := call(cmd.Context(), a, gateway.RevokePairing, req, nil)
			if err != nil {
				return err
			}
			if n == 0 {
				return fmt.Errorf("%s is not in `pinza pairing list`", req.Sender)
			}
			return a.show(map[string]int{"revoked": n}, func() {
				printf("Revoked. If %s is in allowFrom or commands.ownerAllowFrom, that still holds.", req.Sender)
			})
		},
	}
	cmd := group("pairing", "Decide who may write in private", list, approve, revoke)
	cmd.PersistentFlags().StringVar(&req.Channel, "channel", "", "only this channel")
	cmd.PersistentFlags().StringVar(&req.Account, "account", "", "only this account")
	return cmd
}

func printPairings(report gateway.PairingsReport) {
	t := table{{"CODE", "CHANNEL", "ID", "NAME", "ASKED"}}
	for _, r := range append(report.Requests, report.Approved...) {
		if r.Approved {
			r.Code = "approved"
		}
		t.add(r.Code, chat.Address{Channel: r.From.Channel, Account: r.From.Account}.String(), r.Sender, r.Name, minute(r.Time))
	}
	t.printOr("Nobody has asked. A stranger who writes in private gets a code, which shows here.")
}

func printApproval(a gateway.Approval) {
	printf("%s (%s) may now write in private on %s.", a.Name, a.Sender, a.From.Channel)
	if a.Owner {
		printf("There was no owner, so they are now, with the shell and your files. commands.ownerAllowFrom changes that.")
	}
}
