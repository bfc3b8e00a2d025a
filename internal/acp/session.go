package acp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/text"
)

// maxAnswerBytes bounds what is kept of an agent's words.
const maxAnswerBytes = 256 << 10

// A session is one task's conversation.
type session struct {
	Task
	ctx context.Context

	mu      sync.Mutex
	passage strings.Builder // since the last tool call
	earlier string
	calls   map[string]toolCall
}

type object = map[string]any

func (s *session) direct(argv []string) error {
	p, err := s.start(argv)
	if err != nil {
		return err
	}
	defer p.stop()
	conn := sdk.NewConnection(s.handle, p.stdin, p.stdout)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	id, err := s.open(conn)
	if err == nil {
		err = s.prompt(conn, id)
	}
	if s.ctx.Err() != nil {
		return err
	}
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok && !gone(conn) {
		return errors.New(text.Line(refusal.Message, 300))
	}
	return p.explain(err)
}

func gone(conn *sdk.Connection) bool {
	select {
	case <-conn.Done():
		return true
	default:
		return false
	}
}

func (s *session) open(conn *sdk.Connection) (id string, err error) {
	hello, err := sdk.SendRequest[struct{ ProtocolVersion int }](conn, s.ctx, sdk.AgentMethodInitialize, object{"protocolVersion": 1, "clientCapabilities": object{}})
	if err != nil {
		return "", err
	}
	if hello.ProtocolVersion != 1 {
		return "", fmt.Errorf("it speaks version %d of the protocol, and Pinza version 1", hello.ProtocolVersion)
	}
	type mode struct{ ID string }
	made, err := sdk.SendRequest[struct {
		SessionID string
		Modes     struct{ AvailableModes []mode }
	}](conn, s.ctx, sdk.AgentMethodSessionNew, object{"cwd": s.Dir, "mcpServers": []object{}})
	for _, asking := range []mode{{"read-only"}, {"default"}} {
		if s.Cautious && slices.Contains(made.Modes.AvailableModes, asking) {
			_, err = sdk.SendRequest[json.RawMessage](conn, s.ctx, sdk.AgentMethodSessionSetMode, object{"sessionId": made.SessionID, "modeId": asking.ID})
			break
		}
	}
	return made.SessionID, err
}

func (s *session) prompt(conn *sdk.Connection, id string) error {
	// The request outlives the task by a moment, for the agent to end its turn.
	ctx, giveUp := context.WithCancel(context.WithoutCancel(s.ctx))
	defer giveUp()
	defer context.AfterFunc(s.ctx, func() {
		time.AfterFunc(grace, giveUp)
		_ = conn.SendNotification(ctx, sdk.AgentMethodSessionCancel, object{"sessionId": id})
	})()
	ended, err := sdk.SendRequest[struct{ StopReason string }](conn, ctx, sdk.AgentMethodSessionPrompt,
		object{"sessionId": id, "prompt": []object{{"type": "text", "text": s.Prompt}}})
	if err == nil && ended.StopReason != "end_turn" && s.answer() == "" {
		err = &sdk.RequestError{Message: "it stopped early: " + ended.StopReason}
	}
	return err
}

// throughAcpx leaves the protocol to acpx, which prints it. acpx has no way to
// pass a question on, so what needs permission is refused.
func (s *session) throughAcpx() error {
	p, err := s.start([]string{"acpx", "--cwd", s.Dir, "--format", "json", "--approve-reads", "--non-interactive-permissions", "deny", s.Agent, "exec", "--file", "-"})
	if err != nil {
		return err
	}
	defer p.stop()
	defer context.AfterFunc(s.ctx, func() { _ = p.stdout.SetReadDeadline(time.Now()) })()
	go func() {
		_, _ = io.WriteString(p.stdin, s.Prompt)
		_ = p.stdin.Close()
	}()
	lines, failure := bufio.NewScanner(p.stdout), errors.New("acpx gave no answer")
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var message struct {
			Method string
			Params json.RawMessage
			Result struct{ StopReason string }
			Error  struct{ Message string }
		}
		_ = json.Unmarshal(lines.Bytes(), &message) // other lines are its own remarks
		switch {
		case message.Method == sdk.ClientMethodSessionUpdate:
			s.update(message.Params)
		case message.Result.StopReason != "":
			return nil
		case message.Error.Message != "":
			return errors.New(text.Line(message.Error.Message, 300))
		}
	}
	return p.explain(cmp.Or(lines.Err(), failure))
}

