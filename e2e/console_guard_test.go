package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// browse makes a request as a browser would, with no token, and follows no redirect.
func (g *gateway) browse(method, path, body string, headers ...string) (response, http.Header) {
	req, err := http.NewRequest(method, g.url+path, strings.NewReader(body))
	must(g.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultTransport.RoundTrip(req)
	must(g.t, err)
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return response{resp.StatusCode, string(data)}, resp.Header
}

func TestTheConsoleAdmitsOnlyItsOwnSignedInPages(t *testing.T) {
	h := newHome(t, `gateway: {controlUi: {allowedOrigins: ["https://pinza.example"]}}`)
	has(t, h.fails(1, "dashboard"), "pinza gateway")
	g := h.gateway()
	status := func(method, path, body string, headers ...string) int {
		r, _ := g.browse(method, path, body, headers...)
		return r.status
	}
	front, headers := g.browse("GET", "/?gatewayUrl=ws://elsewhere.example&token=x", "")
	has(t, front.body+headers.Get("Content-Security-Policy"), "Sign in", "default-src 'none'; script-src 'self';", "connect-src 'self'")
	lacks(t, front.body, "<script", "elsewhere")
	equal(t, status("GET", "/assets/app.js", ""), 401)
	equal(t, status("POST", "/api/status", `{"role": "operator", "scopes": ["operator.admin"]}`, "Origin", g.url), 401)

	link := strings.TrimPrefix(h.ok("dashboard"), g.url)
	_, headers = g.browse("GET", link, "")
	has(t, headers.Get("Set-Cookie"), "HttpOnly", "SameSite=Strict")
	lacks(t, link+headers.Get("Set-Cookie"), token)
	cookie, _, _ := strings.Cut(headers.Get("Set-Cookie"), ";")
	equal(t, status("GET", link, ""), 401)

	equal(t, status("POST", "/api/status", "{}", "Cookie", cookie, "Origin", g.url), 200)
	equal(t, status("POST", "/api/status", "{}", "Cookie", cookie, "Origin", "https://pinza.example"), 200)
	for _, origin := range []string{"", "null", "http://elsewhere.example", "http://127.0.0.1:1"} {
		equal(t, status("POST", "/api/status", "{}", "Cookie", cookie, "Origin", origin), 403)
	}
	equal(t, status("GET", "/", "", "Cookie", cookie, "Origin", "http://elsewhere.example", "Upgrade", "websocket", "Connection", "Upgrade"), 403)
	equal(t, status("GET", "/", "", "Host", "rebound.example:"+port(g.url)), 403)
	equal(t, status("POST", "/api/skills.install", "{}", "Cookie", cookie, "Origin", g.url), 404)
	equal(t, status("GET", "/v1/models", "", "Cookie", cookie), 401)
	equal(t, status("GET", "/media/..%2fpinza.json", "", "Cookie", cookie), 404)
	h.write(".pinza/media/page.html", "<script>1</script>")
	_, headers = g.browse("GET", "/media/page.html", "", "Cookie", cookie)
	has(t, headers.Get("Content-Type")+headers.Get("Content-Disposition"), "octet-stream", "attachment")

	equal(t, status("POST", "/signin", "token="+token, "Origin", g.url), 303)
	for range 5 {
		equal(t, status("POST", "/signin", "token=wrong", "Origin", g.url), 401)
	}
	equal(t, status("POST", "/signin", "token="+token, "Origin", g.url), 429)
	equal(t, status("POST", "/signout", "", "Cookie", cookie, "Origin", g.url), 303)
	equal(t, status("POST", "/api/status", "{}", "Cookie", cookie, "Origin", g.url), 401)
}
