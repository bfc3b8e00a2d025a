package memory

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"pinza/internal/memory/cue"
	"pinza/internal/store"
)

// An original is all that fading takes from a memory.
type original struct {
	Text string `json:"text"`
	Triple
}

// A block holds originals by their memory's row. A sentence alone would not compress.
type block map[uint32]original

// An archive reads blocks, and keeps those that it has read.
type archive struct {
	ctx    context.Context
	q      store.Querier
	blocks map[int64]block
}

func (a *archive) block(id int64) (block, error) {
	if b, ok := a.blocks[id]; ok {
		return b, nil
	}
	var data []byte
	var b block
	if _, err := store.Get(a.ctx, a.q, []any{&data}, `SELECT data FROM archive WHERE block = ?`, id); err != nil {
		return nil, err
	}
	if err := json.NewDecoder(flate.NewReader(bytes.NewReader(data))).Decode(&b); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if a.blocks == nil || len(a.blocks) > 64 {
		a.blocks = map[int64]block{}
	}
	a.blocks[id] = b
	return b, nil
}

// ErrDamaged means that the archive does not hold what a memory's hash promises.
var ErrDamaged = errors.New("its original in the archive is damaged; restore a backup")

// restore gives a faded memory its exact text again. It stores nothing.
func (a *archive) restore(it *Item) error {
	if it.Fidelity == Full {
		return nil
	}
	b, err := a.block(it.block)
	if err == nil && checksum(b[it.seq].Text) != it.Hash {
		err = ErrDamaged
	}
	if err != nil {
		return fmt.Errorf("memory %s: %w", it.ID, err)
	}
	it.Text, it.Triple, it.Fidelity = b[it.seq].Text, b[it.seq].Triple, Full
	it.cue = cue.Of(it.searchable())
	return nil
}

func (b block) deflate() []byte {
	var data bytes.Buffer
	w, _ := flate.NewWriter(&data, flate.BestCompression) // the level is valid, and a buffer takes every write
	_ = json.NewEncoder(w).Encode(b)
	_ = w.Close()
	return data.Bytes()
}

// archive puts in one block the originals that are not in any yet.
func (e *edit) archive(all []*Item) error {
	b := block{}
	for _, it := range all {
		if it.block == 0 {
			b[it.seq] = original{it.Text, it.Triple}
		}
	}
	if len(b) == 0 {
		return nil
	}
	id, err := e.Insert(`INSERT INTO archive (data) VALUES (?)`, b.deflate())
	for _, it := range all {
		if it.block == 0 {
			it.block, it.Hash = id, checksum(it.Text)
		}
	}
	return err
}

// unarchive writes a memory's block again without it.
func (e *edit) unarchive(it *Item) error {
	if it.block == 0 {
		return nil
	}
	b, err := (&archive{ctx: e.ctx, q: e.Tx}).block(it.block)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	delete(b, it.seq)
	return e.Exec(`UPDATE archive SET data = ? WHERE block = ?`, b.deflate(), it.block)
}

// promote saves a memory at full fidelity.
func (e *edit) promote(it *Item) error {
	if it.Fidelity != Full {
		if err := errors.Join((&archive{ctx: e.ctx, q: e.Tx}).restore(it), e.queue(choreEmbed, it.seq)); err != nil {
			return err
		}
	}
	return e.update(it)
}
