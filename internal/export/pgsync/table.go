package pgsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/ncruces/go-sqlite3"

	"pinza/internal/export"
)

// A transfer is one table on its way.
type transfer struct {
	*session
	export.Table // with every From filled in
	source       *sqlite3.Conn
	counts       *TableReport
	// foreign means that the table is the user's: its types are guesses, its
	// times may be in seconds, and its text is left as it is.
	foreign bool
}

func (t *transfer) target() string { return t.pg.schema + "." + quote(t.Name) }

func list(columns []export.Column, spell func(export.Column) string) string {
	words := make([]string, len(columns))
	for i, c := range columns {
		words[i] = spell(c)
	}
	return strings.Join(words, ", ")
}

// names lists columns by name, each after prefix.
func names(prefix string, columns []export.Column) string {
	return list(columns, func(c export.Column) string { return prefix + quote(c.Name) })
}

func definitions(columns []export.Column) string {
	return list(columns, func(c export.Column) string { return quote(c.Name) + " " + string(c.Type) })
}

func expressions(columns []export.Column) string {
	return list(columns, func(c export.Column) string { return c.From })
}

func keyOf(columns []export.Column) []export.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c export.Column) bool { return !c.Key })
}

// whole makes the table in Postgres equal to its source.
func (t *transfer) whole(ctx context.Context, cursor string) error {
	has, err := t.pg.shapeOf(ctx, t.Name)
	if err = cmp.Or(err, t.checkNames(has)); err != nil {
		return err
	}
	for i, c := range t.Columns {
		if known := has.types[c.Name]; known != "" && t.foreign {
			t.Columns[i].Type = known
		}
	}
	t.counts.Whole = true
	for { // each pass that meets a misfit leaves the columns wider than it found them
		err := t.pg.transact(ctx, t.Name, cursor, func() error { return t.replace(ctx, has) })
		if !errors.Is(err, errMisfit) {
			return err
		}
	}
}

func (t *transfer) checkNames(has shape) error {
	if _, ours := t.pg.cursors[t.Name]; !ours && len(has.types) > 0 {
		return errors.New("Postgres has a table of this name that Pinza did not make; drop it, or set postgres.schema")
	}
	for _, c := range append([]export.Column{{Name: t.Name}}, t.Columns...) {
		if len(c.Name) > maxNameBytes {
			return fmt.Errorf("the name %q is over Postgres's limit of %d bytes", c.Name, maxNameBytes)
		}
	}
	return nil
}

func (t *transfer) replace(ctx context.Context, has shape) (err error) {
	all := fmt.Sprintf("SELECT %s FROM %s", expressions(t.Columns), t.From)
	if len(has.types) == 0 {
		if _, err := t.pg.exec(ctx, `CREATE TABLE %s (%s)`, t.target(), definitions(t.Columns)); err != nil {
			return err
		}
		return t.fill(ctx, all)
	}
	key := keyOf(t.Columns)
	sameKey := len(key) == len(has.key) && !slices.ContainsFunc(key, func(c export.Column) bool { return !slices.Contains(has.key, c.Name) })
	if err := t.alter(ctx, has, sameKey); err != nil {
		return err
	}
	if sameKey && len(key) > 0 {
		return t.compare(ctx, all)
	}
	// Nothing tells one row from another.
	if t.counts.Deleted, err = t.pg.exec(ctx, `DELETE FROM %s`, t.target()); err != nil {
		return err
	}
	return t.fill(ctx, all)
}

// fill copies into an empty table that has no key yet, as an index is cheaper built than kept up.
func (t *transfer) fill(ctx context.Context, query string) (err error) {
	t.counts.Written, err = t.copy(ctx, t.target(), t.Columns, query)
	if key := keyOf(t.Columns); err == nil && len(key) > 0 {
		_, err = t.pg.exec(ctx, `ALTER TABLE %s ADD PRIMARY KEY (%s)`, t.target(), names("", key))
	}
	return err
}

