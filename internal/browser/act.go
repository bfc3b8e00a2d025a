package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"pinza/internal/text"
)

// maxShotHeight keeps a picture of a whole page within what chats accept.
const maxShotHeight = 8000

// act takes a step, and waits for its effects.
func (t *Tab) act(ctx context.Context, step func(context.Context) error) error {
	return t.do(ctx, func(ctx context.Context) error {
		if err := step(ctx); err != nil {
			return err
		}
		return t.settle(ctx)
	})
}

func (t *Tab) actOn(ctx context.Context, ref string, step func(context.Context, cdp.BackendNodeID) error) error {
	node, err := t.element(ref)
	if err != nil {
		return err
	}
	return t.act(ctx, func(ctx context.Context) error {
		if _, err := chromedp.Call(ctx, dom.ScrollIntoViewIfNeeded, dom.ScrollIntoViewIfNeededParams{BackendNodeID: node}); err != nil {
			return fmt.Errorf("%s is no longer shown: take a new snapshot", ref)
		}
		return step(ctx, node)
	})
}

// A banner or a dialog would take the click, and nothing would say so. Only
// what floats counts, since a styled control often lies under its own parts.
const checkUncovered = `function () {
	const words = this.ownerDocument.createRange()
	words.selectNodeContents(this)
	const box = (this.getClientRects ? this : words).getClientRects()[0]
	let over = box && this.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)
	const around = new Set()
	for (let n = this; n; n = n.assignedSlot ?? n.parentNode ?? n.host) around.add(n)
	for (; over && !around.has(over); over = over.parentElement) {
		if (getComputedStyle(over).position === "fixed") return "a banner or a dialog covers it: close that first"
	}
	return ""
}`

// Click clicks an element as a mouse would.
func (t *Tab) Click(ctx context.Context, ref string) error {
	return t.actOn(ctx, ref, func(ctx context.Context, node cdp.BackendNodeID) error {
		shape, err := chromedp.Call(ctx, dom.GetContentQuads, dom.GetContentQuadsParams{BackendNodeID: node})
		if err != nil || len(shape.Quads) == 0 {
			return callOn(ctx, node, `function () { (this.click ? this : this.parentElement).click(); return "" }`, "")
		}
		if err := callOn(ctx, node, checkUncovered, ""); err != nil {
			return err
		}
		q := shape.Quads[0]
		return chromedp.Do(ctx, chromedp.MouseClickXY((q[0]+q[4])/2, (q[1]+q[5])/2))
	})
}

// Dates and the like take no keys, so they get their value at once.
const prepareField = `function (value) {
	if (!this.focus) return "this is not a text field"
	if (this.disabled || this.readOnly) return "this field cannot be changed"
	this.focus()
	if (["date", "time", "datetime-local", "month", "week", "range", "color"].includes(this.type)) {
		Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(this, value)
		for (const kind of ["input", "change"]) this.dispatchEvent(new Event(kind, {bubbles: true}))
		return this.value === value ? "" : "this " + this.type + " field does not take that; write dates as 2027-01-31 and times as 18:30"
	}
	if (this.isContentEditable) this.ownerDocument.getSelection().selectAllChildren(this)
	else if (this.select && !["checkbox", "radio", "submit", "button"].includes(this.type)) this.select()
	else return "this is not a text field"
	return ""
}`

// Type replaces what a field holds.
func (t *Tab) Type(ctx context.Context, ref, value string) error {
	return t.actOn(ctx, ref, func(ctx context.Context, node cdp.BackendNodeID) error {
		if err := callOn(ctx, node, prepareField, value); err != nil {
			return err
		}
		if _, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: value}); err != nil {
			return err
		}
		// Many forms check a field only when a key rises. The field may be gone by now.
		_ = callOn(ctx, node, `function () { this.dispatchEvent(new KeyboardEvent("keyup", {bubbles: true})); return "" }`, "")
		return nil
	})
}

