package main

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "github.com/ncruces/go-sqlite3/driver"
)

const config = `{ agents: { defaults: { model: "lab/local", heartbeat: { every: "0m" } } }, budget: { dailyUsd: 2 },
	models: { providers: { lab: { baseUrl: "http://127.0.0.1:9/v1" } } } }`

// history writes the rows that ?1 turns over 500 sessions leave, ending now.
const history = `
	CREATE TEMP TABLE turns AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
		SELECT i, i % 500 + 1 AS session, iif(i % 500, 'agent:main:chat-' || (i % 500), 'agent:main:main') AS key, at,
			abs(random()) % 100 < 25 + at / 86400000 % 5 * 6 AS free, 600 + abs(random()) % (1500 + at / 86400000 % 7 * 300) AS ms
		FROM (SELECT i, unixepoch() * 1000 - (?1 - i) * (2592000000 / ?1) - 5000 AS at FROM n);
	INSERT INTO sessions SELECT session, key, '{"agent":"main"}', min(at), max(at) FROM turns GROUP BY session;
	INSERT INTO inbox (id, origin, lane, message, received_at, outcome, reason, reply, finished_at)
		SELECT i, 'telegram ' || i, key, json_object('id', i || '', 'from', json_object('channel', 'telegram', 'chat', session || ''), 'agent', 'main', 'session', key,
			'text', 'What is on this week, and should I bring an umbrella? ' || i), at, 'answered', '',
			json_object('reply', printf('%.200c', 'x'), 'outcome', 'answered', 'modelCalls', 1 - free), at + iif(free, 9, ms) FROM turns;
	INSERT INTO outbox (inbox_id, channel, account, chat, thread, text, extras, created_at, state, settled_at)
		SELECT i, 'telegram', '', session, '', printf('%.200c', 'x'), '{}', at + 9, 'sent', at + ms FROM turns;
	INSERT INTO transcript SELECT session, (i - 1) / 500 * 2 + side, i, iif(side, 'assistant', 'user'), printf('%.120c', 'x'), NULL, at
		FROM turns, (SELECT 0 AS side UNION SELECT 1) ORDER BY 1, 2;
	INSERT INTO usage (time, agent, session, purpose, model, input, output, cached, estimated, cost_usd, charged_usd, duration_ms, error)
		SELECT at, 'main', key, 'chat', iif(i % 4, 'lab/local', 'lab/hosted'), 1800, 90, 0, 0, iif(i % 4, 0, ms / 1e6), iif(i % 4, 0, ms / 1e6), ms, '' FROM turns WHERE NOT free`

func fill(home, state string) error {
	words := strings.Fields("garden ticket server train dentist birthday invoice recipe printer holiday battery school concert market library")
	var memories bytes.Buffer
	for i := range *size {
		pick := func() string { return words[rand.IntN(len(words))] }
		fmt.Fprintf(&memories, `{"id":"m%d","time":%q,"speaker":"Ana","text":"We talked about the %s, the %s and item%d."}`+"\n",
			i, time.Now().Add(-time.Duration(*size-i)*20*time.Second).Format(time.RFC3339), pick(), pick(), rand.IntN(20_000))
	}
	if err := errors.Join(os.MkdirAll(state, 0o700), os.WriteFile(filepath.Join(state, "pinza.json"), []byte(config), 0o600)); err != nil {
		return err
	}
	remember := pinza(home, "memory", "import", "-")
	remember.Stdin = &memories
	if out, err := remember.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	db, err := sql.Open("sqlite3", "file:"+filepath.Join(state, "pinza.db"))
	if err != nil {
		return err
	}
	_, err = db.Exec(strings.ReplaceAll(history, "?1", fmt.Sprint(*size)))
	return errors.Join(err, db.Close())
}
