package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/logs"
	"pinza/internal/text"
)

const (
	idleLife     = 10 * time.Minute
	startTimeout = 45 * time.Second // npx may have to download it first
	retryAfter   = time.Minute      // so that a dead server does not slow every search
	maxTools     = 1000             // of one server
)

// A Pool holds the connections, across reloads. Its zero value is empty.
type Pool struct {
	mu    sync.Mutex
	links map[string]*link
}

// A link is one server, connected or not.
type link struct {
	Server
	env, headers map[string]string

	mu      sync.Mutex
	session *sdk.ClientSession
	group   int // of its processes
	listed  []*sdk.Tool
	users   int
	idle    *time.Timer
	failure error
	failed  time.Time
}

func reveal(secrets map[string]config.Secret) map[string]string {
	values := map[string]string{}
	for name, secret := range secrets {
		values[name], _ = secret.Reveal() // loading the configuration warned of it
	}
	return values
}

// link returns a server's link. One whose settings have changed is left to go idle.
func (p *Pool) link(name string, s Server, common map[string]string) *link {
	env := maps.Clone(common)
	maps.Copy(env, reveal(s.Env))
	l := &link{Server: s, env: env, headers: reveal(s.Headers)}
	key := fmt.Sprintf("%q", []any{name, s.Command, s.Args, s.Dir, s.URL, s.Transport, s.Type, l.env, l.headers})
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.links == nil {
		p.links = map[string]*link{}
	}
	p.links[key] = cmp.Or(p.links[key], l)
	return p.links[key]
}

// Close stops every server.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var closing sync.WaitGroup
	for _, l := range p.links {
		closing.Go(func() { l.close(func() bool { return true }) })
	}
	closing.Wait()
}

func (l *link) close(due func() bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session == nil || !due() {
		return
	}
	_ = l.session.Close()
	l.session = nil
	l.killGroup()
}

// killGroup ends the server itself, which a launcher such as npx leaves behind.
func (l *link) killGroup() {
	if l.group != 0 {
		_ = syscall.Kill(-l.group, syscall.SIGKILL) // it may be gone
		l.group = 0
	}
}

func (l *link) use(ctx context.Context, work func(*sdk.ClientSession) error) error {
	l.mu.Lock()
	if l.session == nil && time.Since(l.failed) > retryAfter {
		if l.failure = l.connect(ctx); l.failure != nil && ctx.Err() == nil {
			l.failed = time.Now()
		}
	}
	session, failure := l.session, l.failure
	l.users++
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.users--
		if l.idle == nil {
			l.idle = time.AfterFunc(idleLife, func() { l.close(func() bool { return l.users == 0 }) })
		}
		l.idle.Reset(idleLife)
	}()
	if session == nil {
		return failure
	}
	return work(session)
}

func (l *link) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var complaint logs.Tail
	transport := l.transport(&complaint)
	client := sdk.NewClient(&sdk.Implementation{Name: "pinza", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	session, err := client.Connect(ctx, transport, nil)
	if program, ok := transport.(*sdk.CommandTransport); ok && program.Command.Process != nil {
		l.group = program.Command.Process.Pid
	}
	if err != nil {
		l.killGroup()
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err // the address may hold a key
		}
		return errors.New(strings.TrimSuffix(text.Line(err.Error(), 300)+": "+complaint.String(), ": "))
	}
	l.session, l.listed = session, nil
	go func() {
		_ = session.Wait() // the next use starts it again
		l.close(func() bool { return l.session == session })
	}()
	return nil
}

func (l *link) transport(stderr io.Writer) sdk.Transport {
	if l.Command != "" {
		cmd := exec.Command(l.Command, l.Args...)
		cmd.Dir = disk.Abs("/", cmp.Or(l.Dir, "~"))
		cmd.Stderr, cmd.WaitDelay = stderr, time.Second
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		for name, value := range l.env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		return &sdk.CommandTransport{Command: cmd, TerminateDuration: time.Second}
	}
	client := &http.Client{Transport: withHeaders{l.URL, l.headers}}
	if cmp.Or(l.Transport, l.Type) == "sse" {
		return lasting{&sdk.SSEClientTransport{Endpoint: l.URL, HTTPClient: client}}
	}
	return &sdk.StreamableClientTransport{Endpoint: l.URL, HTTPClient: client, DisableStandaloneSSE: true}
}

// tools remembers the list while the server is stopped, so a search does not start it again.
func (l *link) tools(ctx context.Context) ([]*sdk.Tool, error) {
	l.mu.Lock()
	listed := l.listed
	l.mu.Unlock()
	if listed != nil {
		return listed, nil
	}
	err := l.use(ctx, func(session *sdk.ClientSession) error {
		ctx, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		for t, err := range session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			if listed = append(listed, t); len(listed) == maxTools {
				break
			}
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.listed = listed
		return nil
	})
	return listed, err
}

func (l *link) call(ctx context.Context, name string, args json.RawMessage) (*sdk.CallToolResult, error) {
	result, err := l.callOnce(ctx, name, args)
	if errors.Is(err, sdk.ErrSessionMissing) { // the server ran nothing, so it is safe to repeat
		return l.callOnce(ctx, name, args)
	}
	return result, err
}

func (l *link) callOnce(ctx context.Context, name string, args json.RawMessage) (result *sdk.CallToolResult, err error) {
	err = l.use(ctx, func(session *sdk.ClientSession) error {
		result, err = session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: args})
		if err != nil && ctx.Err() == nil && l.URL != "" { // a server that was restarted has forgotten the session
			l.close(func() bool { return l.session == session && l.users == 1 })
		}
		return err
	})
	return result, err
}

// lasting keeps a stream open past the time that connecting was given.
type lasting struct{ sdk.Transport }

func (t lasting) Connect(ctx context.Context) (sdk.Connection, error) {
	stream, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	return t.Transport.Connect(stream)
}

// withHeaders adds the owner's headers to requests for the server's own origin.
type withHeaders struct {
	address string
	headers map[string]string
}

func (t withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	if own, err := url.Parse(t.address); err == nil && own.Host == req.URL.Host && own.Scheme == req.URL.Scheme {
		req = req.Clone(req.Context())
		for name, value := range t.headers {
			req.Header.Set(name, value)
		}
	}
	return http.DefaultTransport.RoundTrip(req)
}
