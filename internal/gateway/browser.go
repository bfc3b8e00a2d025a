package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"pinza/internal/browser"
	"pinza/internal/fetch"
	"pinza/internal/pack"
	"pinza/internal/tool"
	"pinza/internal/tool/browse"
)

func (g *Gateway) profile(s *settings, name string, policy fetch.Policy) browser.Profile {
	return browser.Profile{Pool: &g.browsers, Config: s.Browser, Name: name, Policy: policy}
}

// webTools returns the tools that read the web, the browser among them.
func (g *Gateway) webTools(s *settings, as agentSettings) []*tool.Tool {
	web := as.Tools.Web
	if !s.Browser.On() {
		return web.Tools(s.doc.Env.Get)
	}
	// Anyone may use web_fetch, so its pages see nobody's cookies.
	blank := g.profile(s, "fetch-"+as.id, web.Fetch.Policy)
	blank.Forget = true
	web.Fetch.Render = blank.Render
	own := g.profile(s, cmp.Or(strings.ToLower(s.Browser.DefaultProfile), as.id), web.Fetch.Policy)
	return append(web.Tools(s.doc.Env.Get), browse.Tool(own, g.media().Made()))
}

func (g *Gateway) browserCommands() pack.Set {
	return pack.Set{
		{Name: "browser status", Help: "Show which browser profiles are running, and whether they answer", Run: g.browserStatus},
		{Name: "browser stop", Args: "[PROFILE]", Help: "Close a profile's browser, or all; the next page starts it again",
			Run: func(_ context.Context, call *pack.Call) (pack.Result, error) {
				stopped := g.browsers.Stop(call.Arg(0))
				return pack.Result{Text: fmt.Sprintf("Closed %d.", stopped), Data: map[string]int{"stopped": stopped}}, nil
			}},
	}
}

func (g *Gateway) browserStatus(ctx context.Context, _ *pack.Call) (result pack.Result, _ error) {
	statuses := g.browsers.Health(ctx)
	var lines []string
	for _, s := range statuses {
		lines = append(lines, fmt.Sprintf("%s: %s, %d tabs", s.Profile, cmp.Or(s.Detail, "running"), s.Tabs))
		result.Failed = result.Failed || !s.OK
	}
	result.Text = cmp.Or(strings.Join(lines, "\n"), "No browser is running. One starts when a page needs it.")
	result.Data = map[string][]browser.Status{"browsers": statuses}
	return result, nil
}
