// Package fetch requests addresses that a model or a stranger chose. They may
// not lead into this machine or its network unless the owner allows it.
package fetch

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Policy is the `ssrfPolicy` block. The zero value allows public addresses only.
type Policy struct {
	AllowPrivate bool `key:"dangerouslyAllowPrivateNetwork"`
	// Allowed holds host, host:port, *.domain or an address range.
	Allowed []string `key:"allowedHostnames"`
}

// Allowing returns the policy with the host and port of each address allowed too,
// as those are which the owner has configured.
func (p Policy) Allowing(addresses ...string) Policy {
	p.Allowed = slices.Clone(p.Allowed)
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil && u.Host != "" {
			p.Allowed = append(p.Allowed, net.JoinHostPort(u.Hostname(), port(u)))
		}
	}
	return p
}

// A PrivateError refuses an address that is not public.
type PrivateError struct{ Host string }

func (e *PrivateError) Error() string {
	return fmt.Sprintf("%s is a private address; the owner can allow it in tools.web.fetch.ssrfPolicy.allowedHostnames", e.Host)
}

// names reports whether the policy allows u by its name, wherever that leads.
func (p Policy) names(u *url.URL) bool {
	host := strings.ToLower(u.Hostname())
	return p.AllowPrivate || slices.ContainsFunc(p.Allowed, func(allowed string) bool {
		allowed = strings.ToLower(allowed)
		domain, wild := strings.CutPrefix(allowed, "*.")
		return allowed == host || allowed == net.JoinHostPort(host, port(u)) || wild && strings.HasSuffix(host, "."+domain)
	})
}

func port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	}
	return "80"
}

func (p Policy) check(ip netip.Addr) error {
	ip = ip.Unmap().WithZone("")
	if IsPublic(ip) || slices.ContainsFunc(p.Allowed, func(allowed string) bool { return inRange(allowed, ip) }) {
		return nil
	}
	return &PrivateError{ip.String()}
}

func inRange(cidr string, ip netip.Addr) bool {
	prefix, err := netip.ParsePrefix(cidr)
	return err == nil && prefix.Contains(ip)
}

// IsPublic reports whether ip is an ordinary address on the internet.
func IsPublic(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if b := ip.As16(); inRange("64:ff9b::/96", ip) { // NAT64 leads to the IPv4 address inside
		ip = netip.AddrFrom4([4]byte(b[12:]))
	}
	special := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "fec0::/10"}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() &&
		!slices.ContainsFunc(special, func(cidr string) bool { return inRange(cidr, ip) })
}
