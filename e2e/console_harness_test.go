package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// A tab is the console in a real browser.
type tab struct {
	*home
	ctx context.Context

	mu       sync.Mutex
	faults   []string
	requests []string
}

// openConsole follows the link of `pinza dashboard`. Whatever the browser complains of fails the test.
func (h *home) openConsole() *tab {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(chromium(h.T)), chromedp.NoSandbox,
		chromedp.WSURLReadTimeout(patience), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	b := &tab{home: h, ctx: ctx}
	h.Cleanup(func() {
		cancel()
		free()
		equal(h, strings.Join(b.takeFaults(), "\n"), "")
	})
	b.do(chromedp.EmulateViewport(1280, 800))
	must(h.T, chromedp.Listen(ctx, b.hear))
	b.do(chromedp.Navigate(h.ok("dashboard")))
	b.sees("Chat")
	return b
}

func (b *tab) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown, *runtime.EventConsoleAPICalled:
		told, _ := json.Marshal(e)
		b.faults = append(b.faults, string(told))
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	}
}

func (b *tab) takeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.faults = b.faults, nil
	return faults
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b.T, chromedp.Do(b.ctx, steps...))
}

// eval runs a function's body, with the topmost dialog or else the page as `scope`, and returns its result as text.
func (b *tab) eval(body string, args ...any) string {
	values, _ := json.Marshal(append([]any{}, args...))
	out, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`(async (...args) => { const scope = [...document.querySelectorAll("dialog")].at(-1) ?? document.body;`+
		body+`})(...`+string(values)+`).then((result) => String(result ?? ""))`, chromedp.EvalAwaitPromise)) // a page that is loading gives ""
	return out
}

func (b *tab) until(what, body string, args ...any) {
	b.Helper()
	met := false
	defer func() {
		if !met {
			b.Logf("the page says:\n%.1500s", b.eval(`return scope.innerText`))
		}
	}()
	b.eventually(what, func() bool { return b.eval(body, args...) == "true" })
	met = true
}

func (b *tab) sees(texts ...string) {
	b.Helper()
	for _, text := range texts {
		b.until("the page shows "+text, `return scope.innerText.includes(args[0])`, text)
	}
}

// press clicks the first control whose name starts with the text.
func (b *tab) press(name string) {
	b.Helper()
	b.until("it can press "+name, `const control = [...scope.querySelectorAll("button, a, input[type=checkbox], [role=button]")].find((each) =>
		each.checkVisibility() && each.ariaBusy !== "true" && (each.ariaLabel ?? each.labels?.[0]?.textContent ?? each.textContent).startsWith(args[0]));
		return control?.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true})) !== undefined`, name)
}

// enter fills in the field with that label, and leaves the keyboard there.
func (b *tab) enter(label, value string) {
	b.Helper()
	b.until("it can fill in "+label, `const control = [...scope.querySelectorAll("input, textarea, select")].find((each) => (each.ariaLabel ?? each.labels?.[0]?.firstChild.textContent) === args[0]);
		if (!control) return false;
		control.focus(); control.value = args[1];
		return ["input", "change"].every((kind) => control.dispatchEvent(new Event(kind)))`, label, value)
}

func (b *tab) submit(label, value string) {
	b.Helper()
	b.enter(label, value)
	b.do(chromedp.KeyEvent("\r"))
}

// inspect checks what is shown now: on a desktop in light, and on a phone in
// dark. With PINZA_SCREENSHOTS set to a folder, it saves pictures there.
func (b *tab) inspect(name string) {
	b.Helper()
	if b.eval(`return typeof axe`) != "object" {
		source, err := os.ReadFile(need(b.T, "PINZA_TEST_AXE", "axe-core"))
		must(b.T, err)
		_, err = chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(source)+";true"))
		must(b.T, err)
	}
	for _, view := range []struct {
		theme         string
		width, height int64
	}{{"dark", 390, 844}, {"light", 1280, 800}} {
		b.do(chromedp.EmulateViewport(view.width, view.height))
		found := b.eval(`document.documentElement.dataset.theme = args[0];
			const faults = (await axe.run({preload: false})).violations.filter((v) => ["serious", "critical"].includes(v.impact)).map((v) => v.id + " " + v.nodes[0].html);
			for (const each of document.querySelectorAll("html, main, dialog, .log")) if (each.scrollWidth > each.clientWidth) faults.push(each.localName + " is too wide");
			if (window.planted || document.querySelector("[data-planted], a[href^=javascript]")) faults.push("planted markup is live");
			return "checked " + faults.join("\n")`, view.theme)
		if found != "checked " {
			b.Errorf("%s, %s: %s", name, view.theme, found)
		}
		if dir := os.Getenv("PINZA_SCREENSHOTS"); dir != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			must(b.T, err)
			must(b.T, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%s.png", name, view.theme)), picture, 0o644))
		}
	}
}
