package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"pinza/internal/config"
	"pinza/internal/fetch"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// SearchConfig is the `tools.web.search` block.
type SearchConfig struct {
	Enabled *bool `key:"enabled"` // nil: true
	// Provider, if empty, is Brave where it has a key, else SearXNG where it
	// has an address, else DuckDuckGo, which needs neither.
	Provider   string         `key:"provider"`
	MaxResults int            `key:"maxResults" min:"1" max:"20"` // 0: 5
	Timeout    config.Seconds `key:"timeoutSeconds" min:"1"`      // 0: 30

	Brave      Service `key:"brave"`
	SearXNG    Service `key:"searxng"`
	DuckDuckGo Service `key:"duckduckgo"`
}

// A Service is where a search engine answers.
type Service struct {
	BaseURL config.URL    `key:"baseUrl"`
	APIKey  config.Secret `key:"apiKey"`
}

type query struct {
	Query, Country string
	Count          int
	Freshness      string // day, week, month or year
}

// A Hit is one result of a search.
type Hit struct{ Title, URL, Snippet string }

type engine func(context.Context, query) ([]Hit, error)

func (c SearchConfig) tool(getenv func(string) string) *tool.Tool {
	return &tool.Tool{
		Name: "web_search", Group: "web", Public: true, ReadOnly: tool.Always,
		Description: "Search the internet. Only when no skill fits.",
		Schema: `{"type":"object","properties":{
			"query":{"type":"string"},
			"count":{"type":"integer"},
			"freshness":{"type":"string","enum":["day","week","month","year"]}
		},"required":["query"]}`,
		Aliases: map[string]string{"q": "query"},
		Run: tool.Typed(func(ctx context.Context, _ *tool.Scope, q query) tool.Result {
			return c.search(ctx, getenv, q)
		}),
	}
}

func (c SearchConfig) engine(getenv func(string) string) (string, engine) {
	if !c.Brave.APIKey.IsSet() {
		c.Brave.APIKey = config.PlainSecret(getenv("BRAVE_API_KEY"))
	}
	c.SearXNG.BaseURL = cmp.Or(c.SearXNG.BaseURL, config.URL(strings.TrimRight(getenv("SEARXNG_BASE_URL"), "/")))
	switch auto := c.Provider == ""; {
	case c.Provider == "brave", auto && c.Brave.APIKey.IsSet():
		return "Brave", c.Brave.brave
	case c.Provider == "searxng", auto && c.SearXNG.BaseURL != "":
		return "SearXNG", c.SearXNG.searxng
	case c.Provider == "duckduckgo", auto:
		return "DuckDuckGo", c.DuckDuckGo.duckduckgo
	}
	return "", nil
}

func (c SearchConfig) search(ctx context.Context, getenv func(string) string, q query) tool.Result {
	name, search := c.engine(getenv)
	if search == nil {
		return tool.Errorf("tools.web.search.provider is %q; Pinza has duckduckgo, brave and searxng.", c.Provider)
	}
	if q.Count <= 0 {
		q.Count = cmp.Or(c.MaxResults, 5)
	}
	q.Count, q.Freshness = min(q.Count, 20), period(q.Freshness)
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, 30).Duration())
	defer cancel()
	hits, err := search(ctx, q)
	if err != nil {
		return tool.Errorf("the %s search failed: %v.", name, err)
	}
	if len(hits) == 0 {
		return tool.Textf("%s found nothing.", name)
	}
	var out strings.Builder
	for i, h := range hits[:min(len(hits), q.Count)] {
		fmt.Fprintf(&out, "%d. %s\n%s\n%s\n\n", i+1, text.Line(h.Title, 200), text.Line(h.URL, 500), text.Line(h.Snippet, 400))
	}
	return tool.Result{Text: tool.Outside(out.String())}
}

// Find searches the past month for a program, which wants the results themselves.
func (c SearchConfig) Find(ctx context.Context, getenv func(string) string, words string) ([]Hit, error) {
	_, search := c.engine(getenv)
	if search == nil || c.Enabled != nil && !*c.Enabled {
		return nil, fmt.Errorf("tools.web.search is off, or its provider %q is unknown", c.Provider)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, 30).Duration())
	defer cancel()
	return search(ctx, query{Query: words, Count: 10, Freshness: "month"})
}

// period takes a word, or Brave's code for it. Anything else means any time.
func period(freshness string) string {
	for _, word := range []string{"day", "week", "month", "year"} {
		if freshness == word || freshness == "p"+word[:1] {
			return word
		}
	}
	return ""
}

// get asks the service. The owner chose its address, so it may be a private one.
func (s Service) get(ctx context.Context, base config.URL, path string, params url.Values, header http.Header) (string, error) {
	// No redirect is followed, since it would take the key along.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	page, err := fetch.Get(ctx, client, string(cmp.Or(s.BaseURL, base))+path+"?"+params.Encode(), header)
	if err != nil {
		return "", err
	}
	return page.Body, nil
}