func (s *session) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	switch method {
	case sdk.ClientMethodSessionUpdate:
		s.update(params)
		return nil, nil
	case sdk.ClientMethodSessionRequestPermission:
		return object{"outcome": s.decide(params)}, nil
	}
	return nil, sdk.NewMethodNotFound(method)
}

// A toolCall is something that the agent does. Later messages repeat only what has changed.
type toolCall struct {
	ToolCallID, Title, Kind string
	Locations               []struct{ Path string }
	RawInput                json.RawMessage
}

// merge lays a message about a call over what is known of it.
func (s *session) merge(raw json.RawMessage) toolCall {
	var call toolCall
	_ = json.Unmarshal(raw, &call) // what is unreadable stays unknown, and so is asked about
	call = s.calls[call.ToolCallID]
	_ = json.Unmarshal(raw, &call)
	s.calls[call.ToolCallID] = call
	return call
}

func (s *session) update(params json.RawMessage) {
	var raw struct{ Update json.RawMessage }
	var u struct {
		SessionUpdate string
		Content       struct{ Text string }
	}
	_ = json.Unmarshal(params, &raw)
	_ = json.Unmarshal(raw.Update, &u) // a tool call's content is a list, and is not needed
	s.mu.Lock()
	defer s.mu.Unlock()
	switch u.SessionUpdate {
	case "agent_message_chunk":
		if s.passage.Len() < maxAnswerBytes {
			s.passage.WriteString(u.Content.Text)
			s.emit(chat.Event{Kind: chat.TextEvent, Text: u.Content.Text})
		}
	case "tool_call":
		s.earlier = cmp.Or(strings.TrimSpace(s.passage.String()), s.earlier)
		s.passage.Reset()
		s.emit(chat.Event{Kind: chat.ToolEvent, Tool: s.Agent, Text: text.Line(s.merge(raw.Update).Title, 100)})
	case "tool_call_update":
		s.merge(raw.Update)
	}
}

func (s *session) emit(e chat.Event) {
	if s.Emit != nil {
		s.Emit(e)
	}
}

func (s *session) answer() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(strings.TrimSpace(s.passage.String()), s.earlier)
}

func (s *session) decide(params json.RawMessage) object {
	var request struct {
		ToolCall json.RawMessage
		Options  []struct{ OptionID, Kind string }
	}
	_ = json.Unmarshal(params, &request)
	s.mu.Lock()
	call := s.merge(request.ToolCall)
	s.mu.Unlock()
	kind := "reject_once"
	if s.harmless(call) || s.Permit != nil && s.Permit(s.ctx, strings.TrimSpace(call.Title+"\n"+string(call.RawInput))) {
		kind = "allow_once"
	}
	for _, option := range request.Options {
		if option.Kind == kind && s.ctx.Err() == nil {
			return object{"outcome": "selected", "optionId": option.OptionID}
		}
	}
	return object{"outcome": "cancelled"}
}

func (s *session) harmless(call toolCall) bool {
	inside := len(call.Locations) > 0
	for _, at := range call.Locations {
		inside = inside && disk.Within(disk.Real(s.Dir), disk.Real(disk.Abs(s.Dir, at.Path)))
	}
	return inside && (call.Kind == "read" || call.Kind == "search" || call.Kind == "edit" && s.Scratch)
}
