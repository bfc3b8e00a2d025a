package openclaw

import (
	"context"
	"encoding/json"

	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/text"
)

const (
	maxDocumentBytes = 256 << 20
	mendAndRepeat    = "Mend it, and import again."
)

// readJSON fills v from a file of the source, and reports whether it could. A
// file that is there and cannot be read gets a note.
func (im *Import) readJSON(rel string, v any) bool {
	path := im.from(rel)
	if !exists(path) {
		return false
	}
	data, err := disk.Read(path, maxDocumentBytes)
	if err == nil {
		err = decode(text.Clean(data), v)
	}
	if err != nil {
		im.Report.Notef(Left, mendAndRepeat, "%s cannot be read: %v", path, err)
	}
	return err == nil
}

// decode also takes JSON5, as OpenClaw does from files that people edit.
func decode(src string, v any) error {
	data := []byte(src)
	if !json.Valid(data) {
		n, err := json5.Parse("", src)
		if err != nil || n == nil {
			return err
		}
		data, _ = n.MarshalJSON()
	}
	return json.Unmarshal(data, v)
}

// readDocument fills v from the one row of a query or, if it has none, from the file of older releases.
func (im *Import) readDocument(ctx context.Context, db *database, table, query, file string, v any) error {
	found, err := db.texts(ctx, table, query)
	if len(found) == 0 || err != nil {
		if file != "" {
			im.readJSON(file, v)
		}
		return err
	}
	if err := decode(found[0], v); err != nil {
		im.Report.Notef(Left, mendAndRepeat, "%s in %s cannot be read: %v", table, db.name, err)
	}
	return nil
}
