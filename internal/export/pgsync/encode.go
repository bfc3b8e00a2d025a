package pgsync

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"pinza/internal/export"
)

// chunkBytes is how much is encoded before it is sent.
const chunkBytes = 60 << 10

// errMisfit ends a pass in which a value did not fit its column's type, as
// SQLite allows. The column has been given one that fits.
var errMisfit = errors.New("a value does not fit its column's type")

// An encoder writes rows in the text format of COPY.
type encoder struct {
	columns []export.Column
	foreign bool
	secrets [][]byte
	out     []byte
}

func (e *encoder) hide(secrets []string) {
	for _, secret := range secrets {
		if len(secret) >= 8 { // a shorter one would blank ordinary words
			e.secrets = append(e.secrets, []byte(secret))
		}
	}
}

func (e *encoder) encode(w io.Writer, rows *sqlite3.Stmt) (err error) {
	for rows.Step() {
		for i := range e.columns {
			// After a misfit it reads on, to find all the others in the same pass.
			for c := &e.columns[i]; !e.value(rows, i, c); err = errMisfit {
				widen(e.columns, c, rows.ColumnType(i))
			}
			e.out = append(e.out, '\t')
		}
		e.out[len(e.out)-1] = '\n'
		if err != nil {
			e.out = e.out[:0]
		} else if len(e.out) >= chunkBytes {
			if _, err := w.Write(e.out); err != nil {
				return err
			}
			e.out = e.out[:0]
		}
	}
	if err = errors.Join(err, rows.Err()); err == nil && len(e.out) > 0 {
		_, err = w.Write(e.out)
	}
	return err
}

func widen(columns []export.Column, c *export.Column, found sqlite3.Datatype) {
	switch {
	case found == sqlite3.NULL: // in a key, which then is none
		for i := range columns {
			columns[i].Key = false
		}
	case c.Type == export.Integer && found == sqlite3.FLOAT:
		c.Type = export.Numeric
	case c.Type == export.Date:
		c.Type = export.Time
	default:
		c.Type = export.Text
	}
}

// value appends one value, and reports whether it fits its column.
func (e *encoder) value(rows *sqlite3.Stmt, i int, c *export.Column) bool {
	switch found := rows.ColumnType(i); {
	case found == sqlite3.NULL:
		e.out = append(e.out, `\N`...)
		return !c.Key
	case c.Type == export.Bytes, found == sqlite3.BLOB:
		e.out = hex.AppendEncode(append(e.out, `\\x`...), rows.ColumnRawBlob(i))
		return c.Type == export.Bytes || c.Type == export.Text
	case found == sqlite3.INTEGER:
		return e.integer(rows.ColumnInt64(i), c.Type)
	case found == sqlite3.FLOAT:
		return e.float(rows.ColumnFloat(i), c.Type)
	}
	return e.text(rows.ColumnRawText(i), c.Type)
}

func (e *encoder) integer(n int64, as export.Type) bool {
	if as == export.Time {
		return e.instant(float64(n))
	}
	e.out = strconv.AppendInt(e.out, n, 10)
	return as != export.Date && (as != export.Bool || n == 0 || n == 1)
}

func (e *encoder) float(f float64, as export.Type) bool {
	if as == export.Time {
		return e.instant(f)
	}
	e.out = strconv.AppendFloat(e.out, f, 'g', -1, 64)
	return as == export.Real || as == export.Text || (as == export.Numeric || as == export.JSON) && !math.IsInf(f, 0)
}

// instant appends Unix milliseconds. In a user's table, a number that would be
// before 1973 as such is seconds, or a Julian day.
func (e *encoder) instant(n float64) bool {
	switch {
	case !e.foreign:
	case n > 2e6 && n < 3e6:
		n = (n - 2440587.5) * 86_400_000
	case math.Abs(n) < 1e11:
		n *= 1000
	}
	if n < -6e13 || n > 2.5e14 { // the years 1 to 9999
		return false
	}
	e.out = time.UnixMilli(int64(math.Round(n))).UTC().AppendFormat(e.out, time.RFC3339Nano)
	return true
}

func (e *encoder) text(s []byte, as export.Type) bool {
	switch as {
	case export.Text:
	case export.JSON:
		if s = jsonb(s); s == nil {
			return false
		}
	case export.Time, export.Date:
		return e.date(string(s), as)
	case export.Bool:
		if !bytes.EqualFold(s, []byte("true")) && !bytes.EqualFold(s, []byte("false")) {
			return false
		}
	default:
		return false
	}
	for _, secret := range e.secrets {
		if bytes.Contains(s, secret) {
			s = bytes.ReplaceAll(s, secret, []byte("[secret]"))
		}
	}
	e.escape(s)
	return true
}

func (e *encoder) date(s string, as export.Type) bool {
	if s == "" && !e.foreign {
		e.out = append(e.out, `\N`...)
		return true
	}
	t, err := decodeTime(s)
	if len(s) < len(time.DateOnly) || s[4] != '-' || err != nil || t.Year() < 1 || as == export.Date && len(s) > len(time.DateOnly) {
		return false
	}
	e.out = t.UTC().AppendFormat(e.out, time.RFC3339Nano)
	return true
}

// decodeTime takes what SQLite does, and the offsets that strftime and Postgres write.
func decodeTime(s string) (time.Time, error) {
	t, err := sqlite3.TimeFormatAuto.Decode(s)
	for _, offset := range []string{"Z0700", "Z07", " Z07:00", " Z0700"} {
		if err != nil {
			t, err = time.Parse(time.DateTime+offset, strings.Replace(s, "T", " ", 1))
		}
	}
	return t, err
}

// jsonb returns s as Postgres takes it, which is with no NUL and no half of a
// surrogate pair, or nil if it is not JSON.
func jsonb(s []byte) []byte {
	if !json.Valid(s) {
		return nil
	}
	if !bytes.Contains(s, []byte(`\u`)) {
		return s
	}
	var v any
	decoder := json.NewDecoder(bytes.NewReader(s))
	decoder.UseNumber()
	_ = decoder.Decode(&v)
	s, _ = json.Marshal(v)
	parts := bytes.Split(s, []byte(`\\`))
	for i := range parts {
		parts[i] = bytes.ReplaceAll(parts[i], []byte(`\u0000`), []byte(`\ufffd`))
	}
	return bytes.Join(parts, []byte(`\\`))
}

// escape appends text, with U+FFFD for what Postgres cannot store.
func (e *encoder) escape(s []byte) {
	if !utf8.Valid(s) {
		s = bytes.ToValidUTF8(s, []byte("\ufffd"))
	}
	for _, b := range s {
		switch b {
		case '\\':
			e.out = append(e.out, `\\`...)
		case '\n':
			e.out = append(e.out, `\n`...)
		case '\r':
			e.out = append(e.out, `\r`...)
		case '\t':
			e.out = append(e.out, `\t`...)
		case 0:
			e.out = append(e.out, "\ufffd"...)
		default:
			e.out = append(e.out, b)
		}
	}
}
