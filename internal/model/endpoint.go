package model

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"
)

// MaxResponseBytes bounds one answer on the wire, where each token is a line of JSON.
const MaxResponseBytes = 64 << 20

// An Endpoint is a provider's server: the HTTP that every protocol shares.
type Endpoint struct {
	Name   string
	Config ProviderConfig
	Client *http.Client

	// What a protocol adds: the header of its key, if that is no Bearer token, and others.
	KeyHeader string
	Header    http.Header
}

// NewClient returns a client suited to many calls to a few servers.
func NewClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 100
	dialer := &net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second} // a host that is off says nothing
	transport.DialContext = dialer.DialContext
	transport.WriteBufferSize = 16 << 10 // most requests leave in one write
	return &http.Client{Transport: transport, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if req.URL.Hostname() != via[0].URL.Hostname() { // the client does this only for Authorization
			req.Header.Del("X-Api-Key")
			req.Header.Del("X-Goog-Api-Key")
		}
		if len(via) >= 10 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// Local reports whether the server is on this machine or its network.
func (e Endpoint) Local() bool {
	u, err := url.Parse(string(e.Config.BaseURL))
	if err != nil {
		return false
	}
	host := u.Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".lan")
}

// Do sends body to address, with GET if it is nil, and gives a successful
// answer to read. Every failure comes back as an *Error, or as ctx's own.
func (e Endpoint) Do(ctx context.Context, address string, body []byte, read func(io.Reader) error) error {
	patience := cmp.Or(e.Config.Timeout.Duration(), 10*time.Minute)
	callCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(patience, cancel)
	defer silence.Stop()

	err := e.do(callCtx, address, body, func(r io.Reader) error {
		return read(progressReader{io.LimitReader(r, MaxResponseBytes), func() { silence.Reset(patience) }})
	})
	_, typed := errors.AsType[*Error](err)
	dial, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case callCtx.Err() != nil:
		return &Error{Kind: Silent, Detail: "nothing arrived for " + patience.String()}
	case typed:
		return err
	case dial != nil && dial.Op == "dial":
		return &Error{Kind: Unreachable, Detail: dial.Error()}
	}
	return &Error{Kind: Unavailable, Detail: err.Error()}
}

// JSON is Do for an answer that is one JSON value.
func (e Endpoint) JSON(ctx context.Context, address string, body []byte, answer any) error {
	return e.Do(ctx, address, body, func(r io.Reader) error { return json.NewDecoder(r).Decode(answer) })
}

// ListModels returns the ids in a list of models as OpenAI shapes it.
func (e Endpoint) ListModels(ctx context.Context, address string) (ids []string, err error) {
	var list struct{ Data []struct{ ID string } }
	err = e.JSON(ctx, address, nil, &list)
	for _, m := range list.Data {
		ids = append(ids, strings.TrimPrefix(m.ID, "models/")) // as Google lists them
	}
	return ids, err
}

func (e Endpoint) do(ctx context.Context, address string, body []byte, read func(io.Reader) error) error {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err == nil {
		err = e.authorize(req.Header)
	}
	if err != nil {
		return &Error{Kind: Unusable, Detail: err.Error()}
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "pinza")
	resp, err := e.Client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		refusal, _ := io.ReadAll(io.LimitReader(resp.Body, 16<<10))
		return Classify(resp.StatusCode, resp.Header, string(refusal))
	}
	if err := read(resp.Body); err != nil {
		return err
	}
	// Only a body that was read to its end frees the connection for the next
	// call, but a server that keeps it open must not hold up the answer.
	impatience := time.AfterFunc(50*time.Millisecond, func() { _ = resp.Body.Close() })
	defer impatience.Stop()
	_, _ = io.CopyN(io.Discard, resp.Body, 4096)
	return nil
}

func (e Endpoint) authorize(header http.Header) error {
	key, err := e.Config.APIKey.Reveal()
	if err != nil {
		return err
	}
	maps.Copy(header, e.Header)
	if key != "" && e.KeyHeader != "" {
		header.Set(e.KeyHeader, key)
	} else if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	for name, secret := range e.Config.Headers {
		value, err := secret.Reveal()
		if err != nil {
			return err
		}
		header.Set(name, value)
	}
	return nil
}

type progressReader struct {
	io.Reader
	progress func()
}

func (r progressReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.progress()
	return n, err
}

var lineBuffers = sync.Pool{New: func() any { return new([4096]byte) }}

// EachLine calls visit with each line of a stream, until it reports the end.
func EachLine(r io.Reader, visit func(line []byte) (end bool, err error)) error {
	buffer := lineBuffers.Get().(*[4096]byte)
	defer lineBuffers.Put(buffer)
	lines := bufio.NewScanner(r)
	lines.Buffer(buffer[:], MaxResponseBytes)
	for lines.Scan() {
		if end, err := visit(lines.Bytes()); end || err != nil {
			return err
		}
	}
	return lines.Err()
}
