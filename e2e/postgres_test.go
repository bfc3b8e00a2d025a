package e2e

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"pinza/internal/export/pgsync/pgtest"
	"pinza/internal/model/modeltest"
)

// A syncHome has a PostgreSQL of its own.
type syncHome struct {
	*home
	pg *pgtest.Cluster
}

func newSyncHome(t *testing.T, block string) *syncHome {
	bin := need(t, "PINZA_TEST_POSTGRES_BIN", "PostgreSQL")
	h := &syncHome{home: bareHome(t)}
	var err error
	h.pg, err = pgtest.New(bin)
	must(t, err)
	t.Cleanup(h.pg.Close)
	h.export(block)
	return h
}

func (h *syncHome) export(block string) {
	h.configure(fmt.Sprintf(`postgres: {url: %q, %s}`, h.pg.URL, block))
}

func (h *syncHome) psql(query string) string {
	h.Helper()
	rows, err := h.pg.SQL(query)
	must(h.T, err)
	return rows
}

// lite runs statements on a SQLite file, and returns the value of the last if it is a SELECT.
func (h *home) lite(file string, statements ...string) (value string) {
	h.Helper()
	db, err := sql.Open("sqlite3", "file:"+h.path(file))
	must(h.T, err)
	defer db.Close()
	for _, statement := range statements {
		if strings.HasPrefix(statement, "SELECT") {
			err = db.QueryRow(statement).Scan(&value)
		} else {
			_, err = db.Exec(statement)
		}
		must(h.T, err)
	}
	return value
}

// sync returns what one table's report says.
func (h *syncHome) sync(table string) string {
	h.Helper()
	var report struct {
		Tables []struct {
			Name             string
			Written, Deleted int
			Whole            bool
		}
	}
	h.json(&report, "sync", "postgres")
	for _, each := range report.Tables {
		if each.Name == table {
			return fmt.Sprintf("+%d -%d whole=%v", each.Written, each.Deleted, each.Whole)
		}
	}
	return "absent"
}

const ownDB = ".pinza/pinza.db"

func addUsage(n int) string {
	return fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO usage (time, agent, session, purpose, model, input, output, cached, estimated, duration_ms, error)
		SELECT 1800000000000 + i, 'main', 's' || i, 'chat', 'm', i, 1, 0, 0, 1, '' FROM n`, n)
}

func TestPostgresHoldsTheSameRowsAfterChangesAndKills(t *testing.T) {
	h := newSyncHome(t, `sqlite: {shop: "~/shop.db"}`)
	h.ok("status")
	h.lite(ownDB, addUsage(4000))
	h.lite("shop.db", `CREATE TABLE items (shop TEXT, n INTEGER, stock INTEGER, PRIMARY KEY (shop, n))`)
	random, cutOff := rand.New(rand.NewPCG(3, 4)), 0
	for round := range 8 {
		some := func(column string) string { return fmt.Sprintf("%s %% 23 = %d", column, random.IntN(23)) }
		h.lite(ownDB, addUsage(random.IntN(500)+1), "UPDATE usage SET input = input + 7 WHERE "+some("id"), "DELETE FROM usage WHERE "+some("id"),
			"UPDATE OR IGNORE usage SET id = -id WHERE "+some("id"))
		h.lite("shop.db", fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) INSERT INTO items SELECT 'r%d', i, i FROM n`, round),
			"UPDATE items SET stock = stock * 2 WHERE "+some("n"), "DELETE FROM items WHERE "+some("n"))
		p := h.start("sync", "postgres")
		h.eventually("the sync has begun", func() bool {
			return h.count(`SELECT count(*) FROM export_changes WHERE seq = (SELECT max(seq) FROM export_changes) AND mark IS NOT NULL`) > 0
		})
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
		if p.kill(); p.stdout.String() == "" {
			cutOff++
		}
		if round%2 == 0 {
			continue
		}
		h.ok("sync", "postgres")
		equal(t, h.psql(`SELECT string_agg(id || ':' || input, ' ' ORDER BY id) FROM pinza.usage`) ==
			h.lite(ownDB, `SELECT group_concat(id || ':' || input, ' ' ORDER BY id) FROM usage`), true)
		equal(t, h.psql(`SELECT string_agg(shop || n || ':' || stock, ' ' ORDER BY shop, n) FROM pinza.shop_items`) ==
			h.lite("shop.db", `SELECT group_concat(shop || n || ':' || stock, ' ' ORDER BY shop, n) FROM items`), true)
	}
	t.Logf("%d of 8 syncs were cut off", cutOff)

	h.lite(ownDB, "VACUUM INTO '"+h.path("backup.db")+"'", addUsage(2), `DELETE FROM usage WHERE id = (SELECT min(id) FROM usage)`)
	equal(t, h.sync("usage"), "+2 -1 whole=false")
	equal(t, h.count(`SELECT count(*) FROM export_changes WHERE mark IS NULL`), 0)
	h.write(ownDB, h.read("backup.db"))
	equal(t, h.sync("usage"), "+1 -2 whole=true")
	h.psql(`DROP TABLE pinza.usage`)
	equal(t, h.sync("usage"), fmt.Sprintf("+%d -0 whole=true", h.count(`SELECT count(*) FROM usage`)))
}

