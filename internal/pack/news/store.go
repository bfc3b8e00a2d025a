package news

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"pinza/internal/export"
	"pinza/internal/feed"
	"pinza/internal/pack"
	"pinza/internal/store"
	"pinza/internal/text"
)

// A state is how a source last answered.
type state struct {
	Source    string     `json:"source"`
	Route     string     `json:"route,omitempty"`
	Items     int        `json:"items"`
	New       int        `json:"new"`
	Fault     pack.Fault `json:"error,omitempty"`
	Tried     time.Time  `json:"tried,omitzero"`
	Reached   time.Time  `json:"reached,omitzero"`
	NotBefore time.Time  `json:"notBefore,omitzero"`
	Known     validators `json:"-"`

	edition, routes string
}

func (st state) works() bool { return st.Fault == "" }

// stateOf forgets what it knew of a source whose addresses have been mended.
func (j *job) stateOf(ctx context.Context, s Source) (state, error) {
	st := state{Source: s.Name, edition: j.edition.name, routes: fmt.Sprint(s.routes(), s.Selector)}
	_, err := store.Get(ctx, j.DB, []any{store.JSON{V: &st}, store.JSON{V: &st.Known}},
		`SELECT state, validators FROM news_sources WHERE edition = ? AND source = ? AND routes = ?`, st.edition, st.Source, st.routes)
	return st, err
}

func (st *state) save(tx *store.Tx) error {
	return tx.Exec(`INSERT OR REPLACE INTO news_sources VALUES (?, ?, ?, ?, ?)`, st.edition, st.Source, st.routes, store.JSON{V: st}, store.JSON{V: st.Known})
}

// keep stores a reading together with the source's new state.
func (j *job) keep(st *state, got reading) error {
	before, now := st.Reached.UnixMilli(), j.Now.UnixMilli()
	st.Reached, st.New = j.Now, 0
	if !got.unchanged {
		st.Items = len(got.items)
	}
	return j.DB.Write(func(tx *store.Tx) error {
		if got.unchanged {
			err := tx.Exec(`UPDATE news_headlines SET seen_at = ? WHERE edition = ? AND source = ? AND seen_at = ?`, now, st.edition, st.Source, before)
			return cmp.Or(err, st.save(tx))
		}
		titles := map[string]string{}
		for _, item := range got.items {
			key := feed.Key(item.URL)
			if other, taken := titles[key]; key == "" || taken && other != item.Title { // some feeds give all items one link
				key += "#" + item.Title
			}
			titles[key] = item.Title
			var published *int64
			if !item.Published.IsZero() {
				published = new(item.Published.UnixMilli())
			}
			if err := tx.Exec(`INSERT INTO news_headlines (edition, source, key, title, url, summary, body, published_at, fetched_at, seen_at)
				VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9) ON CONFLICT DO UPDATE SET title = ?4, seen_at = ?9,
				summary = iif(?6 = '', summary, ?6), body = iif(?7 = '', body, ?7), published_at = coalesce(?8, published_at)`,
				st.edition, st.Source, key, item.Title, item.URL, item.Summary, item.Content, published, now); err != nil {
				return err
			}
		}
		_, err := store.Get(context.Background(), tx, []any{&st.New}, `SELECT count(*) FROM news_headlines WHERE edition = ? AND source = ? AND fetched_at = ?`, st.edition, st.Source, now)
		return cmp.Or(err, st.save(tx))
	})
}

func (j *job) expiry() time.Time { return j.Now.AddDate(0, 0, -cmp.Or(j.Config.RetentionDays, 30)) }

// prune counts from the last fetch that had a headline, so that an old one
// still in its feed does not come back as new.
func (j *job) prune() error {
	return j.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`DELETE FROM news_headlines WHERE seen_at < ?`, j.expiry().UnixMilli())
	})
}

// A Headline is a stored item.
type Headline struct {
	Source    string     `json:"source"`
	Title     string     `json:"title"`
	URL       string     `json:"url"`
	Published *time.Time `json:"published"`
	Summary   string     `json:"summary,omitempty"`

	id          int64
	story       int // among those shown to the model
	perspective string
	time        time.Time // when it was published, or else first fetched
}

func (h Headline) link(label string) string {
	if h.URL == "" {
		return pack.Plain(label)
	}
	return pack.Link(label, feed.Untracked(h.URL))
}

// stored returns a source's newest headlines. A limit of -1 is none.
func (j *job) stored(ctx context.Context, s Source, since time.Time, limit int) ([]Headline, error) {
	headlines, err := store.All(ctx, j.DB, func(row store.Row, h *Headline) error {
		var published time.Time
		err := row.Scan(&h.id, &h.Title, &h.URL, &h.Summary, store.Millis{T: &published}, store.Millis{T: &h.time})
		h.Source, h.perspective = s.Name, s.Perspective
		if !published.IsZero() {
			h.Published = new(published.UTC())
		}
		return err
	}, `SELECT id, title, url, summary, published_at, min(coalesce(published_at, fetched_at), fetched_at) AS time FROM news_headlines
		WHERE edition = ? AND source = ? AND time >= ? ORDER BY time DESC, id LIMIT ?`, j.edition.name, s.Name, since.UnixMilli(), limit)
	seen := map[string]bool{}
	return slices.DeleteFunc(headlines, func(h Headline) bool { // one story under two addresses
		key := text.Fold(h.Title) + h.time.Format(time.DateOnly)
		again := seen[key]
		seen[key] = true
		return again
	}), err
}

// Exported returns the headlines and articles, as they go to Postgres.
func Exported() []export.Table {
	return []export.Table{{Name: "news_headlines", Columns: []export.Column{
		{Name: "id", Type: export.Integer, Key: true},
		{Name: "edition", Type: export.Text},
		{Name: "source", Type: export.Text},
		{Name: "title", Type: export.Text},
		{Name: "url", Type: export.Text},
		{Name: "summary", Type: export.Text},
		{Name: "body", Type: export.Text},
		{Name: "published_at", Type: export.Time},
		{Name: "fetched_at", Type: export.Time},
	}}}
}