const chooseOption = `function (wanted) {
	if (!this.options) return "this is not a list to select from; click it, and then an option"
	const same = (s) => s.trim().localeCompare(wanted.trim(), "en", {sensitivity: "base"}) === 0
	const option = [...this.options].find((o) => same(o.label)) ?? [...this.options].find((o) => same(o.value))
	if (!option) return "the list has no such option"
	option.selected = true
	for (const kind of ["input", "change"]) this.dispatchEvent(new Event(kind, {bubbles: true}))
	return ""
}`

// Select chooses an option of a list, by its label or its value.
func (t *Tab) Select(ctx context.Context, ref, option string) error {
	return t.actOn(ctx, ref, func(ctx context.Context, node cdp.BackendNodeID) error {
		return callOn(ctx, node, chooseOption, option)
	})
}

// callOn runs a function that returns a complaint, or "", on an element.
func callOn(ctx context.Context, node cdp.BackendNodeID, function, argument string) error {
	resolved, err := chromedp.Call(ctx, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node})
	if err != nil {
		return err
	}
	on := func(p *runtime.CallFunctionOnParams) { p.ObjectID = resolved.Object.ObjectID }
	complaint, err := chromedp.Run(ctx, chromedp.CallFunctionOn[string](function, on, argument))
	if complaint != "" {
		return errors.New(text.Line(complaint, 120))
	}
	return err
}

// Press presses a key, such as Enter.
func (t *Tab) Press(ctx context.Context, key string) error {
	named := map[string]string{"enter": kb.Enter, "tab": kb.Tab, "escape": kb.Escape, "backspace": kb.Backspace, "space": " ", "end": kb.End, "home": kb.Home,
		"arrowdown": kb.ArrowDown, "arrowup": kb.ArrowUp, "arrowleft": kb.ArrowLeft, "arrowright": kb.ArrowRight, "pagedown": kb.PageDown, "pageup": kb.PageUp}
	if key = cmp.Or(named[strings.ToLower(key)], key); text.Len(key) != 1 {
		return fmt.Errorf("%q is not a key such as Enter, Tab, Escape, ArrowDown or PageDown", key)
	}
	return t.act(ctx, func(ctx context.Context) error { return chromedp.Do(ctx, chromedp.KeyEvent(key)) })
}

// Wait returns when the page shows a text or, given none, after the time.
func (t *Tab) Wait(ctx context.Context, shown string, limit time.Duration) error {
	quoted, _ := json.Marshal(strings.ToLower(shown))
	start := time.Now()
	return poll(ctx, func() (found bool, err error) {
		late := time.Since(start) > min(limit, t.in.Config.timeout())
		if shown == "" {
			return late, nil
		}
		err = t.do(ctx, func(ctx context.Context) error {
			// It fails while one page gives way to the next, which is worth waiting out.
			found, _ = chromedp.Run(ctx, chromedp.Evaluate[bool](`!!document.body?.innerText.toLowerCase().includes(`+string(quoted)+`)`))
			return ctx.Err()
		})
		if err == nil && !found && late {
			err = fmt.Errorf("%q did not appear", shown)
		}
		return found, err
	})
}

// Screenshot returns a PNG of what is in view, or of the whole page.
func (t *Tab) Screenshot(ctx context.Context, whole bool) (png []byte, err error) {
	err = t.do(ctx, func(ctx context.Context) error {
		var params page.CaptureScreenshotParams
		if whole {
			metrics, err := chromedp.Call(ctx, page.GetLayoutMetrics, cdp.Empty{})
			if err != nil {
				return err
			}
			size := metrics.CSSContentSize
			params.Clip = &page.Viewport{Width: min(size.Width, 1920), Height: min(size.Height, maxShotHeight), Scale: 1}
			params.CaptureBeyondViewport = new(true)
		}
		shot, err := chromedp.Call(ctx, page.CaptureScreenshot, params)
		png = shot.Data
		return err
	})
	return png, err
}
