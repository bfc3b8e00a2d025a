package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/peterh/liner"

	"pinza/internal/chat"
	"pinza/internal/dispatch"
	"pinza/internal/gateway"
	"pinza/internal/model"
)

// terminalChat is the program without a command.
func (a *app) terminalChat(ctx context.Context, session string) error {
	_, err := os.Stat(a.state.Config())
	firstRun := err != nil
	if err := a.offerImport(ctx, true); err != nil {
		return err
	}
	target := gateway.Target{Agent: a.agent, Session: session}
	ref, err := call(ctx, a, gateway.FindModel, gateway.FindModelRequest{Agent: a.agent}, nil)
	if err != nil {
		return err
	}
	if !interactive() {
		if ref == "" {
			return model.ErrNoModel
		}
		return a.pipedChat(ctx, target)
	}
	editor := a.openEditor()
	defer editor.Close()
	if ref == "" {
		if ref, err = a.askForModel(ctx, editor); err != nil {
			return err
		}
	}
	a.offerEncoder(ctx, editor)
	if firstRun {
		a.offerSkills(ctx, editor)
	}
	aside("Pinza, on %s. /help lists commands, Ctrl-C stops a turn, Ctrl-D leaves.", ref)
	for {
		a.showMissed(ctx, target)
		line, err := editor.message(ctx)
		switch {
		case errors.Is(err, liner.ErrPromptAborted), err == nil && line == "":
			continue
		case errors.Is(err, io.EOF), ctx.Err() != nil, line == "/exit", line == "/quit":
			printf("")
			return nil
		case err != nil:
			return err
		}
		for line != "" {
			reply, err := a.streamTurn(ctx, gateway.ChatRequest{Target: target, Text: line})
			if err != nil {
				warnf("%v", err)
			}
			line = editor.askApproval(ctx, reply)
		}
		printf("")
	}
}

// pipedChat takes each line of standard input as a message.
func (a *app) pipedChat(ctx context.Context, target gateway.Target) error {
	failed := false
	err := eachBatch(os.Stdin, dispatch.MaxTextBytes, func(lines []string) error {
		for _, line := range lines {
			switch strings.TrimSpace(line) {
			case "":
				continue
			case "/exit", "/quit":
				return io.EOF
			}
			err := a.oneTurn(ctx, gateway.ChatRequest{Target: target, Text: line})
			if errors.Is(err, errReported) {
				failed = true
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return failIf(failed, err)
}

// streamTurn shows a turn as it happens.
func (a *app) streamTurn(ctx context.Context, req gateway.ChatRequest) (chat.Reply, error) {
	var scroll chat.Scroll
	midLine := false
	put := func(s string) {
		if !midLine {
			s = strings.TrimLeft(s, "\n")
		}
		write(os.Stdout, s)
		midLine = midLine || s != ""
	}
	endLine := func() {
		if midLine {
			printf("")
			midLine = false
		}
	}
	reply, err := a.say(ctx, req, func(e chat.Event) {
		put(scroll.Add(e))
		if e.Kind != chat.TextEvent {
			endLine()
			showActivity(e)
		}
		if e.Kind == chat.ApprovalEvent {
			a.putToTerminal(ctx, e)
		}
	})
	if err == nil {
		put(scroll.Finish(reply.Text))
	}
	endLine()
	for _, notice := range reply.Notices {
		aside("%s", notice)
	}
	return reply, err
}
