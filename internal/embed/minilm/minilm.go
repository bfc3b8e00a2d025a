// Package minilm is the built-in encoder: paraphrase-multilingual-MiniLM-L12-v2,
// downloaded, converted to int8, and run in this process.
package minilm

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"pinza/internal/embed"
	"pinza/internal/embed/minilm/kernel"
)

// Name is the model's, as it is published.
const Name = "paraphrase-multilingual-MiniLM-L12-v2"

// idleTime is how long the model stays in memory after a use.
const idleTime = 2 * time.Minute

// An Encoder loads the model when it is needed, and lets it go when it is not.
// The zero value uses the model in the user's cache folder.
type Encoder struct {
	Cache   string      // "": the one that CacheDir names
	Kernels *kernel.Set // nil: the fastest

	mu     sync.Mutex
	loaded *shared // nil while unloaded
	idle   *time.Timer
}

// A shared model is closed when the last of its holders lets go: the calls
// that are running on it, and the Encoder until it is idle.
type shared struct {
	*model
	holders int
}

// ID implements embed.Encoder.
func (*Encoder) ID() string { return "builtin/" + Name }

// Embed implements embed.Encoder.
func (e *Encoder) Embed(ctx context.Context, texts []string) ([]embed.Embedding, error) {
	if err := embed.CheckSize(texts...); err != nil {
		return nil, err
	}
	m, err := e.hold()
	if err != nil {
		return nil, err
	}
	defer e.release(m)
	return m.embed(ctx, texts)
}

// Check implements embed.Encoder, without loading the model.
func (e *Encoder) Check(context.Context) error {
	path, err := modelPath(e.Cache)
	if err != nil {
		return err
	}
	f, err := openFile(path)
	if err != nil {
		return err
	}
	return f.Close()
}

// Loaded reports whether the model is in memory.
func (e *Encoder) Loaded() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.loaded != nil
}

// Unload lets the model go, once the calls that are running have ended.
func (e *Encoder) Unload() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.unload()
}

func (e *Encoder) unload() {
	if e.loaded != nil {
		e.idle.Stop()
		e.loaded.letGo()
		e.loaded = nil
	}
}

func (e *Encoder) hold() (*shared, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.loaded != nil && !e.loaded.file.unchanged() {
		e.unload()
	}
	if e.loaded == nil {
		m, err := e.load()
		if err != nil {
			return nil, err
		}
		e.loaded, e.idle = &shared{m, 1}, time.AfterFunc(idleTime, e.rest)
	}
	e.idle.Stop()
	e.loaded.holders++
	return e.loaded, nil
}

func (e *Encoder) load() (*model, error) {
	path, err := modelPath(e.Cache)
	if err != nil {
		return nil, err
	}
	if e.Kernels != nil {
		return load(path, *e.Kernels)
	}
	return load(path, kernel.Available()[0])
}

func (e *Encoder) release(m *shared) {
	e.mu.Lock()
	defer e.mu.Unlock()
	m.letGo()
	if m == e.loaded && m.holders == 1 {
		e.idle.Reset(idleTime)
	}
}

func (m *shared) letGo() {
	m.holders--
	if m.holders == 0 {
		m.close()
	}
}

func (e *Encoder) rest() {
	e.Unload()
	// The pool gives up its passes at the second collection.
	debug.FreeOSMemory()
	debug.FreeOSMemory()
}
