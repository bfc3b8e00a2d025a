package model

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Windows assumed for a model whose own is neither configured nor reported.
const (
	assumedLocalWindow  = 32_768
	assumedHostedWindow = 128_000
)

// Options are what a Pool is made of.
type Options struct {
	Config Config
	Tuning map[string]Tuning // by model ref
	Getenv func(string) string
	// Protocols makes a Provider for each value of `api`.
	Protocols map[string]func(Endpoint) Provider
	Client    *http.Client
	Budget    *Budget // nil: nothing is recorded or capped
	Limits    Limits
	Log       *slog.Logger
}

// A Pool is all the configured models and what has been learnt about them.
// It opens no connection until one is called.
type Pool struct {
	Options
	servers map[string]*server

	mu      sync.Mutex
	infos   map[string]Info    // by ref, once described
	cooling map[string]cooling // by ref, or by provider if its key is at fault
	// untagged holds the models that were seen to reason with no opening tag.
	untagged map[string]bool
}

type server struct {
	Endpoint
	provider *fleet // nil if unusable
	unusable string
}

type cooling struct {
	until time.Time
	cause *Error
}

// NewPool returns a pool of the configured providers and the presets.
func NewPool(o Options) *Pool {
	p := &Pool{Options: o, servers: map[string]*server{},
		infos: map[string]Info{}, cooling: map[string]cooling{}, untagged: map[string]bool{}}
	for name, c := range o.Config.Providers {
		p.add(name, c, nil)
	}
	if o.Config.Mode == "replace" {
		return p
	}
	for _, preset := range Presets(o.Getenv) {
		c, base := o.Config.Providers[preset.Name], preset.Config(o.Getenv)
		c.BaseURL = cmp.Or(c.addresses()...)
		if c.API == "" && !strings.HasSuffix(string(c.BaseURL), "/v1") && !strings.HasSuffix(string(cmp.Or(c.BaseURL, base.BaseURL)), "/openai") {
			c.API = base.API
		}
		if !c.APIKey.IsSet() {
			c.APIKey = base.APIKey
		}
		if c.BaseURL != "" {
			preset.KeyVars = nil // the owner's own server may need no key
		}
		c.BaseURL = cmp.Or(c.BaseURL, base.BaseURL)
		p.add(preset.Name, c, preset.KeyVars)
	}
	return p
}

func (p *Pool) add(name string, c ProviderConfig, keyVars []string) {
	c.BaseURL = cmp.Or(c.addresses()...)
	s := &server{Endpoint: Endpoint{Name: name, Config: c, Client: p.Client}}
	switch connect := p.Protocols[cmp.Or(c.API, "openai-completions")]; {
	case connect == nil:
		s.unusable = fmt.Sprintf("models.providers.%s.api is %q, and Pinza speaks %s", name, c.API,
			strings.Join(slices.Sorted(maps.Keys(p.Protocols)), ", "))
	case c.BaseURL == "":
		s.unusable = fmt.Sprintf("models.providers.%s has no baseUrl", name)
	case len(keyVars) > 0 && !c.APIKey.IsSet():
		s.unusable = keyVars[0] + " is not set"
	default:
		s.provider = newFleet(s.Endpoint, connect, p.Protocols["openai-responses"])
	}
	p.servers[name] = s
}

// Resolve turns a model's name into provider/id. The name may also be an
// alias, or the bare id of a listed model.
func (p *Pool) Resolve(name string) (string, error) {
	if provider, id, _ := strings.Cut(name, "/"); p.servers[provider] != nil && id != "" {
		return name, nil
	}
	for _, ref := range p.Listed() {
		_, id, _ := strings.Cut(ref, "/")
		if name != "" && (strings.EqualFold(p.Tuning[ref].Alias, name) || id == name) {
			return ref, nil
		}
	}
	return "", &Error{Kind: Unusable, Model: name, Detail: "a model is named provider/id, and the providers are " +
		strings.Join(slices.Sorted(maps.Keys(p.servers)), ", ")}
}

