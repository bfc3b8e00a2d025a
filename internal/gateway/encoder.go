package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"pinza/internal/embed"
	"pinza/internal/embed/minilm"
	"pinza/internal/embed/remote"
	"pinza/internal/memory"
)

const (
	// checkPatience is how long status waits for an encoder's server.
	checkPatience = 3 * time.Second
	// failureMemory is how long status repeats a failure that nothing has followed.
	failureMemory = 5 * time.Minute
)

type memorySettings struct {
	memory.Config
	Search embed.Config `key:"search"`
}

// encoder is what outlives a reload: the built-in model and the stored vectors.
type encoder struct {
	builtin minilm.Encoder
	index   embed.Index
	wire    sync.Once
	failure atomic.Pointer[encoderFailure] // of the last call; nil if it worked
}

type encoderFailure struct {
	id  string
	at  time.Time
	err error
}

func (e *encoder) close() {
	e.index.Close()
	e.builtin.Unload()
}

// Encoder returns the configured encoder, which is embed.Absent if there is none.
func (g *Gateway) Encoder() embed.Encoder {
	live := g.live.Load()
	provider, name := live.settings.Memory.Search.Choice()
	switch provider {
	case embed.None:
		return embed.Absent{Why: embed.ErrOff}
	case embed.Builtin:
		return watched{&g.encoder.builtin, &g.encoder.failure}
	}
	endpoint, err := live.models.Endpoint(provider)
	if err != nil {
		return embed.Absent{Why: fmt.Errorf("memory.search.provider: %w", err)}
	}
	if name == "" {
		return embed.Absent{Why: fmt.Errorf("memory.search.model must name one of %s's embedding models", provider)}
	}
	return watched{meteredEncoder{remote.New(endpoint, name), live.models}, &g.encoder.failure}
}

// vectors returns the index, which follows the configured encoder.
func (g *Gateway) vectors() *embed.Index {
	x := &g.encoder.index
	g.encoder.wire.Do(func() { x.DB, x.Encoder, x.Log = g.db, g.Encoder, g.log })
	return x
}

// encoderReloaded re-embeds what is stored once the model has changed.
func (g *Gateway) encoderReloaded(old *assembly, s *settings) {
	if old == nil {
		return
	}
	provider, name := s.Memory.Search.Choice()
	if oldProvider, oldName := old.settings.Memory.Search.Choice(); provider != oldProvider || name != oldName {
		g.vectors().Refresh()
	}
}

// A watched encoder keeps its last failure, since its callers fall back on
// keywords and nobody would see it otherwise.
type watched struct {
	embed.Encoder
	failure *atomic.Pointer[encoderFailure]
}

func (w watched) Embed(ctx context.Context, texts []string) ([]embed.Embedding, error) {
	if err := embed.CheckSize(texts...); err != nil {
		return nil, err
	}
	embeddings, err := w.Encoder.Embed(ctx, texts)
	if err == nil {
		w.failure.Store(nil)
	} else if !errors.Is(err, embed.ErrMissing) && !errors.Is(ctx.Err(), context.Canceled) {
		w.failure.Store(&encoderFailure{w.ID(), time.Now(), err})
	}
	return embeddings, err
}

func (w watched) Check(ctx context.Context) error {
	err := w.Encoder.Check(ctx)
	if f := w.failure.Load(); err == nil && f != nil && f.id == w.ID() && time.Since(f.at) < failureMemory {
		return fmt.Errorf("at its last use: %w", f.err)
	}
	return err
}

// The states of an encoder. In all but the first, searches use keywords.
const (
	EncoderReady   = "ready"
	EncoderMissing = "missing"
	EncoderOff     = "off"
	EncoderFailing = "failing"
)

// An EncoderStatus says how meaning is searched.
type EncoderStatus struct {
	Model   string `json:"model"`
	State   string `json:"state"`
	Reason  string `json:"reason,omitempty"` // why it is not ready
	Loaded  bool   `json:"loaded"`           // the built-in one is in memory
	Texts   int    `json:"texts"`            // stored
	Pending int    `json:"pending"`          // of those, not yet embedded by Model
}

func (g *Gateway) encoderStatus(ctx context.Context) EncoderStatus {
	e := g.Encoder()
	s := EncoderStatus{Model: e.ID(), State: EncoderReady, Loaded: g.encoder.builtin.Loaded()}
	var err error
	if s.Texts, s.Pending, err = g.vectors().Count(ctx, s.Model); err == nil {
		ctx, cancel := context.WithTimeoutCause(ctx, checkPatience, errors.New("no answer in "+checkPatience.String()))
		defer cancel()
		err = e.Check(ctx)
	}
	switch {
	case errors.Is(err, embed.ErrOff):
		s.State, s.Reason = EncoderOff, err.Error()
	case errors.Is(err, embed.ErrMissing):
		s.State, s.Reason = EncoderMissing, err.Error()
	case err != nil:
		s.State, s.Reason = EncoderFailing, err.Error()
	}
	return s
}
