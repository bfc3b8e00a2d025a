package model

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	// Under a cap every answer needs a limit. These serve a model that has none.
	cappedOutput, cappedLocalOutput = 8192, 4096
	// searchTokens is set aside for what a server's own search reads, which has no limit.
	searchTokens = 50_000
	// templateTokens is for what the server's chat template adds.
	templateTokens = 1000
)

func quoteFor(req Request) quote {
	q := quote{likely: req.Tokens() * 5 / 4, most: len(req.System), output: cappedOutput}
	if req.Model.Local {
		q.output = cappedLocalOutput
	}
	q.output = cmp.Or(req.Model.MaxTokens, q.output)
	for _, tool := range req.Tools {
		q.most += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, e := range req.Entries {
		q.most += len(e.Text) + 4*imageTokens*len(e.Images)
		for _, call := range e.Calls {
			q.most += len(call.Args) + len(call.Signature)
		}
		if e.Reasoning != nil {
			q.most += max(len(e.Reasoning.Text), len(e.Reasoning.Sealed))
		}
	}
	q.most = max(q.most+templateTokens, q.likely)
	if req.XSearch != nil {
		q.likely, q.most = q.likely+searchTokens, q.most+2*searchTokens
	}
	return q
}

// chargeable returns the price at which a model counts against a cap.
func (p *Pool) chargeable(info Info) Price {
	switch {
	case info.Price != nil:
		return *info.Price
	case info.Local:
		return Price{}
	}
	return p.Limits.AssumedPrice()
}

// hold sets a call's cost aside, if any cap applies and it is not exempt. Only
// then does it ask for an estimate, which reads the whole request.
func (p *Pool) hold(ctx context.Context, r *Record, estimate func() quote, exempt bool) (*hold, error) {
	h := &hold{ceilings: p.Limits.ceilings(ctx, r.Agent)}
	r.Purse = h.ceilings[len(h.ceilings)-1].purse
	for i, c := range h.ceilings {
		if exempt && c.purse == "" {
			h.ceilings[i].limit = unlimited
		}
	}
	price := p.chargeable(r.Model)
	applies := func(c ceiling) bool {
		return c.limit.Tokens != unlimited.Tokens || c.limit.USD != unlimited.USD && price != Price{}
	}
	if p.Budget == nil || !slices.ContainsFunc(h.ceilings, applies) {
		return h, nil
	}
	q := estimate()
	q.price = price
	err := p.Budget.reserve(ctx, h, q, *r)
	r.Time = time.Now()
	return h, err
}

// account records a call that has ended.
func (p *Pool) account(h *hold, r Record) {
	if p.Budget == nil {
		return
	}
	r.Duration, r.Charged = time.Since(r.Time), p.chargeable(r.Model).of(r.Usage)
	for _, c := range p.Budget.settle(h, r) {
		if p.Budget.first("near", c) {
			p.Budget.Tell(capNear.In(p.Limits.Language, c))
		}
	}
}

// atCap has a free model answer a call that a daily cap refused, if there is
// one. Either way the owner is told once a day.
func (p *Pool) atCap(ctx context.Context, call Call, result *Result, refusal *CapError) error {
	if !refusal.Daily() {
		return refusal
	}
	info, found := p.standIn(ctx, call, result.Model)
	notice := refusal.Explain(p.Limits.Language)
	if found {
		notice = capStoodIn.In(p.Limits.Language, refusal.ceiling, info.Ref())
	}
	if p.Budget.first("reached", refusal.ceiling) && (found || !call.Attended) { // else the refusal is their reply
		p.Budget.Tell(notice)
	}
	if !found {
		return refusal
	}
	result.Model, result.StoodIn, call.exempt = info, false, true
	err := p.insist(ctx, call, result, true)
	if e, ok := errors.AsType[*Error](err); ok && e.Kind != Overflow {
		return refusal
	}
	return err
}

// standIn finds a free model, unless the one that was refused is one: then the
// cap, in tokens, was meant for such.
func (p *Pool) standIn(ctx context.Context, call Call, refused Info) (Info, bool) {
	if call.Request.XSearch != nil || p.Limits.Fallback == "" && p.free(refused) {
		return Info{}, false
	}
	for _, name := range slices.Concat([]string{p.Limits.Fallback}, call.Choice.refs(), p.Listed()) {
		s, id, err := p.lookUp(name)
		if err != nil || strings.Contains(id, "embed") {
			continue
		}
		if p.free(configured(s, id, Params{})) || name == p.Limits.Fallback && p.MayStandIn(name) {
			info, err := p.Info(ctx, name)
			return info, err == nil
		}
	}
	return Info{}, false
}

// free reports whether a model is local and known to cost nothing. Any other
// local server may be a proxy for a paid one.
func (p *Pool) free(info Info) bool {
	if info.Price != nil {
		return info.Local && *info.Price == Price{}
	}
	return info.Local && (p.servers[info.Provider].Config.API == "ollama" || info.Provider == "llamacpp")
}

// MayStandIn reports whether a model counts nothing against dollar caps.
func (p *Pool) MayStandIn(name string) bool {
	s, id, err := p.lookUp(name)
	return err == nil && p.chargeable(configured(s, id, Params{})) == Price{}
}

// Unpriced reports whether a dollar cap has to guess at a model's price.
func (p *Pool) Unpriced(name string) bool {
	s, id, err := p.lookUp(name)
	if err != nil {
		return false
	}
	info := configured(s, id, Params{})
	return info.Price == nil && !info.Local
}
