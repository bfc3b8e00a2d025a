package fetch

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Dial opens a connection to host:port under the rules that a client of
// NewClient follows, the environment's proxy included.
func Dial(ctx context.Context, client *http.Client, address string) (net.Conn, error) {
	t := client.Transport.(transport)
	req := &http.Request{URL: &url.URL{Scheme: "https", Host: address}}
	proxy, _ := t.open.Proxy(req)
	switch named := t.policy.names(req.URL); {
	case proxy == nil && named:
		return t.open.DialContext(ctx, "tcp", address)
	case proxy == nil:
		return t.guarded.DialContext(ctx, "tcp", address)
	case !named:
		if err := t.policy.lookFirst(ctx, req.URL.Hostname()); err != nil {
			return nil, err
		}
	}
	conn, err := t.open.DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "80")))
	if err != nil {
		return nil, err
	}
	if err := connect(conn, proxy, address); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// connect asks an HTTP proxy for a tunnel.
func connect(conn net.Conn, proxy *url.URL, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, _ := proxy.User.Password(); proxy.User != nil {
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	_ = conn.SetDeadline(time.Now().Add(15 * time.Second))
	if err := req.Write(conn); err != nil {
		return err
	}
	resp, err := http.ReadResponse(bufio.NewReader(conn), req) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return &StatusError{resp.StatusCode}
	}
	return conn.SetDeadline(time.Time{})
}
