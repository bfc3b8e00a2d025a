package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/dispatch"
	"pinza/internal/gateway"
	"pinza/internal/media"
	"pinza/internal/text"
)

func (a *app) agentCommand() *cobra.Command {
	var req gateway.ChatRequest
	var images []string
	cmd := &cobra.Command{
		Use: "agent --message TEXT", Short: "Run one turn and print the reply", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := gather(&req, images); err != nil {
				return err
			}
			req.Agent = a.agent
			return a.oneTurn(cmd.Context(), req)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&req.Text, "message", "m", "", "what to say; - reads it from standard input")
	flags.StringVar(&req.Session, "session-id", "", "the session (default main)")
	flags.StringVar(&req.Model, "model", "", "the model for this turn")
	flags.StringArrayVar(&images, "image", nil, "an image `file` to attach; may be repeated")
	return cmd
}

// gather reads what the flags only name.
func gather(req *gateway.ChatRequest, images []string) error {
	if req.Text == "-" {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, 4*dispatch.MaxTextBytes))
		if err != nil {
			return err
		}
		req.Text = text.Clean(data)
	}
	for _, path := range images {
		data, err := disk.Read(path, media.MaxImageBytes)
		if err != nil {
			return err
		}
		req.Images = append(req.Images, data)
	}
	if strings.TrimSpace(req.Text) == "" && len(images) == 0 {
		return usagef("give --message, with some text")
	}
	return nil
}

func (a *app) oneTurn(ctx context.Context, req gateway.ChatRequest) error {
	reply, err := a.say(ctx, req, func(e chat.Event) {
		if e.Kind == chat.ApprovalEvent {
			a.putToTerminal(ctx, e)
		} else if isTerminal(os.Stderr) {
			showActivity(e)
		}
	})
	if err != nil {
		return err
	}
	a.showMissed(ctx, req.Target)
	printWarnings(reply.Notices)
	answered := reply.Outcome == chat.Answered
	err = a.show(reply, func() {
		if answered {
			printf("%s", reply.Text)
		}
	})
	if !answered {
		warnf("%s", reply.Text)
		return errReported
	}
	return err
}

// say sends a message and waits for its reply. Ctrl-C stops the turn; if that
// does not work, a second one stops waiting.
func (a *app) say(ctx context.Context, req gateway.ChatRequest, watch func(chat.Event)) (chat.Reply, error) {
	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	ctx, cancel := context.WithCancel(ctx)
	var stopping sync.WaitGroup
	defer stopping.Wait()
	defer cancel()
	stopping.Go(func() {
		for first := true; ; first = false {
			select {
			case <-ctx.Done():
				return
			case <-interrupts:
			}
			if !first {
				cancel()
				return
			}
			stop := gateway.ChatRequest{Target: req.Target, ID: dispatch.NewID(), Text: "/stop"}
			stopping.Go(func() {
				// It outlives the turn by a moment, and must still collect its own reply.
				ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
				defer cancel()
				_, _ = call(ctx, a, gateway.Chat, stop, nil)
			})
		}
	})
	req.ID = dispatch.NewID()
	return call(ctx, a, gateway.Chat, req, watch)
}

func showActivity(e chat.Event) {
	switch {
	case e.Kind == chat.ToolEvent:
		aside("· %s %s", e.Tool, e.Text)
	case e.Kind == chat.ResultEvent && e.IsError:
		aside("  %s", e.Text)
	case e.Kind == chat.WaitEvent:
		aside("… %s", e.Text)
	}
}

// showMissed prints the replies to messages whose command was killed first, and notices.
func (a *app) showMissed(ctx context.Context, target gateway.Target) {
	letters, _ := call(ctx, a, gateway.Missed, target, nil) // on error they stay for next time
	for _, letter := range letters {
		kind := "Reply to an earlier message"
		if letter.Answers == 0 {
			kind = "Notice"
		}
		aside("%s, from %s:", kind, letter.Time.Format("Mon 15:04"))
		warnf("%s", letter.Text)
	}
}
