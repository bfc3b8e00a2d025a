package pgsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pinza/internal/export"
	"pinza/internal/text"
)

// maxNameBytes is where Postgres would cut a name short.
const maxNameBytes = 63

// postgres is a connection that works in one schema.
type postgres struct {
	*pgconn.PgConn
	schema  string            // quoted
	cursors map[string]string // by table, for those that Pinza made
}

func connect(ctx context.Context, c Config) (*postgres, error) {
	url, err := c.URL.Reveal()
	if err != nil || url == "" {
		return nil, cmp.Or(err, errors.New(`postgres.url is not set; it looks like "postgres://user:password@host/database"`))
	}
	settings, err := pgconn.ParseConfig(url)
	if err != nil { // its text may quote the password
		return nil, errors.New(`postgres.url is not like "postgres://user:password@host/database"; percent-encode any @, / or # in the password`)
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, 10*time.Second)
	settings.RuntimeParams["application_name"] = "pinza"
	settings.RuntimeParams["client_encoding"] = "UTF8"
	conn, err := pgconn.ConnectConfig(ctx, settings)
	if err != nil {
		why := err.Error()
		return nil, fmt.Errorf("cannot connect to Postgres at %s:%d: %s. Nothing is lost: the next sync catches up",
			settings.Host, settings.Port, text.Line(why[strings.LastIndex(why, "\n")+1:], 300))
	}
	return &postgres{PgConn: conn}, nil
}

func (pg *postgres) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = pg.Close(ctx)
}

// quote makes any name an identifier, in both databases.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// exec runs statements, and returns how many rows the last one changed.
func (pg *postgres) exec(ctx context.Context, format string, args ...any) (int64, error) {
	results, err := pg.Exec(ctx, fmt.Sprintf(format, args...)).ReadAll()
	if err != nil {
		return 0, err
	}
	return results[len(results)-1].CommandTag.RowsAffected(), nil
}

func (pg *postgres) query(ctx context.Context, query string, args ...string) ([][][]byte, error) {
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = []byte(arg)
	}
	result := pg.ExecParams(ctx, query, values, nil, nil, nil).Read()
	return result.Rows, result.Err
}

// prepare takes the schema for this connection, and reads its cursors. The lock
// also waits out a transaction that a killed sync left on its way to commit.
func (pg *postgres) prepare(ctx context.Context, schema string) error {
	pg.schema, pg.cursors = quote(schema), map[string]string{}
	if _, err := pg.exec(ctx, `SET lock_timeout = '5min'; SET timezone = 'UTC'`); err != nil {
		return err
	}
	rows, err := pg.query(ctx, `SELECT pg_advisory_lock(hashtext('pinza sync ' || $1)), to_regnamespace($1)`, pg.schema)
	if err == nil && rows[0][1] == nil { // IF NOT EXISTS needs the right to create one even if it does
		_, err = pg.exec(ctx, `CREATE SCHEMA %s`, pg.schema)
	}
	if err == nil {
		_, err = pg.exec(ctx, `CREATE TABLE IF NOT EXISTS %s._sync (name text PRIMARY KEY, cursor text NOT NULL, synced_at timestamptz NOT NULL)`, pg.schema)
	}
	if err != nil {
		return err
	}
	rows, err = pg.query(ctx, `SELECT name, cursor FROM `+pg.schema+`._sync WHERE to_regclass($1 || '.' || quote_ident(name)) IS NOT NULL`, pg.schema)
	for _, row := range rows {
		pg.cursors[string(row[0])] = string(row[1])
	}
	return err
}

// transact commits what fill does together with a table's new cursor.
func (pg *postgres) transact(ctx context.Context, table, cursor string, fill func() error) error {
	_, err := pg.exec(ctx, `BEGIN`)
	if err == nil {
		err = fill()
	}
	if err == nil {
		_, err = pg.query(ctx, `INSERT INTO `+pg.schema+`._sync VALUES ($1, $2, now()) ON CONFLICT (name) DO UPDATE SET cursor = $2, synced_at = now()`, table, cursor)
	}
	if err != nil {
		_, _ = pg.exec(ctx, `ROLLBACK`)
		return err
	}
	_, err = pg.exec(ctx, `COMMIT`)
	return err
}

// A shape is a table as Postgres has it.
type shape struct {
	types      map[string]export.Type // empty if there is no such table
	key        []string
	constraint string // the key's name
}

func (pg *postgres) shapeOf(ctx context.Context, table string) (shape, error) {
	rows, err := pg.query(ctx, `SELECT attname, format_type(atttypid, NULL), conname FROM pg_attribute
		LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey)
		WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped`, pg.schema+"."+quote(table))
	s := shape{types: map[string]export.Type{}}
	for _, row := range rows {
		column, constraint := string(row[0]), row[2]
		s.types[column] = export.Type(row[1])
		if constraint != nil {
			s.key = append(s.key, column)
			s.constraint = string(constraint)
		}
	}
	return s, err
}
