// Package server is the gateway's HTTP face: health probes, and an
// OpenAI-compatible API in which each agent is a model.
package server

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/mailbox"
	"pinza/internal/media"
)

// Limits on a request.
const (
	MaxBodyBytes   = 20 << 20
	maxHeaderBytes = 64 << 10
	bodyTimeout    = time.Minute
)

// Backend is what the server needs of the gateway.
type Backend interface {
	Hooks
	// HTTPConfig returns the `gateway` block as it is now.
	HTTPConfig() *Config
	Ready() bool
	Metrics(context.Context) ([]Metric, error)
	AgentIDs() []string
	Submit(chat.Message) (*mailbox.Ticket, error)
	Collected(*mailbox.Ticket)
}

type api struct {
	Backend
	media media.Folder
}

// New returns a server that is not yet listening.
func New(backend Backend, media media.Folder, pages http.Handler) *http.Server {
	a := api{backend, media}

	v1 := http.NewServeMux()
	v1.HandleFunc("POST /v1/chat/completions", a.completions)
	v1.HandleFunc("GET /v1/models", a.models)
	v1.HandleFunc("GET /v1/models/{id...}", a.model)

	mux := http.NewServeMux()
	mux.Handle("/", pages)
	mux.Handle("/v1/", a.guard(v1))
	mux.Handle("GET /metrics", a.guard(http.HandlerFunc(a.metrics)))
	mux.HandleFunc("POST /hooks/{kind}", a.hook)
	for _, suffix := range []string{"", "z"} {
		mux.HandleFunc("GET /health"+suffix, probe(func() bool { return true }))
		mux.HandleFunc("GET /ready"+suffix, probe(a.Ready))
		mux.HandleFunc("GET /startup"+suffix, probe(a.Ready))
	}
	return &http.Server{Handler: mux, MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
}

// guard admits only the token's holder. Being on loopback proves nothing: a
// reverse proxy is, and so is any page in the owner's browser.
func (a api) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := a.HTTPConfig()
		secret, _ := c.Secret().Reveal()
		switch enabled := c.HTTP.Endpoints.ChatCompletions.Enabled; {
		case !isSecret(bearer(r), secret):
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, &apiError{http.StatusUnauthorized, "invalid_api_key",
				"Send the gateway's token as Authorization: Bearer. `pinza config get gateway.auth.token` prints it."})
		case enabled != nil && !*enabled && strings.HasPrefix(r.URL.Path, "/v1/"):
			fail(w, &apiError{http.StatusNotFound, "disabled", "gateway.http.endpoints.chatCompletions.enabled is false."})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// bearer returns a request's Bearer token, or "".
func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

func isSecret(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func probe(ok func() bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		status := http.StatusOK
		if !ok() {
			status = http.StatusServiceUnavailable
		}
		respond(w, status, map[string]bool{"ok": status == http.StatusOK})
	}
}

// An apiError is a failure in the shape that OpenAI's clients understand.
type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.message }

func (e *apiError) MarshalJSON() ([]byte, error) {
	kind := "invalid_request_error"
	if e.status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return json.Marshal(map[string]map[string]string{"error": {"message": e.message, "type": kind, "code": e.code}})
}

func fail(w http.ResponseWriter, e *apiError) {
	if e.status >= http.StatusInternalServerError {
		// The turn may have run tools; a client that retried by itself would run them again.
		w.Header().Set("X-Should-Retry", "false")
	}
	respond(w, e.status, e)
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // if the client has left, its context says so
}
