package session

import (
	"context"
	"fmt"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/store"
)

// Key returns the full key of an agent's session, as OpenClaw spells it. An
// empty name is the main session, and a full key is kept.
func Key(agent, name string) string {
	switch {
	case strings.HasPrefix(name, "agent:"):
		return name
	case name == "":
		name = "main"
	}
	return "agent:" + agent + ":" + name
}

// AgentOf returns the agent in a full key, or "" for any other name.
func AgentOf(key string) string {
	rest, ok := strings.CutPrefix(key, "agent:")
	if !ok {
		return ""
	}
	agent, _, _ := strings.Cut(rest, ":")
	return agent
}

// IsRoom reports whether a key names a group or a channel.
func IsRoom(key string) bool {
	return strings.Contains(key, ":group:") || strings.Contains(key, ":channel:")
}

// An Overview describes a session in a list.
type Overview struct {
	Key         string    `json:"key"`
	Agent       string    `json:"agent"`
	Model       string    `json:"model,omitempty"`
	Entries     int       `json:"entries"`
	Tokens      int       `json:"tokens"`
	Compactions int       `json:"compactions"`
	Updated     time.Time `json:"updatedAt"`
}

// List returns the current sessions of an agent, or of all if it is empty,
// the most recently used first.
func List(ctx context.Context, db *store.DB, agent string, limit, offset int) ([]Overview, error) {
	return store.All(ctx, db, func(r store.Row, o *Overview) error {
		var s State
		err := r.Scan(&o.Key, store.JSON{V: &s}, store.Millis{T: &o.Updated}, &o.Entries)
		o.Agent, o.Model, o.Tokens, o.Compactions = s.Agent, s.Model, s.Tokens, s.Compactions
		return err
	}, `SELECT key, state, updated_at, (SELECT coalesce(max(seq) + 1, 0) FROM transcript WHERE session_id = id)
		FROM sessions WHERE id IN (SELECT max(id) FROM sessions GROUP BY key) AND (?1 = '' OR state ->> 'agent' = ?1)
		ORDER BY updated_at DESC, id DESC LIMIT ?2 OFFSET ?3`, agent, limit, offset)
}

// Count returns the number of keys in use.
func Count(ctx context.Context, db *store.DB) (n int, err error) {
	_, err = store.Get(ctx, db, []any{&n}, `SELECT count(DISTINCT key) FROM sessions`)
	return n, err
}

// Transcript returns all of the current session under key, compacted entries too.
func Transcript(ctx context.Context, db *store.DB, key string) ([]chat.Entry, error) {
	var id int64
	found, err := store.Get(ctx, db, []any{&id}, `SELECT id FROM sessions WHERE key = ? ORDER BY id DESC LIMIT 1`, key)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("there is no session %s; `pinza sessions` lists them", key)
	}
	entries := []chat.Entry{}
	err = eachEntry(ctx, db, id, 0, func(_ int64, e chat.Entry) { entries = append(entries, e) })
	return entries, err
}
