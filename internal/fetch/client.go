package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"
)

// UserAgent says truly who asks, in the form that sites expect.
const UserAgent = "Mozilla/5.0 (compatible; Pinza)"

const maxRedirects = 8

// NewClient returns a client that holds every request, each redirect included,
// to the policy.
func NewClient(policy Policy) *http.Client {
	open := http.DefaultTransport.(*http.Transport).Clone()
	guarded := open.Clone()
	guarded.Proxy = nil
	// The check is on the address being dialled, so no DNS answer can slip past it.
	guarded.DialContext = (&net.Dialer{Timeout: 15 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return policy.check(target.Addr())
	}}).DialContext
	return &http.Client{
		Transport: transport{policy, open, guarded},
		CheckRedirect: func(_ *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("more than %d redirects", maxRedirects)
			}
			return nil
		},
	}
}

type transport struct {
	policy        Policy
	open, guarded *http.Transport
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.policy.names(req.URL) {
		return t.open.RoundTrip(req)
	}
	if proxy, _ := t.open.Proxy(req); proxy == nil {
		return t.guarded.RoundTrip(req)
	}
	if err := t.policy.lookFirst(req.Context(), req.URL.Hostname()); err != nil {
		return nil, err
	}
	return t.open.RoundTrip(req)
}

// CloseIdleConnections lets http.Client do so.
func (t transport) CloseIdleConnections() {
	t.open.CloseIdleConnections()
	t.guarded.CloseIdleConnections()
}

// lookFirst is the best that can be done when a proxy does the dialling.
func (p Policy) lookFirst(ctx context.Context, host string) error {
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, ip := range ips {
		err = cmp.Or(err, p.check(ip))
	}
	return err
}
