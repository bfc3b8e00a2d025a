package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"pinza/internal/fetch"
	"pinza/internal/text"
)

// A page has settled when its network has been quiet for a moment. Some never
// are, so a request counts only for so long.
const (
	quietFor      = 300 * time.Millisecond
	longestLoad   = 3 * time.Second
	longestSettle = 10 * time.Second
)

var errLost = errors.New("the page crashed or the browser closed: navigate again")

// A Tab is one page. It takes one step at a time.
type Tab struct {
	ID    int
	Close func()

	in      *instance
	ctx     context.Context
	holder  string
	busy    bool // these two are under the instance's lock
	focused time.Time

	mu       sync.Mutex // what the page's events say
	loading  map[string]time.Time
	stirred  time.Time
	document document
	dialog   string
	refs     references
}

// A document is the latest that the tab's main frame asked for.
type document struct {
	request network.RequestID
	url     string
	status  int
	pending bool // not yet parsed
	failed  bool // the proxy could not get it
}

func (t *Tab) target() target.ID {
	if own := chromedp.FromContext(t.ctx).Target; own != nil {
		return own.TargetID
	}
	return ""
}

func (t *Tab) observe(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		t.loading[string(e.RequestID)], t.stirred = time.Now(), time.Now()
		if e.Type == network.ResourceTypeDocument && string(e.FrameID) == string(t.target()) {
			t.document = document{request: e.RequestID, url: e.Request.URL, pending: true}
		}
	case *network.EventResponseReceived:
		if e.RequestID == t.document.request {
			t.document.status = int(e.Response.Status)
			t.document.failed = e.Response.Headers[failedHeader] != nil
		}
	case *network.EventLoadingFinished:
		t.ended(e.RequestID)
	case *network.EventLoadingFailed:
		t.ended(e.RequestID)
		t.document.pending = t.document.pending && e.RequestID != t.document.request
	case *page.EventDomContentEventFired:
		t.document.pending, t.stirred = false, time.Now()
	case *page.EventFrameNavigated:
		if e.Frame.ParentID == "" {
			t.refs.forget()
		}
	case *page.EventJavascriptDialogOpening: // unanswered, it would freeze the page
		t.dialog = text.Line(e.Message, 300)
		go func() {
			_, _ = chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true, PromptText: e.DefaultPrompt})
		}()
	case *inspector.EventTargetCrashed:
		go t.Close()
	}
}

func (t *Tab) ended(request network.RequestID) {
	delete(t.loading, string(request))
	t.stirred = time.Now()
}

// do runs one step, which ends with its caller, its tab or its time.
func (t *Tab) do(caller context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(t.ctx, t.in.Config.timeout())
	defer cancel()
	defer context.AfterFunc(caller, cancel)()
	switch err := step(ctx); {
	case err == nil:
		return nil
	case caller.Err() != nil:
		return context.Cause(caller)
	case t.ctx.Err() != nil:
		return errLost
	case ctx.Err() != nil:
		go t.Close() // a page that hangs would fail every later step
		if t.in.ping(caller) != nil {
			t.in.quit()
		}
		return fmt.Errorf("the page did not answer in %v, and was closed", t.in.Config.timeout())
	default:
		return err
	}
}

// settle waits for what a step has set off.
func (t *Tab) settle(ctx context.Context) error {
	start := time.Now()
	return poll(ctx, func() (bool, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		for request, since := range t.loading {
			if time.Since(since) > longestLoad {
				delete(t.loading, request)
			}
		}
		quiet := len(t.loading) == 0 && min(time.Since(t.stirred), time.Since(start)) > quietFor
		return !t.document.pending && (quiet || time.Since(start) > longestSettle), nil
	})
}

// Navigate loads an address.
func (t *Tab) Navigate(ctx context.Context, address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("this is not an http or https address")
	}
	return t.do(ctx, func(ctx context.Context) error {
		result, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: address})
		switch {
		case err != nil:
			return err
		case result.IsDownload:
			return errors.New("it is a file to download, not a page")
		case result.ErrorText != "" && t.status() == 0:
			return cmp.Or(t.failure(), errors.New(result.ErrorText))
		}
		if err = t.settle(ctx); err == nil && t.current().failed {
			return t.failure()
		}
		return err
	})
}

// Back goes to the page before.
func (t *Tab) Back(ctx context.Context) error {
	return t.act(ctx, func(ctx context.Context) error {
		history, err := chromedp.Call(ctx, page.GetNavigationHistory, cdp.Empty{})
		if err != nil || history.CurrentIndex < 1 {
			return cmp.Or(err, errors.New("there is no page before this one"))
		}
		_, err = chromedp.Call(ctx, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[history.CurrentIndex-1].ID})
		return err
	})
}

func (t *Tab) current() document {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.document
}

func (t *Tab) status() int { return t.current().status }

func (t *Tab) failure() error {
	u, err := url.Parse(t.current().url)
	if err != nil {
		return err
	}
	return t.in.proxy.failure(u.Hostname())
}

// Page returns the document as its scripts have left it.
func (t *Tab) Page(ctx context.Context) (p *fetch.Page, err error) {
	err = t.do(ctx, func(ctx context.Context) error {
		parts, err := chromedp.Run(ctx, chromedp.Evaluate[[2]string](
			fmt.Sprintf(`[location.href, (document.documentElement?.outerHTML ?? "").slice(0, %d).toWellFormed()]`, fetch.MaxPageBytes)))
		if err == nil {
			p = &fetch.Page{HTML: true, Body: parts[1], Cut: len(parts[1]) >= fetch.MaxPageBytes}
			p.URL, err = url.Parse(parts[0])
		}
		return err
	})
	return p, err
}

// Label returns the tab's title and address.
func (t *Tab) Label(ctx context.Context) (title, address string, err error) {
	err = t.do(ctx, func(ctx context.Context) error {
		result, err := chromedp.CallBrowser(ctx, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: t.target()})
		if err == nil {
			title = text.Line(result.TargetInfo.Title, 200)
			address = text.Head(result.TargetInfo.URL, 500)
		}
		return err
	})
	return title, address, err
}
