// Package web lets an agent read pages and search for them.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"pinza/internal/config"
	"pinza/internal/fetch"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// Config is the `tools.web` block.
type Config struct {
	Fetch  FetchConfig  `key:"fetch"`
	Search SearchConfig `key:"search"`
}

// FetchConfig is the `tools.web.fetch` block.
type FetchConfig struct {
	Enabled  *bool          `key:"enabled"`                // nil: true
	MaxChars int            `key:"maxChars" min:"100"`     // 0: 50,000
	Timeout  config.Seconds `key:"timeoutSeconds" min:"1"` // 0: 30
	Policy   fetch.Policy   `key:"ssrfPolicy"`

	// Render, unless nil, loads a page in a browser until it is ready.
	Render func(ctx context.Context, address string, ready func(*fetch.Page) bool) (*fetch.Page, error)
}

// Tools returns web_fetch and web_search, unless they are switched off.
func (c Config) Tools(getenv func(string) string) (tools []*tool.Tool) {
	if c.Fetch.Enabled == nil || *c.Fetch.Enabled {
		tools = append(tools, c.Fetch.tool())
	}
	if c.Search.Enabled == nil || *c.Search.Enabled {
		tools = append(tools, c.Search.tool(getenv))
	}
	return tools
}

type fetchArgs struct {
	URL, ExtractMode string
	MaxChars         int
}

func (c FetchConfig) tool() *tool.Tool {
	client := sync.OnceValue(func() *http.Client { return fetch.NewClient(c.Policy) })
	return &tool.Tool{
		Name: "web_fetch", Group: "web", Public: true, ReadOnly: tool.Always,
		Description: "Read a web page as Markdown.",
		Schema:      `{"type":"object","properties":{"url":{"type":"string"},"maxChars":{"type":"integer"}},"required":["url"]}`,
		Run: tool.Typed(func(ctx context.Context, _ *tool.Scope, a fetchArgs) tool.Result {
			return c.fetch(ctx, client(), a)
		}),
	}
}

// load turns to the browser only for a page that is empty without its scripts.
func (c FetchConfig) load(ctx context.Context, client *http.Client, address string) (*fetch.Page, error) {
	page, err := fetch.Get(ctx, client, address, nil)
	switch {
	case err != nil:
		return nil, err
	case page.Walled():
		return nil, fetch.ErrWall
	case c.Render == nil || !page.NeedsScript():
		return page, nil
	}
	rendered, err := c.Render(ctx, page.URL.String(), func(p *fetch.Page) bool { return !p.NeedsScript() })
	if err == nil || errors.Is(err, fetch.ErrWall) {
		return rendered, err
	}
	return page, nil // the little that it says may be all there is
}

func (c FetchConfig) fetch(ctx context.Context, client *http.Client, a fetchArgs) tool.Result {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, 30).Duration())
	defer cancel()
	address := fetch.WithScheme(a.URL)
	page, err := c.load(ctx, client, address)
	if err != nil {
		return tool.Errorf("cannot fetch %s: %v.", address, err)
	}
	title, content, err := page.Readable(a.ExtractMode != "text")
	if err != nil {
		return tool.Errorf("cannot read %s: %v.", address, err)
	}
	if strings.TrimSpace(content) == "" {
		return tool.Errorf("%s has no readable text; it may need JavaScript.", address)
	}
	limit, note := cmp.Or(c.MaxChars, 50_000), ""
	if a.MaxChars > 0 {
		limit = min(limit, a.MaxChars)
	}
	if size := text.Len(content); size > limit || page.Cut {
		content = text.Head(content, limit)
		note = fmt.Sprintf("\n[Truncated: this is the first %d characters of %d or more.]", text.Len(content), size)
	}
	if title != "" {
		content = "# " + title + "\n\n" + content
	}
	return tool.Result{Text: tool.Outside("From "+page.URL.String()+"\n\n"+content) + note}
}
