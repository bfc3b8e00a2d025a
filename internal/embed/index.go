package embed

import (
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"maps"
	"sync"

	"pinza/internal/store"
)

// refreshBatch is how many texts are embedded for one commit.
const refreshBatch = 32

// An Index keeps texts in named collections, each with its vectors and the
// model that made them. Those that the present model has not embedded are
// embedded in the background.
type Index struct {
	DB      *store.DB
	Encoder func() Encoder // the present one
	Log     *slog.Logger

	mu      sync.Mutex
	done    chan struct{} // closed when the refresh ends; nil if none is running
	cancel  context.CancelFunc
	again   bool // something changed while it ran
	closed  bool
	failure error // of the last refresh
}

// Sync makes a collection hold just these texts, by key. Those that have not
// changed keep their vectors, and if none has, nothing is written.
func (x *Index) Sync(ctx context.Context, collection string, texts map[string]string) error {
	put, gone := maps.Clone(texts), []string(nil)
	err := store.Each(ctx, x.DB, func(row store.Row) error {
		var key, stored string
		err := row.Scan(&key, &stored)
		if text, kept := texts[key]; !kept {
			gone = append(gone, key)
		} else if text == stored {
			delete(put, key)
		}
		return err
	}, `SELECT key, text FROM vectors WHERE collection = ?`, collection)
	if err == nil && len(put)+len(gone) > 0 {
		err = x.DB.Write(func(tx *store.Tx) error { return Change(tx, collection, put, gone) })
	}
	x.Refresh()
	return err
}

// Change stores some texts and deletes others, as part of a transaction.
// Refresh, once that has committed, embeds them.
func Change(tx *store.Tx, collection string, put map[string]string, gone []string) error {
	for key, text := range put {
		if err := CheckSize(text); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT OR REPLACE INTO vectors (collection, key, text) VALUES (?, ?, ?)`, collection, key, text); err != nil {
			return err
		}
	}
	for _, key := range gone {
		if err := tx.Exec(`DELETE FROM vectors WHERE collection = ? AND key = ?`, collection, key); err != nil {
			return err
		}
	}
	return nil
}

// Count returns how many texts there are, and how many of them a model has not embedded.
func (x *Index) Count(ctx context.Context, model string) (all, pending int, err error) {
	_, err = store.Get(ctx, x.DB, []any{&all, &pending},
		`SELECT count(*), count(*) FILTER (WHERE model != ? OR model = '') FROM vectors`, model)
	return all, pending, err
}

// Refresh starts to embed what is pending, and returns a channel that is closed
// when all is done or the encoder has failed. The next search tries again.
func (x *Index) Refresh() <-chan struct{} {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.again = true
	if x.done == nil {
		ctx, cancel := context.WithCancel(context.Background())
		x.done, x.cancel = make(chan struct{}), cancel
		go func() {
			defer cancel()
			for x.another() {
				x.record(x.embedPending(ctx))
			}
		}()
	}
	return x.done
}

// another reports whether the refresh must go round again, and ends it if not.
func (x *Index) another() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.again && !x.closed {
		x.again = false
		return true
	}
	close(x.done)
	x.done = nil
	return false
}

func (x *Index) record(err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed || errors.Is(err, ErrMissing) {
		err = nil
	}
	if err != nil && x.failure == nil {
		x.Log.Warn("texts could not be embedded, and are found by keywords meanwhile", "error", err)
	}
	x.failure = err
}

// Close stops the refresh and waits for it. What it has committed stays done.
func (x *Index) Close() {
	x.mu.Lock()
	done := x.done
	x.closed = true
	if done != nil {
		x.cancel()
	}
	x.mu.Unlock()
	if done != nil {
		<-done
	}
}

type entry struct{ collection, key, text string }

func (x *Index) embedPending(ctx context.Context) error {
	for encoder := x.Encoder(); encoder.ID() != ""; encoder = x.Encoder() {
		pending, err := store.All(ctx, x.DB, func(row store.Row, e *entry) error { return row.Scan(&e.collection, &e.key, &e.text) },
			`SELECT collection, key, text FROM vectors WHERE model < ?1 OR model > ?1 LIMIT ?2`, encoder.ID(), refreshBatch)
		if err != nil || len(pending) == 0 {
			return err
		}
		if err := x.embedEntries(ctx, encoder, pending); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) embedEntries(ctx context.Context, encoder Encoder, entries []entry) error {
	texts := make([]string, len(entries))
	for i, e := range entries {
		texts[i] = e.text
	}
	embeddings, err := encoder.Embed(ctx, texts)
	if err != nil {
		return err
	}
	return x.DB.Write(func(tx *store.Tx) error {
		for i, e := range entries {
			// A text that changed meanwhile stays pending.
			err := tx.Exec(`UPDATE vectors SET model = ?, dimensions = ?, windows = ? WHERE collection = ? AND key = ? AND text = ?`,
				encoder.ID(), len(embeddings[i].Vector), embeddings[i].pack(), e.collection, e.key, e.text)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (e Embedding) pack() (data []byte) {
	if e.Windows == nil {
		e.Windows = []Vector{e.Vector}
	}
	for _, window := range e.Windows {
		data, _ = binary.Append(data, binary.LittleEndian, []float32(window)) // a slice of floats cannot fail
	}
	return data
}
