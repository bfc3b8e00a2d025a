package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"pinza/internal/store"
)

// An outgoing memory has its exact text, however far it has faded.
type outgoing struct {
	Item
	Faded string `json:"faded,omitempty"` // what is at hand of it
}

// An Export is one page of all that a store holds, as lines of JSON.
type Export struct {
	Lines []json.RawMessage `json:"lines"`
	Next  uint32            `json:"next,omitempty"` // 0 on the last
	// Damaged lists the memories that are exported as they have faded.
	Damaged []string `json:"damaged,omitempty"`
}

// A tombstone is the hash of a passage that was forgotten, though its file still has it.
type tombstone struct {
	Forgotten string `json:"forgotten"`
}

// Export returns the page after a cursor. Passages of the user's files are
// left out, since the files are their source.
func (s *Store) Export(ctx context.Context, after uint32) (out Export, err error) {
	db, err := s.read(ctx)
	if err != nil {
		return out, err
	}
	add := func(v any) {
		line, _ := json.Marshal(v) // of strings, numbers and times that were parsed
		out.Lines = append(out.Lines, line)
	}
	page, err := items(ctx, db, `WHERE seq > ? ORDER BY seq LIMIT ?`, after, pageSize)
	cold := archive{ctx: ctx, q: db}
	for _, it := range page {
		out.Next = it.seq
		if strings.HasPrefix(it.Source, fromFile) {
			continue
		}
		e := outgoing{Item: it}
		if cold.restore(&e.Item) != nil {
			e.Fidelity, out.Damaged = Full, append(out.Damaged, it.ID)
		} else if it.Fidelity != Full {
			e.Fidelity, e.Faded = it.Fidelity, it.Text
		}
		e.Time, e.UsedAt, e.Hash = e.Time.UTC(), e.UsedAt.UTC(), ""
		add(e)
	}
	if err != nil || len(page) > 0 {
		return out, err
	}
	return out, store.Each(ctx, db, func(row store.Row) error {
		var t tombstone
		err := row.Scan(&t.Forgotten)
		add(t)
		return err
	}, `SELECT name FROM marks WHERE kind = ?`, markForgotten)
}

// An Import is part of a file: lines of JSON, or all of some Markdown.
type Import struct {
	Name      string
	Scope     string // of what names none
	FirstLine int
	Lines     []string
	Markdown  string
}

// Imported says how an import went.
type Imported struct {
	Imported int       `json:"imported"`
	Known    int       `json:"known"` // they were there already
	Errors   []BadLine `json:"errors"`
}

// A BadLine was left out.
type BadLine struct {
	Line  int    `json:"line"`
	Error string `json:"error"`
}

// An incoming line is an exported memory, or less: a text is enough.
type incoming struct {
	outgoing
	tombstone
	ID         json.RawMessage `json:"id"` // a string or a number
	Time       json.RawMessage `json:"time"`
	Importance json.RawMessage `json:"importance"`
	line       int
}

// holdsNothing matches a blank line, a comment, a code fence, and the brackets of an array.
var holdsNothing = pattern("^(#|//|```|[][]?$)")

// Import stores memories under their own ids, so it is safe to repeat.
func (s *Store) Import(ctx context.Context, in Import) (Imported, error) {
	out, zone, now := Imported{Errors: []BadLine{}}, s.Settings().Zone, time.Now()
	var all []*incoming
	accept := func(r *incoming, err error) {
		r.Scope = cmp.Or(r.Scope, in.Scope)
		if err == nil && r.Forgotten == "" {
			err = r.complete(now)
		}
		if err != nil {
			out.Errors = append(out.Errors, BadLine{r.line, err.Error()})
		} else {
			all = append(all, r)
		}
	}
	for _, it := range passages(in.Markdown, "import:"+in.Name, dayOf(in.Name, zone, now)) {
		accept(&incoming{outgoing: outgoing{Item: it}, line: it.Line}, nil)
	}
	for i, line := range in.Lines {
		if line = strings.TrimSuffix(strings.TrimSpace(line), ","); !holdsNothing().MatchString(line) {
			r := &incoming{line: in.FirstLine + i}
			accept(r, r.parse(line, "import:"+in.Name, zone))
		}
	}
	defer s.soon()
	err := s.write(ctx, func(e *edit) error { return e.take(all, &out) })
	return out, err
}

func (r *incoming) parse(line, source string, zone *time.Location) (err error) {
	if len(line) > MaxLineBytes {
		return fmt.Errorf("it is longer than the limit of %d bytes", MaxLineBytes)
	}
	err = json.Unmarshal([]byte(line), r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], "a line"), wrong.Value)
	}
	if err != nil {
		return fmt.Errorf("it is not valid JSON: %w", err)
	}
	it := &r.Item
	it.Layer = cmp.Or(it.Layer, Episode)
	it.Source = cmp.Or(it.Source, source)
	it.Importance = Usual
	it.Hash = ""
	if strings.HasPrefix(it.Source, fromFile) {
		it.Source = source // or it would be deleted for not being in that file
	}
	if given := scalar(r.Importance); given != "" {
		if it.Importance, err = strconv.ParseFloat(strings.TrimSpace(given), 64); err != nil {
			return fmt.Errorf("the importance %.40q is not a number from 0 to 1", given)
		}
	}
	it.ID = cmp.Or(scalar(r.ID), passageID(scalar(r.Time)+it.Speaker+it.Text+it.sentence()))
	it.Time, err = ParseTime(scalar(r.Time), zone)
	return err
}

// MaxLineBytes bounds a line of an import. It fits the longest memory with every character escaped.
const MaxLineBytes = 8 * MaxTextBytes

func scalar(raw json.RawMessage) (s string) {
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

// ParseTime reads RFC 3339, a date with or without a time of day, or Unix
// seconds or milliseconds. The empty text is the zero time.
func ParseTime(s string, zone *time.Location) (time.Time, error) {
	if s = strings.TrimSpace(s); s == "" {
		return time.Time{}, nil
	}
	if n, err := strconv.ParseInt(s, 10, 45); err == nil && n > 1e11 {
		return time.UnixMilli(n), nil
	} else if err == nil && n > 1e8 {
		return time.Unix(n, 0), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05-0700", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), zone); err == nil && t.Year() > 0 && t.Year() < 9999 {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("the time %.40q is not like 2026-03-01T18:30:00Z or 2026-03-01", s)
}

func (e *edit) take(all []*incoming, out *Imported) error {
	var fadings []fading
	for _, r := range all {
		it := &r.Item
		old, err := item(e.ctx, e.Tx, nil, it.ID)
		switch {
		case r.Forgotten != "":
			err = e.mark(markForgotten, r.Forgotten, "yes")
		case err == nil && (old.Text == it.Text || old.Hash == checksum(it.Text)):
			out.Known++
		case err == nil:
			out.Errors = append(out.Errors, BadLine{r.line, fmt.Sprintf("another memory has the id %q", it.ID)})
		case errors.Is(err, ErrNotFound):
			out.Imported++
			err = errors.Join(e.resolveNames(it), e.insert(it))
			if it.Fidelity != Full {
				f := fading{Item: it, to: it.Fidelity, text: r.Faded}
				f.reduce(new(index))
				fadings = append(fadings, f)
			}
		}
		if err != nil {
			return err
		}
	}
	return e.fade(fadings)
}
