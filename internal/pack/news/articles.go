package news

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"pinza/internal/feed"
	"pinza/internal/fetch"
	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/store"
	"pinza/internal/text"
)

// An Article is a headline with its full text, or with why it has none.
type Article struct {
	Headline
	Text  string     `json:"text"`
	Fault pack.Fault `json:"error,omitempty"`
}

var wrongLimit = lang.Phrase{EN: "The limit is a number from 1 to 100.", ES: "El límite es un número de 1 a 100.", ZH: "数量应为 1 到 100。"}

func (j *job) articles(ctx context.Context) (pack.Result, error) {
	limit, err := strconv.Atoi(cmp.Or(j.Flags["limit"], "10"))
	if err != nil || limit < 1 || limit > 100 {
		return pack.Result{}, wrongLimit.Err()
	}
	states, err := j.refresh(ctx, false)
	if err != nil {
		return pack.Result{}, err
	}
	headlines, err := j.current(ctx)
	if err != nil || len(headlines) == 0 {
		return pack.Result{}, cmp.Or(err, noNews.Err(j.caveats(states, nil)))
	}
	chosen := slices.Concat(share(group(headlines), upTo(limit))...)
	articles := make([]Article, len(chosen))
	var reading errgroup.Group
	reading.SetLimit(4) // a page takes far more memory than a feed
	for i, h := range chosen {
		articles[i].Headline = h
		reading.Go(func() error { return j.fill(ctx, &articles[i]) })
	}
	if err := reading.Wait(); err != nil {
		return pack.Result{}, err
	}
	var parts []string
	for _, a := range articles {
		parts = append(parts, "**"+pack.Plain(a.Title)+"**\n"+a.link(a.Source)+" · "+j.Moment(a.time))
		for paragraph := range strings.SplitSeq(cmp.Or(a.Text, "⚠️ "+a.Fault.In(j.Language)), "\n") {
			if paragraph = pack.Plain(paragraph); paragraph != "" {
				parts = append(parts, paragraph)
			}
		}
	}
	return pack.Result{Text: strings.Join(parts, "\n\n"), Data: map[string][]Article{"articles": articles}}, nil
}

// fill visits the site only for a text that neither the feed nor an earlier visit gave.
func (j *job) fill(ctx context.Context, a *Article) error {
	if _, err := store.Get(ctx, j.DB, []any{&a.Text}, `SELECT body FROM news_headlines WHERE id = ?`, a.id); err != nil || a.Text != "" {
		return err
	}
	var err error
	if a.Text, err = j.article(ctx, a.URL); err != nil {
		a.Fault = pack.FaultOf(err)
		return ctx.Err()
	}
	return j.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE news_headlines SET body = ? WHERE id = ?`, a.Text, a.id)
	})
}

func (r reader) article(ctx context.Context, address string) (string, error) {
	release, err := r.takeTurn(ctx, address)
	if err != nil {
		return "", err
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	page, err := fetch.Get(ctx, r.client, address, nil)
	switch {
	case err != nil:
	case page.Walled():
		err = fetch.ErrWall
	case page.NeedsScript():
		page, err = r.browser.Render(ctx, address, func(p *fetch.Page) bool { return !p.NeedsScript() })
	}
	if err != nil {
		return "", err
	}
	_, body, err := page.Readable(false)
	if body = strings.TrimSpace(body); err != nil || body == "" {
		return "", errors.Join(pack.ErrGarbled, err)
	}
	return text.Head(body, feed.MaxContent), nil
}
