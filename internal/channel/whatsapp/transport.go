package whatsapp

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	signalLog "go.mau.fi/libsignal/logger"
	waLog "go.mau.fi/whatsmeow/util/log"

	"pinza/internal/config"
	"pinza/internal/text"
)

// A transport carries all of the library's requests, the websocket's included.
type transport struct {
	*http.Transport
	root *url.URL // nil: WhatsApp's own hosts
}

func newHTTPClient(root config.URL) *http.Client {
	t := transport{Transport: http.DefaultTransport.(*http.Transport).Clone()}
	t.ResponseHeaderTimeout = time.Minute
	if root != "" {
		t.root, _ = url.Parse(string(root))
		if t.root == nil {
			t.root = new(url.URL) // an unset variable must fail, and not mean WhatsApp itself
		}
	}
	return &http.Client{Transport: t}
}

type bodyLimit struct{}

// withBodyLimit bounds the responses to requests made with the context. The
// library reads a download whole, and the size in a message is only its sender's word.
func withBodyLimit(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, bodyLimit{}, bytes)
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.root != nil {
		req = req.Clone(req.Context())
		req.URL.Scheme, req.URL.Host, req.URL.Path = t.root.Scheme, t.root.Host, t.root.Path+req.URL.Path
	}
	resp, err := t.Transport.RoundTrip(req)
	if limit, limited := req.Context().Value(bodyLimit{}).(int64); limited && err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, limit)
	}
	return resp, err
}

// A logger takes the library's log. Its own debugging lines are dropped, since
// they hold whole messages and the codes that link a device.
type logger struct{ *slog.Logger }

func (l logger) log(level slog.Level, format string, args []any) {
	if l.Enabled(context.Background(), level) {
		l.Log(context.Background(), level, "whatsmeow", "said", text.Line(fmt.Sprintf(format, args...), 300))
	}
}

func (l logger) Errorf(format string, args ...any) { l.log(slog.LevelWarn, format, args) }
func (l logger) Warnf(format string, args ...any)  { l.log(slog.LevelDebug, format, args) }
func (l logger) Infof(format string, args ...any)  { l.log(slog.LevelDebug, format, args) }
func (logger) Debugf(string, ...any)               {}
func (l logger) Sub(string) waLog.Logger           { return l }

// muteSignal keeps libsignal, whose log is global, from printing to stdout. Its
// errors reach us as values too.
var muteSignal = sync.OnceFunc(func() { signalLog.Logger = mute{} })

type mute struct{}

func (mute) Debug(_, _ string)   {}
func (mute) Info(_, _ string)    {}
func (mute) Warning(_, _ string) {}
func (mute) Error(_, _ string)   {}
func (mute) Configure(string)    {}
