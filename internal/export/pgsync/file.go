package pgsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"pinza/internal/export"
)

// plainTables leaves out the indexes of full-text and R-tree tables, which look
// like any other table without their module. NAME_content has the text, and stays.
const plainTables = `SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'sqlite_*' AND name NOT IN (
	SELECT name || '_' || value FROM sqlite_schema s, json_each('["data", "idx", "docsize", "config", "segments", "segdir", "stat", "node", "parent", "rowid"]')
	WHERE s.type = 'table' AND rootpage = 0) ORDER BY name`

// syncFile copies the tables of a user's database. That is never written to,
// so it has no log: a file that has changed is compared row by row.
func (s *session) syncFile(ctx context.Context, prefix string, file File) error {
	stamp, err := stampOf(file.Path)
	if err != nil {
		return err
	}
	source, err := openSource(ctx, file.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	tables := file.Tables
	if tables == nil {
		err = eachRow(source, plainTables, func(row *sqlite3.Stmt) { tables = append(tables, row.ColumnText(0)) })
	}
	for _, table := range tables {
		name := strings.ToLower(prefix + "_" + table)
		s.each(name, func(counts *TableReport) (err error) {
			if stamp != "" && s.pg.cursors[name] == stamp {
				return nil
			}
			t := transfer{session: s, Table: export.Table{Name: name, From: quote(table)}, source: source, counts: counts, foreign: true}
			if t.Columns, err = columnsOf(source, table); err != nil {
				return err
			}
			return t.whole(ctx, stamp)
		})
	}
	return err
}

// stampOf identifies a database's present content, or is empty if it changed so
// lately that another change might leave the same time.
func stampOf(path string) (string, error) {
	stamp := []byte(path)
	for _, name := range []string{path, path + "-wal"} {
		switch info, err := os.Stat(name); {
		case err != nil && name == path:
			return "", errors.Unwrap(err)
		case err != nil, name != path && info.Size() == 0:
		case time.Since(info.ModTime()) < 2*time.Second:
			return "", nil
		default:
			stamp = fmt.Append(stamp, " ", info.Size(), " ", info.ModTime().UnixNano())
		}
	}
	return string(stamp), nil
}

func eachRow(source *sqlite3.Conn, query string, visit func(*sqlite3.Stmt)) error {
	rows, _, err := source.Prepare(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Step() {
		visit(rows)
	}
	return rows.Err()
}

func columnsOf(source *sqlite3.Conn, table string) (columns []export.Column, err error) {
	err = eachRow(source, `SELECT name, type, pk FROM pragma_table_xinfo(`+literal(table)+`) WHERE hidden != 1`, func(row *sqlite3.Stmt) {
		name := row.ColumnText(0)
		columns = append(columns, export.Column{Name: strings.ToLower(name), From: quote(name), Type: typeOf(row.ColumnText(1)), Key: row.ColumnInt(2) > 0})
	})
	if err == nil && columns == nil {
		err = fmt.Errorf("the file has no table %q", table)
	}
	for i, c := range columns {
		if slices.Contains([]string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}, c.Name) { // Postgres's own
			columns[i].Name += "_"
		}
		if c.Type == "" && err == nil {
			columns[i].Type = export.Text
			err = eachRow(source, fmt.Sprintf(`SELECT typeof(%s) FROM %s WHERE %[1]s IS NOT NULL LIMIT 1`, c.From, quote(table)),
				func(row *sqlite3.Stmt) { columns[i].Type = typeOf(row.ColumnText(0)) })
		}
	}
	return columns, err
}

// typeOf returns what a declared type suggests, or "" if the values must tell.
func typeOf(declared string) export.Type {
	for _, hint := range []struct {
		words string
		is    export.Type
	}{
		{"BOOL", export.Bool}, {"DATETIME TIMESTAMP", export.Time}, {"DATE", export.Date}, {"JSON", export.JSON}, {"INT", export.Integer},
		{"CHAR CLOB TEXT", export.Text}, {"BLOB", export.Bytes}, {"REAL FLOA DOUB", export.Real}, {"NUM DEC", export.Numeric},
	} {
		if slices.ContainsFunc(strings.Fields(hint.words), func(word string) bool { return strings.Contains(strings.ToUpper(declared), word) }) {
			return hint.is
		}
	}
	return ""
}
