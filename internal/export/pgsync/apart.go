package pgsync

import (
	"context"

	"pinza/internal/export"
)

// An Apart is a feature's table that lies in a database of its own.
type Apart struct {
	Path string
	export.Table
}

// syncApart compares such a table row by row if its file has changed. It gets
// no log of changes, which would keep traces of what was deleted.
func (s *session) syncApart(ctx context.Context, a Apart) {
	for _, table := range s.spelt([]export.Table{a.Table}) {
		s.each(table.Name, func(counts *TableReport) error {
			stamp, err := stampOf(a.Path)
			if err != nil || stamp != "" && s.pg.cursors[table.Name] == stamp {
				return err
			}
			source, err := openSource(ctx, a.Path)
			if err != nil {
				return err
			}
			defer source.Close()
			t := transfer{session: s, Table: table, source: source, counts: counts}
			return t.whole(ctx, stamp)
		})
	}
}
