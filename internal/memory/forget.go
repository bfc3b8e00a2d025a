package memory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pinza/internal/memory/cue"
	"pinza/internal/text"
)

// Forgotten says what forgetting removed, and where the text still is.
type Forgotten struct {
	IDs      []string `json:"forgotten"`
	Files    []string `json:"files"`             // the user's own, as path:line
	Sessions []string `json:"sessions"`          // whose transcripts hold it
	Pending  string   `json:"pending,omitempty"` // what could not be finished yet, and will be
	// Texts are what to look for in transcripts.
	Texts []string `json:"-"`
}

// Forget erases a memory from every layer, with the lines and passages that
// say the same and whatever was extracted from it.
func (s *Store) Forget(ctx context.Context, v View, id string, untrusted bool) (Forgotten, error) {
	f := Forgotten{Files: []string{}, Sessions: []string{}}
	if err := s.syncNotes(ctx); err != nil {
		return f, err
	}
	err := s.write(ctx, func(e *edit) error {
		target, err := e.changeable(v, id, untrusted)
		if err != nil {
			return err
		}
		doomed, err := e.traces(target)
		for _, it := range doomed {
			f.IDs, f.Texts = append(f.IDs, it.ID), append(f.Texts, it.Text)
			if path, ok := strings.CutPrefix(it.Source, fromFile); ok {
				f.Files = append(f.Files, fmt.Sprintf("%s:%d", path, it.Line))
				err = errors.Join(err, e.mark(markForgotten, passageID(it.Text), "yes"))
			}
			err = errors.Join(err, e.delete(&it), e.Exec(`UPDATE memories SET superseded_by = 'forgotten' WHERE superseded_by = ? AND superseded_by != ''`, it.ID))
		}
		return errors.Join(err, e.mark(markStore, markDirty, "yes"))
	})
	if err != nil {
		return f, err
	}
	s.unload()
	if err := errors.Join(s.scrub(ctx), s.syncMirror(ctx)); err != nil {
		f.Pending = err.Error()
		s.soon()
	}
	return f, nil
}

// traces returns a memory and the others of its scope that give it away.
func (e *edit) traces(target Item) ([]Item, error) {
	cold := &archive{ctx: e.ctx, q: e.Tx}
	_ = cold.restore(&target) // a damaged one can be forgotten too
	doomed, answersOrigin := []Item{target}, false
	err := eachPage(e.ctx, e.Tx, func(page []Item) error {
		for _, it := range page {
			if it.Scope != target.Scope || it.seq == target.seq {
				continue
			}
			_ = cold.restore(&it)
			if it.ID == target.Origin || it.Origin == target.ID || it.Text == target.Text || it.repeats(&target, answersOrigin) {
				doomed = append(doomed, it)
			}
			answersOrigin = it.ID == target.Origin
		}
		return nil
	})
	return doomed, err
}

// repeats reports whether a memory that nobody chose to store, such as a line
// of chat, says what target does.
func (it *Item) repeats(target *Item, answersOrigin bool) bool {
	switch {
	case !strings.HasPrefix(it.Source, fromChat) && !strings.HasPrefix(it.Source, fromFile):
		return false
	case target.subject != 0 && text.NewPhrase(it.Text).Has(text.NewPhrase(target.Value)):
		return answersOrigin || overlap(target.Relation, it.Text) > 0 || overlap(target.Text, it.Text) > 0.6
	}
	return target.cue.Length() >= 2 && overlap(target.Text, it.Text) >= 0.8 // "ok" must not take along every line that has it
}

// overlap returns the share of part's words that whole has too.
func overlap(part, whole string) float64 {
	has := map[cue.Term]bool{}
	for _, w := range cue.Words(whole) {
		has[w.Stem] = true
	}
	words, shared := cue.Asked(part), 0
	for _, w := range words {
		if has[w.Stem] || strings.ContainsFunc(w.Text, text.IsCJK) && strings.Contains(whole, w.Text) {
			shared++
		}
	}
	return float64(shared) / float64(max(len(words), 1))
}

// scrub rewrites the database if something was forgotten since it last was.
func (s *Store) scrub(ctx context.Context) error {
	if dirty, err := mark(ctx, s.db, markStore, markDirty); dirty == "" {
		return err
	}
	copies, _ := filepath.Glob(s.Path + ".v*.backup") // made before a migration
	err := s.db.Scrub(ctx)
	for _, path := range copies {
		err = errors.Join(err, os.Remove(path))
	}
	if err != nil {
		return fmt.Errorf("rewrite %s: %w", s.Path, err)
	}
	return s.write(ctx, func(e *edit) error { return e.mark(markStore, markDirty, "") })
}

// String says it in words.
func (f Forgotten) String() string {
	s := "Forgotten: " + strings.Join(f.IDs, ", ") + "."
	if len(f.Files) > 0 {
		s += "\nYour own files still hold it, and that part is not indexed again: " + strings.Join(f.Files, ", ")
	}
	if len(f.Sessions) > 0 {
		s += "\nThe transcripts of these sessions still hold it, and are not read again: " + strings.Join(f.Sessions, ", ")
	}
	if f.Pending != "" {
		s += "\nNot finished yet, and tried again by itself: " + f.Pending
	}
	return s
}
