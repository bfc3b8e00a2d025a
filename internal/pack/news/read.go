package news

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"pinza/internal/browser"
	"pinza/internal/feed"
	"pinza/internal/fetch"
	"pinza/internal/pack"
)

const (
	maxParallel = 24
	maxPerHost  = 2
	maxItems    = 200 // kept of one fetch of one source
	longestGet  = 15 * time.Second
)

// A reader asks outlets, politely.
type reader struct {
	client  *http.Client
	browser browser.Profile
	timeout time.Duration // of a source
	hosts   *sync.Map     // a semaphore for each
}

func newReader(b browser.Profile, timeout time.Duration) reader {
	return reader{fetch.NewClient(b.Policy), b, timeout, new(sync.Map)}
}

// validators let a server say that nothing has changed.
type validators struct{ Address, ETag, Modified string }

// A reading is what one route gave.
type reading struct {
	items     []feed.Item
	unchanged bool
	validators
	wait time.Duration // that the server asked for
}

var errEmpty = fmt.Errorf("%w: it has no headlines", pack.ErrGarbled)

func (r reader) read(ctx context.Context, s Source, way route, known validators) (got reading, err error) {
	release, err := r.takeTurn(ctx, way.address)
	if err != nil {
		return got, err
	}
	defer release()
	if way.kind == "page" {
		ctx, cancel := context.WithTimeout(ctx, r.timeout)
		defer cancel()
		got.items, err = r.page(ctx, way.address, s.Selector)
	} else {
		share := r.timeout / time.Duration(len(s.routes())) // a route that hangs must leave time for the next
		ctx, cancel := context.WithTimeout(ctx, min(share, longestGet))
		defer cancel()
		got, err = r.feed(ctx, way.address, known, true)
	}
	if way.kind == "sitemap" || len(got.items) > maxItems {
		newestFirst(got.items)
	}
	got.items = slices.Clone(got.items[:min(len(got.items), maxItems)]) // which lets go of the rest
	if err == nil && len(got.items) == 0 && !got.unchanged {
		err = errEmpty
	}
	return got, err
}

func newestFirst(items []feed.Item) {
	slices.SortStableFunc(items, func(a, b feed.Item) int { return b.Published.Compare(a.Published) })
}

func (r reader) takeTurn(ctx context.Context, address string) (release func(), err error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	stored, _ := r.hosts.LoadOrStore(u.Host, make(chan struct{}, maxPerHost))
	turns := stored.(chan struct{})
	select {
	case turns <- struct{}{}:
		return func() { <-turns }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r reader) feed(ctx context.Context, address string, known validators, followIndex bool) (got reading, err error) {
	header := http.Header{"Accept": {"application/rss+xml, application/atom+xml, application/xml, text/xml, */*;q=0.5"}}
	for name, value := range map[string]string{"If-None-Match": known.ETag, "If-Modified-Since": known.Modified} {
		if value != "" && known.Address == address {
			header.Set(name, value)
		}
	}
	resp, err := pack.Get(ctx, r.client, address, header)
	if pack.Status(err) == http.StatusNotModified && known.Address == address {
		return reading{unchanged: true, validators: known}, nil
	}
	if err != nil {
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return reading{wait: time.Duration(min(seconds, 6*3600)) * time.Second}, err
	}
	if zipped, notZipped := gzip.NewReader(bytes.NewReader(resp.Body)); notZipped == nil {
		if resp.Body, err = pack.ReadAll(zipped); err != nil {
			return got, err
		}
	}
	parsed, err := feed.Parse(resp.Body, resp.URL, resp.Header.Get("Content-Type"))
	switch {
	case err != nil && (&fetch.Page{HTML: true, Body: string(resp.Body)}).Walled():
		return got, fetch.ErrWall
	case err != nil:
		return got, fmt.Errorf("%w: %w", pack.ErrGarbled, err)
	case !parsed.Index:
		return reading{items: parsed.Items, validators: validators{address, resp.Header.Get("ETag"), resp.Header.Get("Last-Modified")}}, nil
	case !followIndex || len(parsed.Items) == 0:
		return got, errEmpty
	}
	newestFirst(parsed.Items)
	got, err = r.feed(ctx, parsed.Items[0].URL, validators{}, false)
	return reading{items: got.items}, err // an index may stay the same while its parts change
}

// page renders a front page. With no browser, its plain HTML may still do.
func (r reader) page(ctx context.Context, address, selector string) ([]feed.Item, error) {
	page, err := r.browser.Render(ctx, address, func(p *fetch.Page) bool { return len(feed.Headlines(p, selector)) >= 3 })
	if err == nil {
		return feed.Headlines(page, selector), nil
	}
	if errors.Is(err, browser.ErrAbsent) || !r.browser.Config.On() {
		if page, err := fetch.Get(ctx, r.client, address, nil); err == nil {
			if items := feed.Headlines(page, selector); len(items) > 0 {
				return items, nil
			}
		}
	}
	return nil, cmp.Or(ctx.Err(), err)
}