// Listed returns the models that the configuration names.
func (p *Pool) Listed() []string {
	refs := slices.Collect(maps.Keys(p.Tuning))
	for name, s := range p.servers {
		for _, m := range s.Config.Models {
			refs = append(refs, name+"/"+m.ID)
		}
	}
	slices.Sort(refs)
	return slices.Compact(refs)
}

// Check reports why a model could not be called, without calling it.
func (p *Pool) Check(name string) error {
	_, _, err := p.lookUp(name)
	return err
}

func (p *Pool) lookUp(name string) (s *server, id string, err error) {
	ref, err := p.Resolve(name)
	if err != nil {
		return nil, "", err
	}
	provider, id, _ := strings.Cut(ref, "/")
	if s = p.servers[provider]; s == nil {
		return nil, "", &Error{Kind: Unusable, Model: ref, Detail: "models.providers has no " + provider}
	}
	if s.provider == nil {
		return nil, "", &Error{Kind: Unusable, Model: ref, Detail: s.unusable}
	}
	return s, id, nil
}

// Info describes a model. The first time, it may ask the model's server.
func (p *Pool) Info(ctx context.Context, name string) (Info, error) {
	s, id, err := p.lookUp(name)
	if err != nil {
		return Info{}, err
	}
	ref := s.Name + "/" + id
	p.mu.Lock()
	info, known := p.infos[ref]
	p.mu.Unlock()
	if known {
		return info, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	info, err = s.provider.Describe(ctx, configured(s, id, p.Tuning[ref].Params))
	known = err == nil // else the call itself will say what is wrong
	if info.Window == 0 && s.Local() {
		info.Window = assumedLocalWindow
	}
	info.Window = cmp.Or(info.Window, assumedHostedWindow)
	if known {
		p.mu.Lock()
		p.infos[ref] = info
		p.mu.Unlock()
	}
	return info, nil
}

// First describes the first model of a choice that can be used.
func (p *Pool) First(ctx context.Context, choice Choice) (Info, error) {
	failure := ErrNoModel
	for i, name := range choice.refs() {
		info, err := p.Info(ctx, name)
		if err == nil {
			return info, nil
		}
		if i == 0 {
			failure = err
		}
	}
	return Info{}, failure
}

func configured(s *server, id string, params Params) Info {
	info := Info{Provider: s.Name, ID: id, Params: params, Local: s.Local() && !strings.HasSuffix(id, "cloud")} // as Ollama names those that it passes on
	for _, m := range s.Config.Models {
		if m.ID == id {
			info.Window, info.MaxTokens, info.Price = m.ContextWindow, m.MaxTokens, m.Cost
			info.NoImages = m.Input != nil && !slices.Contains(m.Input, "image")
			info.NoThinking = m.Reasoning != nil && !*m.Reasoning
			info.NoTools = m.Tools != nil && !*m.Tools
		}
	}
	info.Window = cmp.Or(params.NumCtx, info.Window)
	info.MaxTokens = cmp.Or(params.MaxTokens, info.MaxTokens)
	return info
}

// Models asks a provider's server which models it has.
func (p *Pool) Models(ctx context.Context, provider string) ([]string, error) {
	s, _, err := p.lookUp(provider + "/*")
	if err != nil {
		return nil, err
	}
	return s.provider.Models(ctx)
}

// Endpoint returns a provider's server, for calls other than chat, or why it cannot be used.
func (p *Pool) Endpoint(provider string) (Endpoint, error) {
	s := p.servers[provider]
	switch {
	case s == nil:
		return Endpoint{}, &Error{Kind: Unusable, Detail: "models.providers has no " + provider}
	case s.provider == nil:
		return Endpoint{}, &Error{Kind: Unusable, Detail: s.unusable}
	}
	e := s.Endpoint
	if e.Config.API == "google-generative-ai" { // those are made in OpenAI's protocol
		e.Config.BaseURL += "/openai"
	}
	return e, nil
}
