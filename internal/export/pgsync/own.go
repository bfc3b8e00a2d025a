package pgsync

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"pinza/internal/export"
	"pinza/internal/store"
)

// Triggers log the key of each changed row in export_changes. A sync first adds
// a mark to a table's log, and that mark is the cursor which Postgres commits.
// A cursor that is not in the log, as after a restored backup, a new column or
// a change of server, calls for the whole table.

func (s *session) consents(needed export.Consent) bool {
	return needed == "" || slices.Contains(s.Include, needed)
}

// spelt returns the tables that go, with every source spelt out.
func (s *session) spelt(declared []export.Table) (tables []export.Table) {
	for _, t := range declared {
		t.From, t.Columns = quote(cmp.Or(t.From, t.Name)), slices.Clone(t.Columns)
		for i, c := range t.Columns {
			t.Columns[i].From = cmp.Or(c.From, quote(c.Name))
			if !s.consents(c.Needs) {
				t.Columns[i].From = "NULL"
			}
		}
		if s.consents(t.Needs) {
			tables = append(tables, t)
		}
	}
	return tables
}

func (s *session) syncOwn(ctx context.Context) error {
	tables, marks := s.spelt(s.Tables), map[string]string{}
	err := s.DB.Write(func(tx *store.Tx) error {
		err := track(tx, tables)
		for _, t := range tables {
			marks[t.Name] = shapeID(t) + rand.Text()
			err = cmp.Or(err, tx.Exec(`INSERT INTO export_changes (name, mark) VALUES (?, ?)`, t.Name, marks[t.Name]))
		}
		return err
	})
	if err != nil {
		return err
	}
	source, err := openSource(ctx, s.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	for _, table := range tables {
		s.each(table.Name, func(counts *TableReport) error {
			t := transfer{session: s, Table: table, source: source, counts: counts}
			return t.own(ctx, marks[table.Name])
		})
	}
	return nil
}

func shapeID(t export.Table) string { return fmt.Sprintf("%.6x-", sha256.Sum256(fmt.Append(nil, t))) }

func (t *transfer) own(ctx context.Context, mark string) error {
	cursor := t.pg.cursors[t.Name]
	since, err := t.position(ctx, cursor)
	if err != nil {
		return err
	}
	logged := since != 0 && strings.HasPrefix(cursor, shapeID(t.Table))
	if logged {
		err = t.pg.transact(ctx, t.Name, mark, func() error { return t.changes(ctx, since) })
	}
	if !logged || errors.Is(err, errMisfit) {
		err = t.whole(ctx, mark)
	}
	if err != nil {
		return err
	}
	return t.forget(ctx, mark)
}

// position returns where a mark is in the log, or 0.
func (t *transfer) position(ctx context.Context, mark string) (seq int64, err error) {
	_, err = store.Get(ctx, t.DB, []any{&seq}, `SELECT seq FROM export_changes WHERE mark = ?`, mark)
	return seq, err
}

// changes sends the rows that were logged after a position, as they are now.
func (t *transfer) changes(ctx context.Context, since int64) error {
	key := keyOf(t.Columns)
	logged := slices.Clone(key)
	for i := range logged {
		logged[i].From = fmt.Sprintf("export_key ->> %d", i)
	}
	keys := fmt.Sprintf(`SELECT DISTINCT export_key FROM export_changes WHERE name = %s AND seq > %d AND mark IS NULL`, literal(t.Name), since)
	rows := fmt.Sprintf(`FROM %s WHERE (%s)`, t.From, expressions(key))
	gone, err := t.stage(ctx, "gone", key, fmt.Sprintf(`SELECT %s FROM (%s) WHERE NOT EXISTS (SELECT 1 %s = (%[1]s))`, expressions(logged), keys, rows))
	if err == nil && gone > 0 {
		t.counts.Deleted, err = t.pg.exec(ctx, `DELETE FROM %s t USING pg_temp.gone g WHERE (%s) = (%s)`, t.target(), names("t.", key), names("g.", key))
	}
	if err == nil {
		_, err = t.stage(ctx, "fresh", t.Columns, fmt.Sprintf(`SELECT %s %s IN (SELECT %s FROM (%s))`, expressions(t.Columns), rows, expressions(logged), keys))
	}
	if err != nil {
		return err
	}
	return t.upsert(ctx)
}

// forget drops the log before a mark, in commits that no chat waits long for.
func (t *transfer) forget(ctx context.Context, mark string) error {
	before, err := t.position(ctx, mark)
	for more := true; more && err == nil; {
		err = t.DB.Write(func(tx *store.Tx) error {
			err := tx.Exec(`DELETE FROM export_changes WHERE seq IN (SELECT seq FROM export_changes WHERE name = ? AND seq < ? ORDER BY seq LIMIT 2000)`, t.Name, before)
			if err == nil {
				_, err = store.Get(ctx, tx, []any{&more}, `SELECT changes() = 2000`)
			}
			return err
		})
	}
	return err
}

func literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

type trigger struct{ name, table, sql string }

func triggersOf(t export.Table) (all []trigger) {
	key := func(row string) string {
		return "json_array(" + list(keyOf(t.Columns), func(c export.Column) string { return row + "." + c.From }) + ")"
	}
	for event, keys := range map[string]string{"INSERT": key("new"), "DELETE": key("old"), "UPDATE": key("old") + " UNION SELECT " + key("new")} {
		name := "export " + event + " " + t.Name
		all = append(all, trigger{name, t.Name, fmt.Sprintf(`CREATE TRIGGER %s AFTER %s ON %s BEGIN INSERT INTO export_changes (name, export_key) SELECT %s, * FROM (SELECT %s); END`,
			quote(name), event, t.From, literal(t.Name), keys)})
	}
	return all
}

// track makes these tables the ones whose changes are logged. A log that may
// have a gap is dropped.
func track(tx *store.Tx, tables []export.Table) error {
	var wanted []trigger
	for _, t := range tables {
		wanted = append(wanted, triggersOf(t)...)
	}
	present, err := triggers(tx)
	change := func(from, notIn []trigger, statement func(trigger) string) {
		for _, t := range from {
			if err == nil && !slices.Contains(notIn, t) {
				err = cmp.Or(tx.Exec(statement(t)), tx.Exec(`DELETE FROM export_changes WHERE name = ?`, t.table))
			}
		}
	}
	change(present, wanted, func(t trigger) string { return "DROP TRIGGER " + quote(t.name) })
	change(wanted, present, func(t trigger) string { return t.sql })
	return err
}

func triggers(q store.Querier) ([]trigger, error) {
	return store.All(context.Background(), q, func(row store.Row, t *trigger) error { return row.Scan(&t.name, &t.table, &t.sql) },
		`SELECT name, substr(name, 15), sql FROM sqlite_schema WHERE type = 'trigger' AND name GLOB 'export *'`)
}

// Untrack stops logging changes, for when there is no Postgres to take them.
func Untrack(db *store.DB) {
	db.Later(func(tx *store.Tx) error { return track(tx, nil) })
}

// openSource opens a database for reading, as it is at the first query.
func openSource(ctx context.Context, path string) (*sqlite3.Conn, error) {
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READONLY)
	if err != nil {
		return nil, err
	}
	conn.SetInterrupt(ctx)
	if err := conn.Exec(`PRAGMA busy_timeout = 10000; PRAGMA trusted_schema = off; BEGIN`); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
