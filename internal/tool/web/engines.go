package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"pinza/internal/fetch"
)

func (s Service) brave(ctx context.Context, q query) ([]Hit, error) {
	key, err := s.APIKey.Reveal()
	if key == "" {
		return nil, cmp.Or(err, errors.New("it needs BRAVE_API_KEY or tools.web.search.brave.apiKey"))
	}
	params := url.Values{"q": {q.Query}, "count": {strconv.Itoa(q.Count)}, "text_decorations": {"false"}}
	if len(q.Country) == 2 {
		params.Set("country", strings.ToUpper(q.Country))
	}
	if q.Freshness != "" {
		params.Set("freshness", "p"+q.Freshness[:1])
	}
	body, err := s.get(ctx, "https://api.search.brave.com", "/res/v1/web/search", params,
		http.Header{"Accept": {"application/json"}, "X-Subscription-Token": {key}})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Web struct {
			Results []struct{ Title, URL, Description string }
		}
	}
	err = json.Unmarshal([]byte(body), &answer)
	var hits []Hit
	for _, r := range answer.Web.Results {
		hits = append(hits, Hit{html.UnescapeString(r.Title), r.URL, html.UnescapeString(r.Description)})
	}
	return hits, err
}

func (s Service) searxng(ctx context.Context, q query) ([]Hit, error) {
	if s.BaseURL == "" {
		return nil, errors.New("it needs tools.web.search.searxng.baseUrl")
	}
	params := url.Values{"q": {q.Query}, "format": {"json"}}
	if q.Freshness != "" {
		params.Set("time_range", q.Freshness)
	}
	body, err := s.get(ctx, "", "/search", params, nil)
	if status, ok := errors.AsType[*fetch.StatusError](err); ok && status.Status == http.StatusForbidden {
		return nil, fmt.Errorf("%w; add json to search.formats in its settings.yml", err)
	}
	if err != nil {
		return nil, err
	}
	var answer struct {
		Results []struct{ Title, URL, Content string }
	}
	err = json.Unmarshal([]byte(body), &answer)
	var hits []Hit
	for _, r := range answer.Results {
		hits = append(hits, Hit{r.Title, r.URL, r.Content})
	}
	return hits, err
}

// duckduckgo reads the page that DuckDuckGo serves to browsers without JavaScript.
func (s Service) duckduckgo(ctx context.Context, q query) ([]Hit, error) {
	params := url.Values{"q": {q.Query}}
	if q.Freshness != "" {
		params.Set("df", q.Freshness[:1])
	}
	body, err := s.get(ctx, "https://html.duckduckgo.com", "/html/", params, nil)
	if err != nil {
		return nil, err
	}
	doc, err := html.Parse(strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	var hits []Hit
	for n := range doc.Descendants() {
		switch class := strings.Fields(fetch.Attr(n, "class")); {
		case fetch.Attr(n, "id") == "challenge-form", slices.Contains(class, "anomaly-modal__modal"):
			return nil, errors.New("it asks for a CAPTCHA; try later, or set up Brave or SearXNG")
		case slices.Contains(class, "result__a"):
			hits = append(hits, Hit{Title: fetch.TextOf(n), URL: destination(fetch.Attr(n, "href"))})
		case slices.Contains(class, "result__snippet") && len(hits) > 0:
			hits[len(hits)-1].Snippet = fetch.TextOf(n)
		}
	}
	return slices.DeleteFunc(hits, func(h Hit) bool { return strings.Contains(h.URL, "duckduckgo.com/y.js") }), nil // ads
}

// destination unwraps DuckDuckGo's redirect.
func destination(link string) string {
	if u, err := url.Parse(link); err == nil {
		return cmp.Or(u.Query().Get("uddg"), link)
	}
	return link
}
