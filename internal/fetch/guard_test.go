package fetch

import (
	"net/netip"
	"testing"
)

// Only the judgement is tested here; nothing is dialled.
func TestOnlyPublicAddressesPass(t *testing.T) {
	for address, want := range map[string]bool{
		"93.184.216.34": true, "2606:2800:220:1::1": true, "64:ff9b::5db8:d822": true,
		"127.8.0.1": false, "::1": false, "::ffff:10.0.0.1": false, "0.0.0.0": false, "192.168.1.1": false, "172.16.0.1": false,
		"169.254.1.1": false, "100.64.0.1": false, "fd00::1": false, "fe80::1%eth0": false, "64:ff9b::7f00:1": false, "224.0.0.1": false,
	} {
		if got := IsPublic(netip.MustParseAddr(address)); got != want {
			t.Errorf("%s: got %t", address, got)
		}
	}
	policy := Policy{Allowed: []string{"192.168.1.0/24"}}
	if policy.check(netip.MustParseAddr("192.168.1.7")) != nil || policy.check(netip.MustParseAddr("192.168.2.7")) == nil {
		t.Error("an allowed range is not followed")
	}
}

func TestWithScheme(t *testing.T) {
	for typed, want := range map[string]string{
		" example.org ":                "https://example.org",
		"example.org:8080/a":           "https://example.org:8080/a",
		"nas:8080":                     "https://nas:8080",
		"example.org/wiki/Help:Links":  "https://example.org/wiki/Help:Links",
		"example.org/?to=https://x.io": "https://example.org/?to=https://x.io",
		"HTTP://example.org":           "HTTP://example.org",
		"about:blank":                  "about:blank",
		"":                             "",
	} {
		if got := WithScheme(typed); got != want {
			t.Errorf("%q gave %q, want %q", typed, got, want)
		}
	}
}
