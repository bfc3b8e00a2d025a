package openclaw

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"pinza/internal/session"
	"pinza/internal/store"
)

const maxEventBytes = 64 << 20

// A conversation is the current session under a key.
type conversation struct {
	SessionID, SessionFile string
	UpdatedAt              int64
	events                 func() ([]event, error)
}

func (im *Import) agentDatabase(ctx context.Context, agent string) (*database, error) {
	db, known := im.databases[agent]
	if known {
		return db, nil
	}
	db, err := im.openDatabase(ctx, filepath.Join("agents", agent, "agent", "openclaw-agent.sqlite"))
	if err == nil {
		im.databases[agent] = db
	}
	return db, err
}

func (im *Import) addSessions(ctx context.Context, home Home) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxEventBytes))
	if err != nil {
		return err
	}
	defer decoder.Close()
	for _, agent := range im.list("agents") {
		all, err := im.storedConversations(ctx, agent, decoder)
		if err != nil {
			im.Report.Notef(Left, mendAndRepeat, "%v", err)
		} else if len(all) == 0 {
			all = im.filedConversations(agent)
		}
		if len(all) > 0 && !slices.Contains(im.Report.Agents, agent) {
			im.Report.Notef(Left, "Add the agent, and import again.", "The conversations of %s, which the configuration does not list.", agent)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(all)) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := im.addSession(home, agent, keyHere(agent, key, all), all[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyHere returns the key under which Pinza looks for one of an agent's conversations.
func keyHere(agent, key string, all map[string]conversation) string {
	// `agent --session-id ID` is stored as explicit:id, in lower case.
	if id := all[key].SessionID; strings.EqualFold(key, session.Key(agent, "explicit:"+id)) && session.AgentOf(id) == "" {
		if _, taken := all[session.Key(agent, id)]; !taken {
			return session.Key(agent, id)
		}
	}
	return strings.Replace(session.Key(agent, key), ":dm:", ":direct:", 1)
}

func (im *Import) addSession(home Home, agent, key string, c conversation) error {
	switch kind, _, _ := strings.Cut(strings.TrimPrefix(key, "agent:"+agent+":"), ":"); kind {
	case "cron", "subagent", "hook", "acp":
		return nil // nobody goes on with these
	}
	events, err := c.events()
	if err != nil {
		im.Report.Notef(Left, mendAndRepeat, "The conversation %s: %v", key, err)
		return nil
	}
	s := im.transcript(events, session.IsRoom(key))
	if len(s.Entries) == 0 {
		return nil
	}
	if strings.Contains(key, ":openai-user:") {
		im.Report.Notef(ToDo, "To go on with one, send its `user` as `pinza sessions` spells it.",
			"OpenClaw kept the `user` of /v1/chat/completions in lower case, and Pinza tells Ana from ana.")
	}
	s.Key, s.Agent, s.Updated = key, agent, time.UnixMilli(c.UpdatedAt)
	h := sha256.New()
	_ = json.NewEncoder(h).Encode([]any{s.State, s.Entries}) // a hash takes everything
	digest := fmt.Sprintf("%x", h.Sum(nil)[:12])
	if im.ledger.Done["session:"+key] == digest {
		im.Report.count(kindSessions, false)
		return nil
	}
	stored, err := home.AddSession(s, im.Force)
	if err != nil {
		return err
	}
	if !stored {
		im.Report.Notef(Left, "With --force it takes that one's place, which stays stored.", "OpenClaw's conversation %s: Pinza has gone on with its own.", key)
		return nil
	}
	im.ledger.Done["session:"+key] = digest
	im.Report.count(kindSessions, true)
	return nil
}

func (im *Import) storedConversations(ctx context.Context, agent string, decoder *zstd.Decoder) (map[string]conversation, error) {
	db, err := im.agentDatabase(ctx, agent)
	if err != nil {
		return nil, err
	}
	all := map[string]conversation{}
	return all, db.each(ctx, "session_nodes", func(row store.Row) error {
		var key string
		var c conversation
		err := row.Scan(&key, &c.SessionID, &c.UpdatedAt)
		c.events = func() ([]event, error) { return storedEvents(ctx, db, c.SessionID, decoder) }
		all[key] = c
		return err
	}, `SELECT session_key, current_session_id, updated_at FROM session_nodes`)
}

// storedEvents returns the branch that OpenClaw has marked as live, or else the newest.
func storedEvents(ctx context.Context, db *database, id string, decoder *zstd.Decoder) (events []event, err error) {
	visit := func(row store.Row) error {
		var data, packed []byte
		err := row.Scan(&data, &packed)
		if err == nil && data == nil {
			data, err = decoder.DecodeAll(packed, nil)
		}
		events = append(events, event{})
		return cmp.Or(err, json.Unmarshal(data, &events[len(events)-1]))
	}
	err = db.each(ctx, "session_transcript_active_events", visit, `SELECT event_json, event_zstd FROM session_transcript_active_events a
		JOIN transcript_events e ON e.session_id = a.session_id AND seq = event_seq WHERE a.session_id = ? ORDER BY active_position`, id)
	if err != nil || events != nil {
		return events, err
	}
	err = db.each(ctx, "transcript_events", visit, `SELECT event_json, event_zstd FROM transcript_events WHERE session_id = ? ORDER BY seq`, id)
	return newestBranch(events), err
}

func (im *Import) filedConversations(agent string) (all map[string]conversation) {
	dir := filepath.Join("agents", agent, "sessions")
	im.readJSON(filepath.Join(dir, "sessions.json"), &all)
	for key, c := range all {
		// The stored path may be another machine's.
		path := im.from(filepath.Join(dir, filepath.Base(cmp.Or(c.SessionFile, c.SessionID+".jsonl"))))
		c.events = func() ([]event, error) { return im.filedEvents(path) }
		all[key] = c
	}
	return all
}

func (im *Import) filedEvents(path string) (events []event, err error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // nothing was said yet
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, maxEventBytes)
	for lines.Scan() {
		var e event
		if line := bytes.Trim(lines.Bytes(), "\ufeff \t"); json.Unmarshal(line, &e) == nil {
			events = append(events, e)
		} else if len(line) > 0 {
			im.Report.Notef(Left, "", "Damaged lines of %s.", path)
		}
	}
	return newestBranch(events), lines.Err()
}
