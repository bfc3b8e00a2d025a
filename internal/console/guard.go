package console

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// policy lets a page load and reach nothing but the gateway, and turn no text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard holds every request to the console's own origin. The Host check stops a
// foreign name that has been pointed at this machine.
func (c *Console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		config, _, _ := c.Settings()
		origin := r.Header.Get("Origin")
		switch changes := r.Method != http.MethodGet && r.Method != http.MethodHead; {
		case config.Enabled != nil && !*config.Enabled:
			http.Error(w, "The console is off: gateway.controlUi.enabled is false.", http.StatusNotFound)
		case !isOwnHost(r.Host) && !config.allowsHost(r.Host):
			http.Error(w, "The console is not served under this name. Add it to gateway.controlUi.allowedOrigins.", http.StatusForbidden)
		case (changes || origin != "") && !strings.EqualFold(hostOf(origin), r.Host) && !config.allows(origin):
			http.Error(w, "This request does not come from the console's own pages.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (c Config) allows(origin string) bool {
	return slices.ContainsFunc(c.AllowedOrigins, func(o string) bool { return origin != "" && strings.EqualFold(strings.TrimRight(o, "/"), origin) })
}

func (c Config) allowsHost(host string) bool {
	return slices.ContainsFunc(c.AllowedOrigins, func(o string) bool { return strings.EqualFold(hostOf(o), host) })
}

func hostOf(origin string) string {
	if u, err := url.Parse(origin); err == nil {
		return u.Host
	}
	return ""
}

func isOwnHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return true
	}
	own, _ := os.Hostname()
	names := []string{"localhost", own, own + ".local", own + ".lan"}
	return host != "" && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, host) })
}

func (c *Console) signedIn(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !c.knows(r) {
			http.Error(w, "Sign in first.", http.StatusUnauthorized)
			return
		}
		next(w, r)
	})
}
