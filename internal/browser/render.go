package browser

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"pinza/internal/fetch"
)

// lateScripts is how long a settled page may take to show what is wanted of it.
const lateScripts = 6 * time.Second

// visit lends a tab of its own.
func (p Profile) visit(ctx context.Context, do func(*Tab) error) error {
	return p.use(ctx, func(in *instance) error {
		var options []chromedp.ContextOption
		if p.Forget {
			options = append(options, in.ownContext())
		}
		t, err := in.open(ctx, "", options...)
		if err != nil {
			return err
		}
		defer t.Close()
		return do(t)
	})
}

// Render returns a page once its scripts have made it ready, or have had their time.
func (p Profile) Render(ctx context.Context, address string, ready func(*fetch.Page) bool) (page *fetch.Page, err error) {
	err = p.visit(ctx, func(t *Tab) error {
		if err := t.Navigate(ctx, address); err != nil {
			return err
		}
		for start := time.Now(); ; time.Sleep(quietFor) {
			page, err = t.Page(ctx)
			switch late := time.Since(start) > lateScripts; {
			case err != nil && (late || ctx.Err() != nil || t.ctx.Err() != nil):
				return err
			case err != nil: // a script is leading it elsewhere
			case t.status() < 400 && ready(page) && !page.Walled():
				return nil
			case late, t.status() >= 400:
				return t.refusal(page)
			}
		}
	})
	return page, err
}

// refusal returns how the site turned the visit down, if it did.
func (t *Tab) refusal(page *fetch.Page) error {
	if page.Walled() {
		return fetch.ErrWall
	}
	if status := t.status(); status >= 400 {
		return &fetch.StatusError{Status: status}
	}
	return nil
}

// Capture opens a page, and returns the answer to the first of its requests
// whose address holds part: the data of an application, with no scraping.
func (p Profile) Capture(ctx context.Context, address, part string) (body []byte, err error) {
	err = p.visit(ctx, func(t *Tab) error {
		var wanted network.RequestID
		loaded := make(chan network.RequestID, 1)
		err := chromedp.Listen(t.ctx, func(event any) {
			switch e := event.(type) {
			case *network.EventResponseReceived:
				if wanted == "" && strings.Contains(e.Response.URL, part) {
					wanted = e.RequestID
				}
			case *network.EventLoadingFinished:
				if e.RequestID == wanted && len(loaded) == 0 {
					loaded <- wanted
				}
			}
		})
		if err = cmp.Or(err, t.Navigate(ctx, address)); err != nil {
			return err
		}
		select {
		case request := <-loaded:
			return t.do(ctx, func(ctx context.Context) error {
				result, err := chromedp.Call(ctx, network.GetResponseBody, network.GetResponseBodyParams{RequestID: request})
				body = result.Body
				return err
			})
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lateScripts):
		}
		page, err := t.Page(ctx)
		if err != nil {
			return err
		}
		return cmp.Or(t.refusal(page), errors.New("the page did not ask for its data"))
	})
	return body, err
}
