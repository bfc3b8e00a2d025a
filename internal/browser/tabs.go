package browser

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// ErrNoTab means that a conversation has no page to act on.
var ErrNoTab = errors.New("no page is open, or the browser has closed since: navigate first")

// A Desk is the tabs that one conversation holds in a profile.
type Desk struct {
	in     *instance
	holder string
}

// At calls do with a conversation's tabs. They stay open between calls, until
// the browser is idle or needs their room.
func (p Profile) At(ctx context.Context, holder string, do func(Desk) error) error {
	return p.use(ctx, func(in *instance) error {
		d := Desk{in, holder}
		in.setBusy(holder, true)
		defer in.setBusy(holder, false)
		return do(d)
	})
}

// Tabs returns the desk's tabs, oldest first.
func (d Desk) Tabs() []*Tab { return d.in.tabsOf(&d.holder) }

// Current returns the tab that was opened or focused last.
func (d Desk) Current() (*Tab, error) {
	tabs := d.Tabs()
	if len(tabs) == 0 {
		return nil, ErrNoTab
	}
	d.in.mu.Lock()
	defer d.in.mu.Unlock()
	return slices.MaxFunc(tabs, func(a, b *Tab) int { return a.focused.Compare(b.focused) }), nil
}

// Focus makes a tab the current one.
func (d Desk) Focus(t *Tab) {
	d.in.mu.Lock()
	defer d.in.mu.Unlock()
	t.focused = time.Now()
}

// Open adds an empty tab, which becomes the current one.
func (d Desk) Open(ctx context.Context) (*Tab, error) { return d.in.open(ctx, d.holder) }

// Adopt takes in the windows that a tab has opened.
func (d Desk) Adopt(ctx context.Context, opener *Tab) error {
	var infos []*target.Info
	err := opener.do(ctx, func(ctx context.Context) (err error) {
		infos, err = chromedp.Targets(ctx)
		return err
	})
	for _, info := range infos {
		held := slices.ContainsFunc(d.Tabs(), func(t *Tab) bool { return t.target() == info.TargetID })
		if info.Type != "page" || info.OpenerID != opener.target() || held {
			continue
		}
		t, err := d.in.open(ctx, d.holder, chromedp.WithTargetID(info.TargetID))
		if err != nil {
			return err
		}
		if err := t.do(ctx, t.settle); err != nil {
			return err
		}
	}
	return err
}

// tabsOf returns the living tabs of a holder, or all if it is nil.
func (in *instance) tabsOf(holder *string) []*Tab {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.tabs), func(t *Tab) bool { return t.ctx.Err() != nil || holder != nil && t.holder != *holder })
}

func (in *instance) setBusy(holder string, busy bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, t := range in.tabs {
		if t.holder == holder {
			t.busy = busy
		}
	}
}

// open makes a tab once there is room. One with no holder is its caller's to close.
func (in *instance) open(ctx context.Context, holder string, options ...chromedp.ContextOption) (*Tab, error) {
	t := &Tab{in: in, holder: holder, busy: true, loading: map[string]time.Time{}}
	options = append(options, chromedp.WithListener(t.observe))
	if err := poll(ctx, func() (bool, error) { return in.admit(t, options), in.life.Err() }); err != nil {
		return nil, err
	}
	// The first action binds the tab to its context, so that cannot be the step's.
	limit, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(limit, t.Close)()
	if err := chromedp.Do(t.ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// admit makes room by closing the tab that has been left alone for longest.
func (in *instance) admit(t *Tab, options []chromedp.ContextOption) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.tabs = slices.DeleteFunc(in.tabs, func(t *Tab) bool { return t.ctx.Err() != nil })
	if len(in.tabs) >= in.Config.maxTabs() {
		spare := slices.DeleteFunc(slices.Clone(in.tabs), func(other *Tab) bool { return other.busy && (t.holder == "" || other.holder != t.holder) })
		if len(spare) > 0 {
			go slices.MinFunc(spare, func(a, b *Tab) int { return a.focused.Compare(b.focused) }).Close()
		}
		return false
	}
	var closeTab func()
	t.ctx, closeTab = chromedp.NewContext(in.root, options...)
	in.opened++
	t.ID = in.opened
	t.Close = sync.OnceFunc(closeTab)
	t.focused = time.Now()
	in.tabs = append(in.tabs, t)
	return true
}
