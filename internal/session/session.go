// Package session stores conversations. Nothing is ever removed from a
// transcript: compaction and /new only move where the model starts reading.
package session

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/store"
)

// State is what a session knows beside its entries.
type State struct {
	Agent    string    `json:"agent"`
	Model    string    `json:"model,omitempty"` // set by /model
	Think    string    `json:"think,omitempty"` // set by /think
	Language lang.Code `json:"language,omitempty"`

	// Start is the first entry that the model still sees. Summary and Rules
	// stand for those before it.
	Start       int      `json:"start,omitempty"`
	Summary     string   `json:"summary,omitempty"`
	Rules       []string `json:"rules,omitempty"`
	Compactions int      `json:"compactions,omitempty"`

	// Tokens is the size of the last request and its answer, as the server
	// counted it; Counted is how many entries that covered.
	Tokens  int `json:"tokens,omitempty"`
	Counted int `json:"counted,omitempty"`
	// Heard is the inbox item up to which overheard messages have been shown.
	Heard int64 `json:"heard,omitempty"`
	// Exposed is the last turn that had read outside text when part of it was summarised.
	Exposed int64 `json:"exposed,omitempty"`
	// Skill is the one that the last turn used, for a follow-up to stay with.
	Skill string `json:"skill,omitempty"`
	// Noticed identifies the warnings that this session was last given.
	Noticed string `json:"noticed,omitempty"`
}

// A Session is a conversation as one turn holds it. Changes stay in memory
// until Save puts them into the turn's transaction.
type Session struct {
	Key     string
	Created time.Time
	State
	// Entries are those from Start on. Change them only through methods.
	Entries []chat.Entry

	id      int64 // 0 until saved
	unsaved []row
	next    int   // the next entry's number
	turn    int64 // of the newest entry
	turnAt  int   // the number of that turn's first entry
}

type row struct {
	seq   int
	turn  int64
	entry chat.Entry
}

// Load returns the current session under key, or a new one.
func Load(ctx context.Context, db *store.DB, key string) (*Session, error) {
	s := &Session{Key: key, Created: time.Now()}
	found, err := store.Get(ctx, db, []any{&s.id, store.JSON{V: &s.State}, store.Millis{T: &s.Created}},
		`SELECT id, state, created_at FROM sessions WHERE key = ? ORDER BY id DESC LIMIT 1`, key)
	s.next = s.Start
	if found && err == nil {
		err = eachEntry(ctx, db, s.id, s.Start, s.add)
	}
	if err != nil {
		return nil, fmt.Errorf("load session %s: %w", key, err)
	}
	return s, nil
}

func eachEntry(ctx context.Context, db *store.DB, id int64, from int, visit func(int64, chat.Entry)) error {
	return store.Each(ctx, db, func(r store.Row) error {
		var turn int64
		var role, text string
		var e chat.Entry
		err := r.Scan(&turn, &role, &text, store.JSON{V: &e})
		e.Role, e.Text = chat.Role(role), text
		visit(turn, e)
		return err
	}, `SELECT turn, role, text, detail FROM transcript WHERE session_id = ? AND seq >= ? ORDER BY seq`, id, from)
}

func (s *Session) add(turn int64, e chat.Entry) {
	if turn != s.turn {
		s.turn, s.turnAt = turn, s.next
	}
	s.Entries = append(s.Entries, e)
	s.next++
}

// Append adds entries on behalf of a turn.
func (s *Session) Append(turn int64, entries ...chat.Entry) {
	for _, e := range entries {
		s.unsaved = append(s.unsaved, row{s.next, turn, e})
		s.add(turn, e)
	}
}

// Turn returns the entries of the given turn, if it is the newest. Before a
// turn has appended any, that tells whether a crash interrupted it.
func (s *Session) Turn(turn int64) []chat.Entry {
	if s.turn != turn {
		return nil
	}
	return s.Entries[max(s.turnAt-s.Start, 0):]
}

// Discard takes back the entries that have not been saved.
func (s *Session) Discard() {
	keep := max(len(s.Entries)-len(s.unsaved), 0)
	s.next -= len(s.unsaved)
	s.Entries, s.unsaved, s.Start = s.Entries[:keep], nil, min(s.Start, s.next)
	s.turnAt = min(s.turnAt, s.next)
}

// Compact replaces the first n entries by a summary and rules.
func (s *Session) Compact(n int, summary string, rules []string) {
	s.Entries, s.Start = slices.Clone(s.Entries[n:]), s.Start+n
	s.Summary, s.Rules = summary, rules
	s.Compactions++
	s.Tokens, s.Counted = 0, 0
}

// Reset starts a new session under the same key. The old one stays stored.
func (s *Session) Reset() {
	*s = Session{Key: s.Key, Created: time.Now(), State: State{Agent: s.Agent, Language: s.Language}}
}

// Save writes the changes. Call the returned function once tx has committed.
func (s *Session) Save(tx *store.Tx) (committed func(), err error) {
	now, id := time.Now().UnixMilli(), s.id
	if id == 0 {
		id, err = tx.Insert(`INSERT INTO sessions (key, state, created_at, updated_at) VALUES (?, ?, ?, ?)`,
			s.Key, store.JSON{V: s.State}, s.Created.UnixMilli(), now)
	} else {
		err = tx.Exec(`UPDATE sessions SET state = ?, updated_at = ? WHERE id = ?`, store.JSON{V: s.State}, now, id)
	}
	for _, r := range s.unsaved {
		if err == nil {
			err = tx.Exec(`INSERT INTO transcript (session_id, seq, turn, role, text, detail, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)`,
				id, r.seq, r.turn, string(r.entry.Role), r.entry.Text, detail(r.entry), now)
		}
	}
	return func() { s.id, s.unsaved = id, nil }, err
}

// detail is nil for plain text, which is most of a transcript and is then
// loaded without parsing.
func detail(e chat.Entry) any {
	e.Role, e.Text = "", ""
	if reflect.ValueOf(e).IsZero() {
		return nil
	}
	return store.JSON{V: e}
}
