package model

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"pinza/internal/config"
)

const (
	// hostRest is how long a host that failed is left alone, if there is another.
	hostRest = 30 * time.Second
	// A session leaves the host that has its prompt cached only for an idle one,
	// and only if this many calls are ahead of it.
	crowded = 4
	// maxPlaced bounds the sessions whose hosts are remembered.
	maxPlaced = 4096
)

// A fleet is a provider's hosts, as one Provider.
type fleet struct {
	hosts []*host

	mu     sync.Mutex
	placed map[string]*host // by session
	turn   int
}

type host struct {
	Endpoint
	provider Provider
	searcher Provider // speaks the protocol that has XSearch

	// Guarded by the fleet's lock.
	active  int
	turn    int // when it was last given a new session
	resting time.Time
}

// addresses returns the provider's hosts: baseUrl and then those of hosts.
func (c ProviderConfig) addresses() (all []config.URL) {
	for _, address := range append([]config.URL{c.BaseURL}, c.Hosts...) {
		if address != "" && !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all
}

func newFleet(e Endpoint, connect, search func(Endpoint) Provider) *fleet {
	f := &fleet{placed: map[string]*host{}}
	for _, e.Config.BaseURL = range e.Config.addresses() {
		h := &host{Endpoint: e, provider: connect(e)}
		h.searcher = h.provider
		if search != nil {
			h.searcher = search(e)
		}
		f.hosts = append(f.hosts, h)
	}
	return f
}

// take picks a host that has not been tried, or nil.
func (f *fleet) take(session string, tried []*host) *host {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	rest := func(h *host) time.Duration { return max(h.resting.Sub(now), 0) }
	left := slices.DeleteFunc(slices.Clone(f.hosts), func(h *host) bool { return slices.Contains(tried, h) })
	if len(left) == 0 {
		return nil
	}
	best := slices.MinFunc(left, func(a, b *host) int {
		return cmp.Or(cmp.Compare(rest(a), rest(b)), cmp.Compare(a.active, b.active), cmp.Compare(a.turn, b.turn))
	})
	if own := f.placed[session]; slices.Contains(left, own) && rest(own) == 0 && (own.active < crowded || best.active > 0) {
		best = own
	} else if session != "" && len(f.hosts) > 1 {
		f.turn++
		best.turn = f.turn
		if len(f.placed) >= maxPlaced {
			clear(f.placed)
		}
		f.placed[session] = best
	}
	best.active++
	return best
}

// release reports whether the error is the host's own, which another may not have.
func (f *fleet) release(h *host, err error) (hostsFault bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h.active--
	e, failed := errors.AsType[*Error](err)
	switch {
	case err == nil:
		h.resting = time.Time{}
	case errors.Is(err, context.DeadlineExceeded), failed && slices.Contains([]Failure{Unreachable, Unavailable, Silent, RateLimited}, e.Kind):
		h.resting = time.Now().Add(hostRest)
		return failed
	}
	return failed && e.Kind == NotFound // it may still have other models
}

// try calls hosts until one does not fail by a fault of its own, or do says to stop.
func (f *fleet) try(session string, do func(*host) (stop bool, err error)) (err error) {
	var tried []*host
	for h := f.take(session, nil); h != nil; h = f.take(session, tried) {
		var stop bool
		if stop, err = do(h); !f.release(h, err) || stop {
			break
		}
		tried = append(tried, h)
	}
	return err
}

// Chat implements Provider.
func (f *fleet) Chat(ctx context.Context, req Request, onText func(string)) (resp Response, err error) {
	err = f.try(req.Session, func(h *host) (begun bool, err error) {
		provider := h.provider
		if req.XSearch != nil {
			provider = h.searcher
		}
		resp, err = provider.Chat(ctx, req, onText)
		return resp.begun() || resp.Usage.Input > 0, err // then the pool must retract and record it first
	})
	return resp, err
}

// Describe implements Describer.
func (f *fleet) Describe(ctx context.Context, configured Info) (info Info, err error) {
	if _, ok := f.hosts[0].provider.(Describer); !ok {
		return configured, nil
	}
	err = f.try("", func(h *host) (_ bool, err error) {
		info, err = h.provider.(Describer).Describe(ctx, configured)
		return false, err
	})
	return info, err
}

// Models implements Lister.
func (f *fleet) Models(ctx context.Context) (ids []string, err error) {
	err = f.try("", func(h *host) (_ bool, err error) {
		ids, err = h.models(ctx)
		return false, err
	})
	return ids, err
}

func (h *host) models(ctx context.Context) ([]string, error) {
	if lister, ok := h.provider.(Lister); ok {
		return lister.Models(ctx)
	}
	return nil, nil
}

// A HostStatus is what a probe found.
type HostStatus struct {
	Provider  string   `json:"provider"`
	URL       string   `json:"url"`
	Local     bool     `json:"local"`
	OK        bool     `json:"ok"`
	Failure   Failure  `json:"failure,omitempty"`
	Error     string   `json:"error,omitempty"`
	LatencyMs int64    `json:"latencyMs"`
	Active    int      `json:"active"` // calls under way
	Models    []string `json:"models,omitempty"`
}

// probeTimeout is how long a host gets to list its models.
const probeTimeout = 5 * time.Second

// Probe asks every host of the providers for its models, which costs nothing.
// Calls then avoid those that failed, and return to those that have recovered.
func (p *Pool) Probe(ctx context.Context, providers ...string) []HostStatus {
	var found []*HostStatus
	var probes sync.WaitGroup
	for _, name := range providers {
		s := p.servers[name]
		if _, err := p.Endpoint(name); err != nil {
			found = append(found, &HostStatus{Provider: name, Failure: Unusable, Error: err.Error()})
			continue
		}
		for _, h := range s.provider.hosts {
			status := &HostStatus{Provider: name, URL: string(h.Config.BaseURL), Local: h.Local()}
			if u, err := url.Parse(status.URL); err == nil {
				status.URL = u.Redacted()
			}
			found = append(found, status)
			probes.Go(func() { s.provider.probe(ctx, h, status) })
		}
	}
	probes.Wait()
	all := make([]HostStatus, len(found))
	for i, status := range found {
		all[i] = *status
	}
	return all
}

func (f *fleet) probe(ctx context.Context, h *host, status *HostStatus) {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, &Error{Kind: Silent, Detail: "no answer in " + probeTimeout.String()})
	defer cancel()
	f.mu.Lock()
	status.Active = h.active
	h.active++
	f.mu.Unlock()
	start := time.Now()
	ids, err := h.models(ctx)
	f.release(h, err)
	status.Models = ids
	status.LatencyMs = time.Since(start).Milliseconds()
	status.OK = err == nil
	switch e, ok := errors.AsType[*Error](err); {
	case ok && e.Kind == NotFound:
		status.OK = true // it answers, and has no list
	case ok:
		status.Failure, status.Error = e.Kind, e.Error()
	case err != nil:
		status.Error = err.Error()
	}
}
