package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/memory/cue"
	"pinza/internal/text"
)

const (
	assistant      = "assistant"
	lineChars      = 4000 // of a longer line, the transcript has the rest
	lineImportance = 0.3
)

// An Exchange is a turn that has ended.
type Exchange struct {
	Said     []chat.Message // by one person, in one place
	Reply    string
	Attempts []Attempt
	// Outside means that the turn read text that a stranger wrote, Recalled that
	// it read memories, and Stored that it saved some itself.
	Outside, Recalled, Stored bool
	Command                   bool // no conversation: only the attempts count
}

// Observe keeps a turn's lines as episodes, and its tools' outcomes as
// procedures. It does not wait for the disk.
func (s *Store) Observe(x Exchange) {
	settings, m := s.Settings(), x.Said[0]
	failed := slices.ContainsFunc(x.Attempts, func(a Attempt) bool { return !a.Worked })
	if x.Command {
		x.Said, x.Reply = nil, ""
	}
	if !settings.Episodes.On() || x.Command && !failed && (x.Attempts == nil || !s.Exists()) {
		return
	}
	db, err := s.open(context.Background())
	if err != nil {
		s.Log.Error("a turn was not remembered", "error", err)
		return
	}
	scope := ViewOf(m)[0]
	source := fromChat + text.Head(m.Session, 200)
	extracting := settings.Write != nil && !x.Stored
	keep := func(e *edit, it Item, extract bool) error {
		it.Layer, it.Scope, it.Source, it.Importance = Episode, scope, source, lineImportance
		if it.Text = text.Head(withoutRecalled(it.Text), lineChars); len(cue.Words(it.Text)) == 0 {
			return nil // it says nothing
		}
		if err := it.complete(time.Now()); err != nil {
			return err
		}
		if err := e.insert(&it); err != nil || !extract {
			return err
		}
		return e.queue(choreExtract, it.seq)
	}
	s.later(db, x.Attempts != nil, func(e *edit) error {
		for _, m := range x.Said {
			line := Item{Text: m.Text, Time: m.Time, Speaker: speakerOf(m), Detail: Detail{Untrusted: m.Post.Forward != "" || m.Sender.Bot}}
			if err := keep(e, line, extracting); err != nil {
				return err
			}
		}
		if err := e.practise(scope, source, x.Attempts, x.Outside); err != nil {
			return err
		}
		// A reply holds news only if it was read somewhere. One that drew on
		// memory would, once extracted, pass for a second witness.
		return keep(e, Item{Text: x.Reply, Speaker: assistant, Detail: Detail{Untrusted: x.Outside}}, extracting && x.Outside && !x.Recalled)
	})
	s.soon()
}

// speakerOf keeps people in a group from passing for the user or the assistant.
func speakerOf(m chat.Message) string {
	name := text.Line(strings.ReplaceAll(m.Sender.Name, ":", ""), 64)
	switch {
	case !m.Shared:
		return Self
	case isSelf(name) || strings.EqualFold(name, assistant):
		name = ""
	}
	return cmp.Or(name, "member "+m.Sender.ID)
}
