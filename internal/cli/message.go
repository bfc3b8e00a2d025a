package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/control"
	"pinza/internal/disk"
	"pinza/internal/dispatch"
	"pinza/internal/gateway"
	"pinza/internal/mailbox"
	"pinza/internal/tool/files"
)

// maxSendBytes is how much the files of one message may hold.
const maxSendBytes = 50 << 20

func (a *app) messageCommand() *cobra.Command {
	var req gateway.SendRequest
	var media []string
	send := &cobra.Command{
		Use: "send", Short: "Send a message or a file to a chat", Args: noArgs,
		Example: `  pinza message send --channel telegram --target -1001234 --message "**Done**" --media chart.png`,
		Long:    "Send a message or a file to a chat. A script that a turn started needs no --channel or --target,\nand can send only to that turn's chat.",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			req.Token = os.Getenv(dispatch.TokenVariable)
			req.Key = dispatch.NewID()
			req.Agent = a.agent
			req.Channel = strings.ToLower(req.Channel)
			switch {
			case req.Target == "" && req.Token == "":
				return usagef("give --target")
			case strings.TrimSpace(req.Text) == "" && len(media) == 0:
				return usagef("give --message or --media")
			}
			if req.Files, err = readFiles(cmd.Context(), media); err != nil {
				return err
			}
			report, err := a.send(cmd.Context(), req)
			if err != nil {
				return err
			}
			return a.showSend(report)
		},
	}
	flags := send.Flags()
	flags.StringVar(&req.Channel, "channel", "", "telegram or whatsapp (default: the only one that is set up)")
	flags.StringVar(&req.Account, "account", "", "the account to send from (default: the agent's, or the default one)")
	flags.StringVarP(&req.Target, "target", "t", "", "a chat id or a phone number")
	flags.StringVar(&req.Target, "to", "", "the same as --target")
	flags.StringVar(&req.Thread, "thread-id", "", "a forum's topic")
	flags.StringVarP(&req.Text, "message", "m", "", "the text, in Markdown")
	flags.StringArrayVar(&media, "media", nil, "a `file` or a URL to attach; may be repeated")
	flags.StringVar(&req.ReplyTo, "reply-to", "", "the id of the message to reply to")
	flags.Bool("silent", false, "accepted for OpenClaw's scripts; it has no effect")
	_ = flags.MarkHidden("to")
	_ = flags.MarkHidden("silent")
	return group("message", "Send messages", send)
}

func readFiles(ctx context.Context, sources []string) (all []gateway.File, err error) {
	total := 0
	for _, source := range sources {
		file := gateway.File{Name: source}
		if strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://") {
			file.Name, file.Data, err = files.Download(ctx, http.DefaultClient, source)
		} else {
			file.Data, err = disk.Read(disk.Abs(".", source), maxSendBytes)
		}
		total += len(file.Data)
		switch {
		case err != nil:
			return nil, err
		case len(file.Data) == 0:
			return nil, fmt.Errorf("%s is empty", source)
		case total > maxSendBytes:
			return nil, fmt.Errorf("the files of one message may hold %d MB", maxSendBytes>>20)
		}
		all = append(all, file)
	}
	return all, nil
}

func (a *app) send(ctx context.Context, req gateway.SendRequest) (report gateway.SendReport, err error) {
	if req.Token == "" {
		return call(ctx, a, gateway.Send, req, nil)
	}
	report, err = gateway.SendForRun.Call(ctx, control.Owner{Socket: os.Getenv(dispatch.SocketVariable)}, req, nil)
	if errors.Is(err, control.ErrGone) {
		err = dispatch.ErrBadToken
	}
	return report, err
}

func (a *app) showSend(r gateway.SendReport) error {
	err := a.show(r, func() {
		if r.State == mailbox.Sent {
			printf("Sent.")
		}
	})
	switch {
	case r.State == mailbox.Failed:
		return fmt.Errorf("not delivered: %s", r.Reason)
	case r.State == mailbox.Pending && !r.Gateway:
		return fmt.Errorf("not delivered yet: %s\nIt stays in the outbox as %s, and `pinza gateway` will send it", r.Reason, r.ID)
	case r.State == mailbox.Pending:
		warnf("Not delivered yet: %s\nThe gateway keeps trying; `pinza why %s` tells how it went.", r.Reason, r.ID)
	}
	return err
}
