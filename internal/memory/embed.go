package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/embed"
	"pinza/internal/memory/vector"
	"pinza/internal/store"
	"pinza/internal/text"
)

const (
	embedBatch = 64
	// A memory is as close to a question as its closest sentence, which finds
	// the one remark in a long message.
	maxParts     = 12
	minPartChars = 13
)

// Embed gives vectors to the memories that lack them. With no encoder it does nothing.
func (s *Store) Embed(ctx context.Context) error {
	db, err := s.read(ctx)
	if err != nil {
		return err
	}
	return s.embedding.pass(ctx, func() error {
		for {
			encoder := s.Settings().Encoder
			if encoder.ID() == "" {
				return nil
			}
			batch, err := s.toEmbed(ctx, db, encoder)
			if err == nil && len(batch) > 0 {
				err = s.embedBatch(ctx, encoder, batch)
			}
			if errors.Is(err, embed.ErrMissing) {
				return nil
			}
			if err != nil || len(batch) == 0 {
				return err
			}
		}
	})
}

// space names an encoder's vectors. A server may put another model behind a name.
func space(encoder embed.Encoder, dimensions int) string {
	return fmt.Sprint(dimensions, " ", encoder.ID())
}

func dimensionsOf(space string) (n int) {
	_, _ = fmt.Sscan(space, &n)
	return n
}

// toEmbed returns the next batch. After a change of encoder, any memory will do to start with.
func (s *Store) toEmbed(ctx context.Context, db *store.DB, encoder embed.Encoder) ([]Item, error) {
	stored, err := mark(ctx, db, markStore, markEncoder)
	if err != nil {
		return nil, err
	}
	if stored != space(encoder, dimensionsOf(stored)) {
		return items(ctx, db, `ORDER BY seq LIMIT 1`)
	}
	return waiting(ctx, db, choreEmbed, embedBatch)
}

func (s *Store) embedBatch(ctx context.Context, encoder embed.Encoder, batch []Item) error {
	var texts []string
	counts := make([]int, len(batch))
	cold := archive{ctx: ctx, q: s.db}
	for i, it := range batch {
		_ = cold.restore(&it) // if that fails, what is left of it will do
		parts := partsOf(it.Text, batch[i].Fidelity)
		texts, counts[i] = append(texts, parts...), len(parts)
	}
	embeddings, err := encoder.Embed(ctx, texts)
	if err != nil {
		return err
	}
	if err := s.enterSpace(ctx, space(encoder, len(embeddings[0].Vector))); err != nil {
		return err
	}
	return s.write(ctx, func(e *edit) error {
		for i, it := range batch {
			var vectors []embed.Vector
			for _, part := range embeddings[:counts[i]] {
				vectors = append(vectors, part.Vector)
			}
			embeddings = embeddings[counts[i]:]
			if err == nil {
				err = e.putVectors(it.seq, vectors)
			}
		}
		return err
	})
}

// partsOf returns the whole text, and then its sentences in at most maxParts runs.
func partsOf(s string, f Fidelity) []string {
	parts := []string{text.Head(s, 8000)}
	sentences := slices.DeleteFunc(text.Sentences(parts[0]), func(s string) bool { return len(s) < minPartChars })
	if len(sentences) < 2 || f != Full {
		return parts
	}
	for run := range slices.Chunk(sentences, (len(sentences)+maxParts-1)/maxParts) {
		parts = append(parts, strings.Join(run, " "))
	}
	return parts
}

// putVectors stores nothing for a memory that was forgotten meanwhile.
func (e *edit) putVectors(seq uint32, vectors []embed.Vector) error {
	e.changed = append(e.changed, seq)
	return errors.Join(
		e.Exec(`INSERT OR REPLACE INTO sketches SELECT seq, ? FROM memories WHERE seq = ?`, vector.Sketch(vectors[0]), seq),
		e.Exec(`INSERT OR REPLACE INTO vectors SELECT seq, ? FROM memories WHERE seq = ? AND fidelity IN ('full', 'summary')`, []byte(vector.Pack(vectors...)), seq),
		e.done(choreEmbed, seq), e.queue(choreMirror, seq))
}

// enterSpace starts afresh if the stored vectors are of another space.
func (s *Store) enterSpace(ctx context.Context, space string) error {
	if stored, err := mark(ctx, s.db, markStore, markEncoder); err != nil || stored == space {
		return err
	}
	defer s.unload()
	return s.write(ctx, func(e *edit) error {
		return errors.Join(e.Exec(`DELETE FROM sketches`), e.Exec(`DELETE FROM vectors`),
			e.Exec(`INSERT OR IGNORE INTO chores (kind, seq) SELECT ?, seq FROM memories`, choreEmbed),
			e.mark(markStore, markEncoder, space), e.mark(markStore, markCollection, ""))
	})
}
