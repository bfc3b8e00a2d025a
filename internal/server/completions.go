package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"pinza/internal/chat"
	"pinza/internal/dispatch"
	"pinza/internal/mailbox"
)

type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
	Notices []string `json:"notices,omitempty"` // ours; clients ignore it
}

type choice struct {
	Index        int     `json:"index"`
	Message      *speech `json:"message,omitempty"`
	Delta        *speech `json:"delta,omitempty"`
	FinishReason *string `json:"finish_reason"`
}

type speech struct {
	Role    string `json:"role,omitempty"`
	Content string `json:"content"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

func usageOf(reply chat.Reply) *usage {
	return &usage{reply.Usage.Input, reply.Usage.Output, reply.Usage.Input + reply.Usage.Output}
}

func (a api) completions(w http.ResponseWriter, r *http.Request) {
	req, ticket, err := a.accept(w, r)
	if err != nil {
		fail(w, explain(err))
		return
	}
	c := completion{ID: fmt.Sprint("chatcmpl-", ticket.ID), Created: ticket.Message.Time.Unix(), Model: cmp.Or(req.Model, "pinza")}
	var reply chat.Reply
	if req.Stream {
		s := &stream{w: w, chunk: c}
		reply, err = ticket.Wait(r.Context(), s.event)
		s.finish(reply, failure(reply, err), req.StreamOptions.IncludeUsage)
	} else {
		reply, err = ticket.Wait(r.Context(), nil)
		c.sendWhole(w, reply, failure(reply, err))
	}
	if err == nil && r.Context().Err() == nil {
		a.Collected(ticket)
	}
}

// accept reads a request, and stores its message.
func (a api) accept(w http.ResponseWriter, r *http.Request) (completionRequest, *mailbox.Ticket, error) {
	req, err := readRequest(w, r)
	if err != nil {
		return req, nil, err
	}
	m, err := a.message(req, r.Header)
	if err != nil {
		return req, nil, err
	}
	ticket, err := a.Submit(m)
	return req, ticket, err
}

func (c completion) sendWhole(w http.ResponseWriter, reply chat.Reply, failed *apiError) {
	if failed != nil {
		fail(w, failed)
		return
	}
	c.Object, c.Usage, c.Notices = "chat.completion", usageOf(reply), reply.Notices
	c.Choices = []choice{{Message: &speech{"assistant", reply.Text}, FinishReason: new("stop")}}
	respond(w, http.StatusOK, c)
}

// failure returns the error that a turn's end is to a client, or nil.
func failure(reply chat.Reply, err error) *apiError {
	switch {
	case errors.Is(err, chat.ErrShutdown):
		return &apiError{http.StatusServiceUnavailable, "shutting_down", "The gateway is shutting down. The message is stored, and is answered when it starts again."}
	case err != nil:
		return explain(err)
	case reply.Outcome == chat.Failed && reply.Reason != chat.ToolFailed:
		return &apiError{http.StatusBadGateway, "turn_failed", reply.Text}
	}
	return nil
}

func explain(err error) *apiError {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e
	}
	switch {
	case errors.Is(err, dispatch.ErrInvalid):
		return invalid("%v", err)
	case errors.Is(err, dispatch.ErrNoAgent):
		return &apiError{http.StatusNotFound, "model_not_found", err.Error()}
	case errors.Is(err, mailbox.ErrFull):
		return &apiError{http.StatusTooManyRequests, "queue_full", err.Error()}
	}
	return &apiError{http.StatusServiceUnavailable, "not_accepted", "The message was not accepted: " + err.Error()}
}

// A stream sends a turn as server-sent events. It starts with the first event,
// so that a turn which fails before any still gets an error status.
type stream struct {
	w       http.ResponseWriter
	chunk   completion
	scroll  chat.Scroll
	started bool
}

func (s *stream) event(e chat.Event) {
	if text := s.scroll.Add(e); text != "" || e.Kind == chat.ToolEvent {
		s.say(text)
		_ = http.NewResponseController(s.w).Flush()
	}
}

func (s *stream) say(text string) {
	delta := &speech{Content: text}
	if !s.started {
		s.started, delta.Role, s.chunk.Object = true, "assistant", "chat.completion.chunk"
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("Cache-Control", "no-cache")
	}
	s.chunk.Choices = []choice{{Delta: delta}}
	s.send(s.chunk)
}

func (s *stream) send(v any) {
	data, _ := json.Marshal(v) // plain structs
	fmt.Fprintf(s.w, "data: %s\n\n", data)
}

func (s *stream) finish(reply chat.Reply, failed *apiError, withUsage bool) {
	switch {
	case failed != nil && !s.started:
		fail(s.w, failed)
		return
	case failed != nil:
		s.send(failed)
	default:
		if rest := s.scroll.Finish(reply.Text); rest != "" || !s.started {
			s.say(rest)
		}
		s.chunk.Choices = []choice{{Delta: &speech{}, FinishReason: new("stop")}}
		s.chunk.Notices = reply.Notices
		s.send(s.chunk)
		if withUsage {
			s.chunk.Choices, s.chunk.Notices, s.chunk.Usage = []choice{}, nil, usageOf(reply)
			s.send(s.chunk)
		}
	}
	fmt.Fprint(s.w, "data: [DONE]\n\n")
}
