package e2e

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"pinza/internal/channel/telegram/telegramtest"
)

// A switcher is a home with OpenClaw's state folder, in the SQLite layout or the
// older one. It holds only the tables and fields that the import reads.
type switcher struct {
	*chatHome
	older     bool
	databases map[string]*sql.DB
	filed     map[string][]string // of the older layout: the items of each JSON file
}

const oldWorkspace = ".openclaw/workspace/"

func newSwitcher(t *testing.T, older bool) *switcher {
	h := &switcher{&chatHome{home: bareHome(t), tg: telegramtest.NewServer(t)}, older, map[string]*sql.DB{}, map[string][]string{}}
	h.bot = h.tg.AddBot("old_bot")
	agents := `entries: {main: {workspace: "~/.openclaw/workspace"}, healer: {agentDir: "~/.openclaw/agents/healer/agent"}}`
	if older {
		agents = fmt.Sprintf(`list: [{id: "main", workspace: %q}, {id: "healer", agentDir: "x"}]`, h.path(oldWorkspace))
	}
	h.write(".openclaw/openclaw.json", fmt.Sprintf(`// mine
		{ gateway: {auth: {token: "${GATEWAY_SECRET}"}}, update: {checkOnStart: false}, %s,
		  models: {$include: "parts/models.json"}, agents: {defaults: {model: "lab/mock"}, %s},
		  commands: {ownerAllowFrom: ["telegram:%d"]},
		  channels: {discord: {token: "x"}, telegram: {tokenFile: "~/.openclaw/credentials/bot.txt", apiRoot: %q, rateLimit: false, streaming: "off",
		    groupPolicy: "open", groups: {"%d": {requireMention: false, topics: {"155": {agentId: "healer"}}}}}} }`,
		noOffers, agents, ownerID, h.tg.URL, groupID))
	h.write(".openclaw/parts/models.json", fmt.Sprintf(`{providers: {lab: {baseUrl: "%s/v1", apiKey: "lab:manual"}}}`, h.model.URL))
	h.write(".openclaw/.env", "GATEWAY_SECRET="+token+"\n")
	h.write(".openclaw/credentials/bot.txt", h.bot.Token)
	h.write(oldWorkspace+"AGENTS.md", "Notes are in ~/.openclaw/workspace/memory.")
	h.write(".openclaw/workspace-healer/SOUL.md", "You mend things.")

	profiles := `{"profiles": {"lab:manual": {"type": "api_key", "provider": "lab", "key": "sk-stored"}, "openai:me": {"type": "oauth", "provider": "openai"}}}`
	approvals := `{"version": 1, "agents": {"*": {"allowlist": [{"pattern": "echo"}]}, "healer": {"security": "allowlist", "ask": "off",
		"allowlist": [{"pattern": "uname"}, {"pattern": "date", "source": "allow-always", "argPattern": "sha256:argv:00"}]}}}`
	if older {
		h.write(".openclaw/agents/main/agent/auth-profiles.json", profiles)
		h.write(".openclaw/exec-approvals.json", "\ufeff"+approvals)
		h.write(".openclaw/credentials/telegram-allowFrom.json", fmt.Sprintf(`{"allowFrom": [%d]}`, memberID))
		h.write(oldWorkspace+"HEARTBEAT.md", "- Check the NAS")
		return h
	}
	h.write(oldWorkspace+"HEARTBEAT.md", "- Stale")
	h.job(`"id": "beat", "agentId": "main", "schedule": {"kind": "every", "everyMs": 1800000}, "payload": {"kind": "heartbeat"}`)
	h.exec(sharedDatabase, `INSERT INTO cron_job_scratch VALUES ('', 'beat', '- Check the NAS')`)
	h.exec(sharedDatabase, `INSERT INTO config_machine_state VALUES ('authProfiles.store', ?)`, profiles)
	h.exec(sharedDatabase, `INSERT INTO exec_approvals_config VALUES (?)`, approvals)
	h.exec(sharedDatabase, `INSERT INTO channel_pairing_allow_entries VALUES ('telegram', 'default', ?)`, fmt.Sprint(memberID))
	return h
}

