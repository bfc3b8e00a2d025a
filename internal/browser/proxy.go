package browser

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"
	"time"

	"pinza/internal/fetch"
)

// failedHeader marks an answer that is the proxy's own.
const failedHeader = "X-Pinza-Failed"

// leakCheck is where Chromium reports each login. No flag moves it.
const leakCheck = "passwordsleakcheck-pa.googleapis.com"

// A proxy is a browser's only way to the network. Unlike the interception of
// requests, it also sees workers and WebSockets, and it checks the very
// address that it dials.
type proxy struct {
	address string
	client  *http.Client
	server  *http.Server
	end     context.CancelFunc

	mu       sync.Mutex
	failures map[string]error // the latest, by host name
}

func listen(policy fetch.Policy) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(context.Background())
	p := &proxy{address: "http://" + listener.Addr().String(), client: fetch.NewClient(policy), end: end, failures: map[string]error{}}
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: p.client.Transport, ErrorHandler: p.fail, ErrorLog: quiet}
	p.server = &http.Server{ReadHeaderTimeout: time.Minute, ErrorLog: quiet, BaseContext: func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case slices.Contains([]string{nowhere, leakCheck, ""}, r.URL.Hostname()):
				w.WriteHeader(http.StatusForbidden)
			case r.Method == http.MethodConnect:
				p.tunnel(w, r)
			default:
				forward.ServeHTTP(w, r)
			}
		})}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	far, err := fetch.Dial(r.Context(), p.client, r.URL.Host)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	defer context.AfterFunc(r.Context(), func() { _ = far.Close() })()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

func (p *proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.failures) > 1000 {
		clear(p.failures)
	}
	p.failures[r.URL.Hostname()] = err
	w.Header().Set(failedHeader, "1")
	http.Error(w, err.Error(), http.StatusBadGateway)
}

// failure says why a host was not reached, which Chromium is not told.
func (p *proxy) failure(host string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[host]
}

func (p *proxy) close() {
	p.end()
	_ = p.server.Close()
	p.client.CloseIdleConnections()
}
