package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"rsc.io/qr"

	"pinza/internal/chat"
	"pinza/internal/gateway"
)

func (a *app) channelsCommand() *cobra.Command {
	var req gateway.LinkRequest
	login := linkCommand("login", "Link a WhatsApp number, by QR code or pairing code", &req, a.login)
	login.Flags().StringVar(&req.Phone, "phone", "", "the phone's number with its country code, to get a pairing code in place of a QR code")
	return group("channels", "Link and unlink accounts", login, linkCommand("logout", "Unlink a WhatsApp number", &req, a.logout))
}

func linkCommand(name, short string, req *gateway.LinkRequest, run func(context.Context, gateway.LinkRequest) error) *cobra.Command {
	var channel string
	cmd := &cobra.Command{
		Use: name + " whatsapp", Short: short, Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !strings.EqualFold(cmp.Or(strings.Join(args, ""), channel), "whatsapp") {
				return usagef("only whatsapp is linked; for Telegram, set channels.telegram.botToken")
			}
			return run(cmd.Context(), *req)
		},
	}
	cmd.Flags().StringVar(&channel, "channel", "whatsapp", "the channel, which can only be whatsapp")
	cmd.Flags().StringVar(&req.Account, "account", "", "the account, if there are several")
	return cmd
}

func (a *app) login(ctx context.Context, req gateway.LinkRequest) error {
	report, err := call(ctx, a, gateway.LinkWhatsApp, req, func(e chat.Event) {
		const where = "On the phone, open WhatsApp › Settings › Linked devices › Link a device, and"
		if req.Phone != "" {
			warnf("%s choose to link with a phone number.\nPairing code: %s", where, e.Text)
			return
		}
		warnf("%s scan this. A new code follows when it expires.", where)
		showQR(e.Text)
	})
	if err != nil {
		return err
	}
	return a.show(report, func() {
		if !report.Changed {
			printf("%s is linked already. To link another number, use --account NAME, or log out first.", report.Number)
			return
		}
		printf("Linked %s. Write to yourself in WhatsApp to talk to the agent.", report.Number)
		if !report.Gateway {
			printf("`pinza gateway` starts answering.")
		}
	})
}

func (a *app) logout(ctx context.Context, req gateway.LinkRequest) error {
	report, err := call(ctx, a, gateway.UnlinkWhatsApp, req, nil)
	if err != nil {
		return err
	}
	return a.show(report, func() {
		printf("The account %s is not linked any more.", report.Account)
		if !report.Changed {
			printf("WhatsApp was not connected, so remove the device on the phone too, under Linked devices.")
		}
	})
}

// showQR draws a code on stderr. What is not a terminal also gets its content,
// for a program to draw.
func showQR(content string) {
	if !isTerminal(os.Stderr) {
		warnf("%s", content)
	}
	code, err := qr.Encode(content, qr.L)
	if err != nil {
		warnf("This code cannot be drawn (%v); use --phone.", err)
		return
	}
	for _, line := range drawQR(code) {
		if isTerminal(os.Stderr) && os.Getenv("NO_COLOR") == "" {
			line = "\x1b[97;40m" + line + "\x1b[0m" // whatever the terminal's own colours
		}
		fmt.Fprintln(os.Stderr, line)
	}
}

// drawQR puts two rows in each line, with ink for the light modules.
func drawQR(code *qr.Code) (lines []string) {
	const margin = 4
	blocks := map[[2]bool]string{{false, false}: "█", {false, true}: "▀", {true, false}: "▄", {true, true}: " "}
	for y := -margin; y < code.Size+margin; y += 2 {
		var line strings.Builder
		for x := -margin; x < code.Size+margin; x++ {
			line.WriteString(blocks[[2]bool{code.Black(x, y), code.Black(x, y+1)}])
		}
		lines = append(lines, line.String())
	}
	return lines
}
