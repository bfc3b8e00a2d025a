package model

import (
	"cmp"
	"context"
	"errors"
	"time"

	"pinza/internal/chat"
)

// attempt makes one call, and records it whatever comes of it.
func (p *Pool) attempt(ctx context.Context, call Call, result *Result) error {
	info, req := result.Model, call.Request
	req.Model = info
	if info.NoTools {
		req.Tools, req.Entries = nil, withoutTools(req.Entries)
	}
	req.Entries = wellFormed(req.Entries, info)
	req.Session, req.XSearch = call.Tag.Session, cmp.Or(req.XSearch, info.Params.XSearch)

	record := Record{Tag: call.Tag, Time: time.Now(), Model: info}
	held, err := p.hold(ctx, &record, func() quote { return quoteFor(req) }, call.exempt)
	if err != nil {
		return err
	}
	req.Model.MaxTokens = cmp.Or(held.output, info.MaxTokens)
	resp, err := p.ask(ctx, req, call.Emit)
	record.Usage = resp.Usage
	if held.output > 0 && resp.Usage.Input == 0 && abandoned(err) {
		record.Usage = chat.Usage{Input: req.Tokens(), Estimated: true}
	}
	if e, ok := errors.AsType[*Error](err); ok {
		e.Model, e.Window = info.Ref(), min(cmp.Or(e.Window, info.Window), info.Window)
		record.Error = string(e.Kind)
		p.Log.Warn("model call failed", "session", call.Tag.Session, "error", e)
	} else if err != nil {
		record.Error = "cancelled"
	}
	p.account(held, record)
	result.Response = resp
	result.Attempts++
	result.Spent.Add(resp.Usage)
	return err
}

// abandoned reports whether a server may have worked on a call that we gave up on.
func abandoned(err error) bool {
	e, failed := errors.AsType[*Error](err)
	return err != nil && (!failed || e.Kind == Silent)
}

// usageOf estimates what the server has not counted. The output of an answer
// that broke off was counted at its start, if at all.
func usageOf(req Request, resp Response, whole bool) chat.Usage {
	u := resp.Usage
	if whole && u.Input > 0 {
		return u
	}
	if u.Input == 0 {
		u = chat.Usage{Input: req.Tokens()}
	}
	u.Output = max(u.Output, EntryTokens(chat.Entry{Text: resp.Text, Calls: resp.Calls, Reasoning: resp.Reasoning}))
	u.Estimated = true
	return u
}

// ask returns a provider's response with its reasoning removed, its calls
// recognised and its usage known.
func (p *Pool) ask(ctx context.Context, req Request, emit func(chat.Event)) (Response, error) {
	info := req.Model
	p.mu.Lock()
	stream := &answerStream{emit: emit, opensUntagged: p.untagged[info.Ref()]}
	p.mu.Unlock()

	resp, err := p.servers[info.Provider].provider.Chat(ctx, req, stream.write)
	if err == nil || resp.begun() {
		resp.Usage = usageOf(req, resp, err == nil)
	}
	resp.Text = stream.close()
	if len(resp.Calls) == 0 && mayBeTextCall([]byte(resp.Text[:min(len(resp.Text), 16)])) {
		if resp.Calls = textCalls(resp.Text, req.Tools); resp.Calls != nil {
			resp.Text = ""
		}
	}
	if err == nil && resp.Text == "" && len(resp.Calls) == 0 {
		err = &Error{Kind: Empty}
	}
	if err != nil || resp.Text == "" {
		stream.retract()
	} else {
		stream.show()
	}
	if err == nil {
		nameCalls(resp.Calls, req.Entries)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.untagged[info.Ref()] = stream.filter.unopened
		delete(p.cooling, info.Ref())
		delete(p.cooling, info.Provider)
	}
	return resp, err
}
