package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/lang"
)

// ErrNoModel means that the agent has no model at all.
var ErrNoModel = lang.Phrase{
	EN: "No model is configured. Start Ollama or llama.cpp, or set a key such as OPENAI_API_KEY, and run `pinza`; or run `pinza config set agents.defaults.model PROVIDER/MODEL`.",
	ES: "No hay ningún modelo configurado. Arranca Ollama o llama.cpp, o define una clave como OPENAI_API_KEY, y ejecuta `pinza`; o ejecuta `pinza config set agents.defaults.model PROVEEDOR/MODELO`.",
	ZH: "尚未配置模型。请启动 Ollama 或 llama.cpp，或设置 OPENAI_API_KEY 等密钥后运行 `pinza`；也可以运行 `pinza config set agents.defaults.model 提供方/模型`。",
}.Err()

// How long a call waits to try the same model again.
const (
	firstBackoff    = 400 * time.Millisecond
	longestWait     = time.Minute     // if no other model could answer
	longestWithNext = 3 * time.Second // if one could
)

// A Call is a request, the models that may answer it, and whom to charge.
type Call struct {
	Choice  Choice
	Request Request
	Tag     Tag
	Emit    func(chat.Event) // nil if nobody watches
	// Attended means that the owner will read why the call failed, if it does.
	Attended bool

	exempt bool // from daily caps, as a free model that stands in
}

// A Result is the answer to a Call. Attempts and Spent hold even on error.
type Result struct {
	Response
	Model    Info
	StoodIn  bool // Model is a fallback
	Attempts int
	Spent    chat.Usage
}

// Chat gets an answer from the first model of the choice that gives one. If
// none does, the error is the first one's. Overflow returns at once, because
// only the caller can make the request smaller.
func (p *Pool) Chat(ctx context.Context, call Call) (Result, error) {
	var result Result
	var failure error
	refs := call.Choice.refs()
	for ready := p.notCooling(refs); len(ready) > 0; ready = p.notCooling(ready[1:]) {
		info, err := p.Info(ctx, ready[0])
		if err == nil {
			result.Model, result.StoodIn = info, ready[0] != refs[0]
			err = p.insist(ctx, call, &result, len(ready) == 1)
		}
		if refusal, ok := errors.AsType[*CapError](err); ok {
			err = p.atCap(ctx, call, &result, refusal)
			return result, err
		}
		e, failed := errors.AsType[*Error](err)
		if !failed || e.Kind == Overflow {
			return result, err
		}
		failure = cmp.Or(failure, err)
	}
	return result, cmp.Or(failure, ErrNoModel)
}

// notCooling drops the models that failed lately, unless all of them did.
func (p *Pool) notCooling(refs []string) []string {
	if len(refs) < 2 {
		return refs
	}
	var ready []string
	for _, name := range refs {
		if s, id, err := p.lookUp(name); err != nil || p.coolingOf(Info{Provider: s.Name, ID: id}).cause == nil {
			ready = append(ready, name)
		}
	}
	if ready == nil {
		return refs
	}
	return ready
}

func (p *Pool) coolingOf(info Info) cooling {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range [...]string{info.Ref(), info.Provider} {
		if c := p.cooling[key]; time.Now().Before(c.until) {
			return c
		}
	}
	return cooling{}
}

// insist calls one model, again if that may help.
func (p *Pool) insist(ctx context.Context, call Call, result *Result, last bool) error {
	info := result.Model
	patience := longestWithNext
	if last {
		patience = longestWait
	}
	// A cool-down of ours may be cut short, but not one that the server asked for.
	var wait time.Duration
	c := p.coolingOf(info)
	failure := c.cause
	if failure != nil && failure.RetryAfter > 0 {
		wait = time.Until(c.until)
	}
	for attempt := 1; wait <= patience; attempt++ {
		if err := pause(ctx, wait, call.Emit, failure); err != nil {
			return err
		}
		err := p.attempt(ctx, call, result)
		var failed bool
		if failure, failed = errors.AsType[*Error](err); !failed {
			return err
		}
		if refusedImages(failure, call.Request, result.Model) {
			result.Model.NoImages, wait = true, 0
			continue
		}
		p.coolDown(info, failure)
		if attempt >= attemptsFor(failure.Kind, last) {
			break
		}
		wait = cmp.Or(failure.RetryAfter, firstBackoff<<(attempt-1))
		if failure.Kind == Empty {
			wait, call.Request = 0, nudged(call.Request)
		}
	}
	return failure
}

// refusedImages reports whether a request may go through without its images.
// Otherwise one picture in the history would block a blind model for good.
func refusedImages(e *Error, req Request, info Info) bool {
	return !info.NoImages && (e.Kind == BadRequest || strings.Contains(e.Detail, "image")) &&
		slices.ContainsFunc(req.Entries, func(e chat.Entry) bool { return len(e.Images) > 0 })
}

// nudged is a request to repeat after an empty answer. Often that was a call
// to a tool that does not exist, which the server dropped.
func nudged(req Request) Request {
	if len(req.Tools) == 0 {
		return req
	}
	names := make([]string, len(req.Tools))
	for i, tool := range req.Tools {
		names[i] = tool.Name
	}
	note := "[Answer in words, or call one of these tools, as there are no others: " + strings.Join(names, ", ") + "]"
	req.Entries = append(slices.Clip(req.Entries), chat.Entry{Role: chat.User, Text: note})
	return req
}

func attemptsFor(kind Failure, last bool) int {
	switch {
	case last && (kind == Unavailable || kind == RateLimited || kind == Unreachable):
		return 3
	case kind == Unavailable || kind == RateLimited || kind == Empty:
		return 2
	}
	return 1
}

func pause(ctx context.Context, wait time.Duration, emit func(chat.Event), cause *Error) error {
	if wait <= 0 {
		return nil
	}
	if emit != nil {
		emit(chat.Event{Kind: chat.WaitEvent, Text: fmt.Sprintf("%s: %s, %s", cause.Model, cause.Kind, wait.Round(100*time.Millisecond))})
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(wait):
		return nil
	}
}

// coolDown keeps later calls away from what failed. A fault of the request
// says nothing about the model or the key.
func (p *Pool) coolDown(info Info, e *Error) {
	key, period := info.Ref(), 30*time.Second
	switch e.Kind {
	case BadRequest, Overflow, Empty, Unusable:
		return
	case Denied, Billing:
		key, period = info.Provider, 10*time.Minute
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cooling[key] = cooling{time.Now().Add(cmp.Or(e.RetryAfter, period)), e}
}
