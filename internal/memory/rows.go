package memory

import (
	"context"
	"errors"
	"fmt"

	"pinza/internal/store"
)

const selectItems = `SELECT seq, id, layer, scope, source, time, speaker, text, fidelity, importance, confidence, uses, used_at,
	superseded_by, detail, key, subject, object, cue, block FROM memories `

// amongRows is the condition that seq is in a list, given as store.JSON.
const amongRows = `seq IN (SELECT value FROM json_each(?))`

func scanItem(row store.Row, it *Item) error {
	return row.Scan(&it.seq, &it.ID, &it.Layer, &it.Scope, &it.Source, store.Millis{T: &it.Time}, &it.Speaker, &it.Text, &it.Fidelity,
		&it.Importance, &it.Confidence, &it.Uses, store.Millis{T: &it.UsedAt}, &it.SupersededBy, store.JSON{V: &it.Detail},
		&it.key, &it.subject, &it.object, (*[]byte)(&it.cue), &it.block)
}

func items(ctx context.Context, q store.Querier, where string, args ...any) ([]Item, error) {
	return store.All(ctx, q, scanItem, selectItems+where, args...)
}

func item(ctx context.Context, q store.Querier, v View, id string) (Item, error) {
	found, err := items(ctx, q, `WHERE id = ?`, id)
	if err != nil {
		return Item{}, err
	}
	if len(found) == 0 || !v.reads(found[0].Scope) {
		return Item{}, fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	return found[0], nil
}

// pageSize is how many memories a pass over all of them holds at once.
const pageSize = 512

// eachPage visits every memory, in the order in which they were stored.
func eachPage(ctx context.Context, q store.Querier, visit func([]Item) error) error {
	for after := uint32(0); ; {
		page, err := items(ctx, q, `WHERE seq > ? ORDER BY seq LIMIT ?`, after, pageSize)
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1].seq
		if err := visit(page); err != nil {
			return err
		}
	}
}

func (it *Item) columns() []any {
	var detail any
	if it.Detail != (Detail{}) {
		detail = store.JSON{V: it.Detail}
	}
	return []any{it.ID, string(it.Layer), it.Scope, it.Source, it.Time.UnixMilli(), it.Speaker, it.Text, string(it.Fidelity), it.Importance,
		it.Confidence, it.Uses, it.UsedAt.UnixMilli(), it.SupersededBy, detail, it.key, it.subject, it.object, []byte(it.cue), it.block}
}

const itemColumns = `(id, layer, scope, source, time, speaker, text, fidelity, importance, confidence, uses, used_at,
	superseded_by, detail, key, subject, object, cue, block)`

func (e *edit) insert(it *Item) error {
	seq, err := e.Insert(`INSERT INTO memories `+itemColumns+` VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, it.columns()...)
	it.seq = uint32(seq)
	if err != nil {
		return err
	}
	return e.queue(choreEmbed, it.seq)
}

func (e *edit) update(it *Item) error {
	e.changed = append(e.changed, it.seq)
	return e.Exec(`UPDATE memories SET `+itemColumns+` = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE seq = ?`,
		append(it.columns(), it.seq)...)
}

func (e *edit) delete(it *Item) error {
	e.changed = append(e.changed, it.seq)
	return errors.Join(e.Exec(`DELETE FROM memories WHERE seq = ?`, it.seq), e.done(choreEmbed, it.seq), e.done(choreExtract, it.seq),
		e.queue(choreMirror, it.seq), e.unarchive(it))
}