// alter adds and retypes columns. One that the source has lost stays as it is.
func (t *transfer) alter(ctx context.Context, has shape, sameKey bool) (err error) {
	var changes []string
	if !sameKey && has.key != nil {
		changes = append(changes, "DROP CONSTRAINT "+quote(has.constraint))
		for _, name := range has.key {
			changes = append(changes, "ALTER "+quote(name)+" DROP NOT NULL")
		}
	}
	for _, c := range t.Columns {
		if known := has.types[c.Name]; known == "" {
			changes = append(changes, fmt.Sprintf("ADD %s %s", quote(c.Name), c.Type))
		} else if known != c.Type {
			changes = append(changes, fmt.Sprintf("ALTER %s TYPE %s USING %[1]s::text::%[2]s", quote(c.Name), c.Type))
		}
	}
	if changes != nil {
		_, err = t.pg.exec(ctx, `ALTER TABLE %s %s`, t.target(), strings.Join(changes, ", "))
	}
	const usedByView = "0A000"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == usedByView {
		return fmt.Errorf("a column needs a wider type, but %s; drop the view, sync, and make it again", cmp.Or(refusal.Detail, refusal.Message))
	}
	return err
}

// compare writes only the rows that differ.
func (t *transfer) compare(ctx context.Context, query string) error {
	_, err := t.stage(ctx, "fresh", t.Columns, query)
	if key := keyOf(t.Columns); err == nil {
		t.counts.Deleted, err = t.pg.exec(ctx, `DELETE FROM %s t WHERE NOT EXISTS (SELECT FROM pg_temp.fresh f WHERE (%s) = (%s))`,
			t.target(), names("f.", key), names("t.", key))
	}
	if err != nil {
		return err
	}
	return t.upsert(ctx)
}

// stage puts the rows of a query in a table that lasts until the commit.
func (t *transfer) stage(ctx context.Context, name string, columns []export.Column, query string) (rows int64, err error) {
	if _, err = t.pg.exec(ctx, `CREATE TEMP TABLE %s (%s) ON COMMIT DROP`, name, definitions(columns)); err == nil {
		rows, err = t.copy(ctx, "pg_temp."+name, columns, query)
	}
	if err == nil { // or the planner would scan the whole target for a few rows
		_, err = t.pg.exec(ctx, `ANALYZE pg_temp.%s (%s)`, name, names("", keyOf(columns)))
	}
	return rows, err
}

func (t *transfer) upsert(ctx context.Context) (err error) {
	all, key := t.Columns, keyOf(t.Columns)
	t.counts.Written, err = t.pg.exec(ctx, `INSERT INTO %[1]s (%[2]s) SELECT * FROM pg_temp.fresh f
		WHERE NOT EXISTS (SELECT FROM %[1]s t WHERE (%[3]s) = (%[4]s) AND (%[5]s) IS NOT DISTINCT FROM (%[6]s))
		ON CONFLICT (%[7]s) DO UPDATE SET (%[2]s) = ROW (%[8]s)`,
		t.target(), names("", all), names("t.", key), names("f.", key), names("t.", all), names("f.", all), names("", key), names("excluded.", all))
	return err
}

// copy streams the rows of a SQLite query into a table, reading and sending at once.
func (t *transfer) copy(ctx context.Context, table string, columns []export.Column, query string) (int64, error) {
	rows, _, err := t.source.Prepare(query)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	e := encoder{columns: columns, foreign: t.foreign}
	if !t.foreign {
		e.hide(t.Secrets)
	}
	statement := fmt.Sprintf(`COPY %s (%s) FROM STDIN`, table, names("", columns)) // before the encoder, which may widen them
	r, w := io.Pipe()
	read := make(chan error, 1)
	go func() {
		err := e.encode(w, rows)
		_ = w.CloseWithError(err)
		read <- err
	}()
	tag, err := t.pg.CopyFrom(ctx, r, statement)
	_ = r.Close()
	if fault := <-read; fault != nil && !errors.Is(fault, io.ErrClosedPipe) {
		return 0, fault
	}
	return tag.RowsAffected(), err
}
