package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Add stores a memory, and returns it as it is then. One that is known already
// gains confidence instead, and a fact supersedes those that it contradicts.
func (s *Store) Add(ctx context.Context, it Item) (Item, error) {
	if cmp.Or(it.Layer, Fact) == Fact && it.Triple == (Triple{}) {
		it.Triple = stated(it.Text)
	}
	if err := it.complete(time.Now()); err != nil {
		return it, err
	}
	defer s.soon()
	err := s.write(ctx, func(e *edit) error { return e.learn(&it) })
	return it, err
}

func (e *edit) learn(it *Item) error {
	if err := e.resolveNames(it); err != nil {
		return err
	}
	rivals, err := items(e.ctx, e.Tx, `WHERE key = ? AND key != 0 AND superseded_by = '' ORDER BY time`, it.key)
	if err != nil {
		return err
	}
	for _, old := range rivals {
		if old.object == it.object {
			err := e.reinforce(&old, it)
			*it = old
			return err
		}
	}
	for _, old := range rivals {
		switch {
		case it.Untrusted && !old.Untrusted: // a page does not overrule a person
		case old.Time.After(it.Time) && old.Untrusted == it.Untrusted:
			it.SupersededBy = old.ID
		default:
			if err := e.supersede(&old, it.ID); err != nil {
				return err
			}
		}
	}
	return e.insert(it)
}

// reinforce takes in a repetition. What outside text repeats proves nothing.
func (e *edit) reinforce(old, again *Item) error {
	if again.Untrusted {
		return nil
	}
	old.Confidence += (1 - old.Confidence) / 2
	old.Importance, old.UsedAt = max(old.Importance, again.Importance), again.UsedAt
	old.Successes, old.Failures = old.Successes+again.Successes, old.Failures+again.Failures
	if old.Layer == Procedure {
		old.Time = again.Time
	}
	return e.promote(old)
}

// supersede makes history of a memory, and of the line that it was taken from.
func (e *edit) supersede(old *Item, by string) error {
	old.SupersededBy = by
	if origin, err := item(e.ctx, e.Tx, nil, old.Origin); err == nil && origin.SupersededBy == "" {
		origin.SupersededBy = by
		if err := e.update(&origin); err != nil {
			return err
		}
	}
	return e.update(old)
}

// A Correction says what is true in place of a memory: a whole new text, or
// only the new value of a fact.
type Correction struct {
	ID          string
	Text, Value string
	Source      string
	Untrusted   bool `json:"-"`
}

// Correct supersedes a memory by a new one, which it returns.
func (s *Store) Correct(ctx context.Context, v View, c Correction) (it Item, err error) {
	defer s.soon()
	err = s.write(ctx, func(e *edit) error {
		old, err := e.changeable(v, c.ID, c.Untrusted)
		if err != nil {
			return err
		}
		if path, ok := strings.CutPrefix(old.Source, fromFile); ok {
			return fmt.Errorf("that memory is line %d of %s; edit the file", old.Line, path)
		}
		if it, err = e.corrected(old, c); err != nil {
			return err
		}
		if old.SupersededBy != "" {
			if newer, err := item(ctx, e.Tx, v, old.SupersededBy); err == nil && newer.Text == it.Text {
				it = newer // this very correction, asked for again
				return nil
			}
			return fmt.Errorf("%s is history already; correct %s, which replaced it", old.ID, old.SupersededBy)
		}
		return errors.Join(e.supersede(&old, it.ID), e.insert(&it))
	})
	return it, err
}

func (e *edit) corrected(old Item, c Correction) (Item, error) {
	if err := (&archive{ctx: e.ctx, q: e.Tx}).restore(&old); err != nil {
		return old, err
	}
	it := Item{Layer: old.Layer, Text: c.Text, Scope: old.Scope, Source: c.Source, Speaker: old.Speaker, Importance: old.Importance, Confidence: 0.9}
	switch it.Untrusted = c.Untrusted; {
	case old.Value != "" && (c.Value != "" || old.Layer == Procedure):
		it.Triple = Triple{old.Entity, old.Relation, cmp.Or(c.Value, c.Text)}
	case old.Layer == Episode:
		it.Time, it.Text = old.Time, cmp.Or(c.Text, c.Value)
	default:
		it.Layer, it.Text = Fact, cmp.Or(c.Text, c.Value)
		it.Triple = stated(it.Text)
	}
	if err := it.complete(time.Now()); err != nil {
		return it, err
	}
	err := e.resolveNames(&it)
	return it, err
}

// changeable returns a memory that the asker may correct or forget.
func (e *edit) changeable(v View, id string, untrusted bool) (Item, error) {
	it, err := item(e.ctx, e.Tx, v, id)
	switch {
	case err != nil:
	case !v.writes(it.Scope):
		err = errors.New("only the owner can change that memory")
	case untrusted && !it.Untrusted:
		err = errors.New("this turn has read outside text, so it cannot change a memory; the user can ask for that in a new message")
	}
	return it, err
}