func TestPostgresExport(t *testing.T) {
	h := newSyncHome(t, "")
	h.model.Then(modeltest.Say("a private answer"))
	h.say("my token is " + token)
	h.runJob(h.addJob("--name", "nightly", "--steps", `[{name: "say", run: "echo private output"}, {name: "sync", run: "pinza sync postgres"}]`))
	equal(t, h.sync("messages"), "absent")
	equal(t, h.psql(`SELECT name, status, steps -> 1 ->> 'status', pg_typeof(slot), by_hand FROM pinza.job_runs`), "nightly|ok|ok|timestamp with time zone|t")
	equal(t, h.psql(`SELECT model, input, cost_usd, time > now() - interval '1 hour' FROM pinza.usage`), "lab/mock|100||t")
	const everything = `SELECT d::text FROM pinza.deliveries d UNION ALL SELECT r::text FROM pinza.job_runs r`
	lacks(t, h.psql(everything), "private")

	manual, err := os.ReadFile("../docs/postgres.md")
	must(t, err)
	_, queries, _ := strings.Cut(string(manual), "```sql\n")
	queries, _, _ = strings.Cut(queries, "```")
	has(t, h.psql(queries), "lab/mock||110")

	h.export(`include: ["messages"]`)
	h.ok("sync", "postgres")
	h.say("more")
	equal(t, h.sync("messages"), "+2 -0 whole=false")
	has(t, h.psql(everything), "private answer", "private output")
	has(t, h.psql(`SELECT text FROM pinza.messages`), "my token is [secret]")

	t.Run("the user's tables keep their types, and grow", func(t *testing.T) {
		h.export(`sqlite: {my: {path: "~/my.db"}}`)
		h.lite("my.db", `CREATE TABLE "Odd ""Name" (id INTEGER PRIMARY KEY, "select" TEXT, price REAL, seen DATETIME, day DATE, ok BOOLEAN, doc JSON, raw BLOB, n INTEGER, free);
			INSERT INTO "Odd ""Name" VALUES (1, 'a' || char(9, 10, 0) || '\N 天', 1.5, '2027-01-02 03:04:05', '2027-01-02', 1, '{"a": "\u0000"}', x'00ff', 9007199254740993, 2),
				(2, NULL, 9e999, 1800000000, NULL, 0, '[1]', NULL, NULL, 3);
			CREATE TABLE log (line); INSERT INTO log VALUES ('x'), ('x');
			CREATE TABLE loose (k TEXT PRIMARY KEY); INSERT INTO loose VALUES ('a');
			CREATE TABLE stamps (at DATE); INSERT INTO stamps VALUES ('2027-01-02');
			CREATE TABLE find_content (c0); CREATE TABLE find_idx (term); CREATE TABLE log_data (line);
			PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES ('table', 'find', 'find', 0, 'CREATE VIRTUAL TABLE find USING fts5(t)')`)
		const rows = `SELECT * FROM pinza."my_odd ""name" ORDER BY id`
		h.ok("sync", "postgres")
		equal(t, h.psql(rows), "1|a\t\n\ufffd\\N 天|1.5|2027-01-02 03:04:05+00|2027-01-02|t|{\"a\": \"\ufffd\"}|\\x00ff|9007199254740993|2\n2||Infinity|2027-01-15 08:00:00+00||f|[1]|||3")
		h.lite("my.db", `ALTER TABLE "Odd ""Name" ADD added INTEGER DEFAULT 5; UPDATE "Odd ""Name" SET n = 0.5, price = 'free' WHERE id = 2;
			DELETE FROM log WHERE rowid = 1; INSERT INTO loose VALUES (NULL); INSERT INTO stamps VALUES ('2027-01-02T03:04:05.5-0600')`)
		h.psql(`CREATE VIEW mine AS SELECT at FROM pinza.my_stamps`)
		has(t, h.fails(1, "sync", "postgres"), "view mine depends on column", "drop the view")
		h.psql(`DROP VIEW mine`)
		synced := h.ok("sync", "postgres")
		has(t, synced, "my_find_content", "my_log_data")
		lacks(t, synced, "my_find_idx")
		equal(t, h.psql(`SELECT at FROM pinza.my_stamps ORDER BY 1`), "2027-01-02 00:00:00+00\n2027-01-02 09:04:05.5+00")
		equal(t, h.psql(`SELECT n, pg_typeof(n), price, added FROM pinza."my_odd ""name" ORDER BY id`), "9007199254740993|numeric|1.5|5\n0.5|numeric|free|5")
		equal(t, h.psql(`SELECT (SELECT count(*) FROM pinza.my_log), count(*) FROM pinza.my_loose`), "1|2")
	})
	t.Run("what fails holds back nothing else", func(t *testing.T) {
		h.psql(`CREATE TABLE pinza.other_log (theirs int)`)
		h.export(`sqlite: {gone: "~/gone.db", other: {path: "~/my.db", tables: ["log", "loose"]}}`)
		has(t, h.fails(1, "sync", "postgres"), "gone.db: no such file", "other_log", "did not make")
		equal(t, h.psql(`SELECT count(*) FROM pinza.other_loose`), "2")
		h.export(`sqlite: {own: "pinza.db"}`)
		has(t, h.fails(1, "config", "validate"), "hold secrets")
	})
	t.Run("an outage loses nothing", func(t *testing.T) {
		h.export(`every: "9d"`)
		must(t, h.pg.Stop())
		h.say("meanwhile")
		complaint := h.fails(1, "sync", "postgres")
		has(t, complaint, "cannot connect to Postgres at 127.0.0.1")
		lacks(t, complaint, "test-password")
		must(t, h.pg.Start())
		equal(t, h.runJob("postgres-sync").Status, "ok")
		equal(t, h.psql(`SELECT count(*) FROM pinza.usage`), "3")

		h.configure()
		h.gateway().stop()
		equal(t, h.count(`SELECT count(*) FROM sqlite_schema WHERE name GLOB 'export *'`)+h.count(`SELECT count(*) FROM export_changes`), 0)
	})
}