const (
	sharedDatabase = ".openclaw/state/openclaw.sqlite"
	openClawTables = `PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = OFF;
		CREATE TABLE cron_jobs (store_key, job_id, enabled, payload_kind, job_json);
		CREATE TABLE cron_job_scratch (store_key, job_id, content);
		CREATE TABLE config_machine_state (state_key, value_json);
		CREATE TABLE exec_approvals_config (raw_json);
		CREATE TABLE channel_pairing_allow_entries (channel_key, account_id, entry);
		CREATE TABLE session_nodes (session_key PRIMARY KEY, current_session_id, updated_at);
		CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
		CREATE TABLE session_transcript_active_events (session_id, active_position, event_seq)`
)

// exec leaves the database open, with every row in its log alone, as under a running OpenClaw.
func (h *switcher) exec(name, statement string, args ...any) {
	h.Helper()
	if h.databases[name] == nil {
		must(h.T, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
		db, err := sql.Open("sqlite3", "file:"+h.path(name))
		must(h.T, err)
		db.SetMaxOpenConns(1)
		h.Cleanup(func() { db.Close() })
		h.databases[name] = db
		h.exec(name, openClawTables)
	}
	_, err := h.databases[name].Exec(statement, args...)
	must(h.T, err)
}

func (h *switcher) file(name, item, opening, closing string) {
	h.filed[name] = append(h.filed[name], item)
	h.write(name, opening+strings.Join(h.filed[name], ",")+closing)
}

func (h *switcher) job(fields string) {
	if job := "{" + fields + "}"; h.older {
		h.file(".openclaw/cron/jobs.json", job, `{"version": 1, "jobs": [`, `]}`)
	} else {
		h.exec(sharedDatabase, `INSERT INTO cron_jobs VALUES ('', ?1 ->> 'id', coalesce(?1 ->> 'enabled', 1), ?1 ->> '$.payload.kind', ?1)`, job)
	}
}

func said(role string, content any) object {
	return object{"type": "message", "message": object{"role": role, "content": content}}
}

// conversation stores a chain of events, and in its middle a branch that was abandoned.
func (h *switcher) conversation(agent, name string, events ...object) {
	id, database := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, agent, name, events))), ".openclaw/agents/"+agent+"/agent/openclaw-agent.sqlite"
	if chosen, ok := strings.CutPrefix(name, "explicit:"); ok {
		id, name = chosen, strings.ToLower(name)
	}
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	must(h.T, err)
	lines := []string{`{"type": "session", "id": "` + id + `"}`}
	for i, e := range events {
		if e["id"], e["parentId"] = fmt.Sprint("e", i), nil; i > 0 {
			e["parentId"] = fmt.Sprint("e", i-1)
			lines = append(lines, fmt.Sprintf(`{"type": "message", "id": "x%d", "parentId": "e%d", "message": {"role": "user", "content": "abandoned"}}`, i, i-1))
		}
		data, _ := json.Marshal(e)
		if lines = append(lines, string(data)); !h.older {
			h.exec(database, `INSERT INTO session_transcript_active_events VALUES (?, ?, ?)`, id, i, len(lines)-1)
		}
	}
	key, dir := "agent:"+agent+":"+name, ".openclaw/agents/"+agent+"/sessions/"
	if h.older {
		h.write(dir+id+".jsonl", strings.Join(lines, "\r\n")+"\n{\"type\": \"mess")
		h.file(dir+"sessions.json", fmt.Sprintf(`%q: {"sessionId": %q, "updatedAt": 1790000000000}`, key, id), "{", "}")
		return
	}
	h.exec(database, `INSERT OR REPLACE INTO session_nodes VALUES (?, ?, 1790000000000)`, key, id)
	for seq, line := range lines {
		if seq%3 == 0 {
			h.exec(database, `INSERT INTO transcript_events VALUES (?, ?, NULL, ?)`, id, seq, packer.EncodeAll([]byte(line), nil))
		} else {
			h.exec(database, `INSERT INTO transcript_events VALUES (?, ?, ?, NULL)`, id, seq, line)
		}
	}
}

// fingerprint changes with any name, byte, mode or time in a folder.
func (h *home) fingerprint(dir string) (all string) {
	must(h.T, filepath.Walk(h.path(dir), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path) // a folder has none
			all += fmt.Sprintf("%s %v %v %x\n", path, info.Mode(), info.ModTime(), sha256.Sum256(data))
		}
		return err
	}))
	return all
}
