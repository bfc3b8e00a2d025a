package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"pinza/internal/config"
	"pinza/internal/console"
)

// DefaultPort is OpenClaw's, so that clients need no change.
const DefaultPort = 18789

// Config is the `gateway` block.
type Config struct {
	Mode       string `key:"mode" enum:"local,remote"`
	Port       int    `key:"port" min:"1" max:"65535"`
	Bind       string `key:"bind" enum:"loopback,lan,tailnet,auto,custom"` // empty: loopback
	CustomHost string `key:"customBindHost"`
	Auth       struct {
		Mode     string        `key:"mode" enum:"token,password,trusted-proxy,none"`
		Token    config.Secret `key:"token"`
		Password config.Secret `key:"password"`
	} `key:"auth"`
	HTTP struct {
		Endpoints struct {
			ChatCompletions struct {
				Enabled *bool `key:"enabled"` // nil: true
			} `key:"chatCompletions"`
		} `key:"endpoints"`
	} `key:"http"`
	Console console.Config `key:"controlUi"`
}

// Secret returns what callers must send as their Bearer token.
func (c *Config) Secret() config.Secret {
	if c.Auth.Mode == "password" || c.Auth.Mode == "" && !c.Auth.Token.IsSet() {
		return c.Auth.Password
	}
	return c.Auth.Token
}

// Public reports whether other machines could connect.
func (c *Config) Public() bool {
	host, err := c.host()
	ip := net.ParseIP(host)
	return err != nil || host != "localhost" && !ip.IsLoopback()
}

// Check reports why the gateway must not serve with this configuration.
func (c *Config) Check() error {
	secret, err := c.Secret().Reveal()
	switch {
	case c.Mode == "remote":
		return errors.New(`gateway.mode is "remote"; set it to "local" to run a gateway here`)
	case err != nil:
		return err
	case c.Public() && (secret == "" || c.Auth.Mode == "none" || c.Auth.Mode == "trusted-proxy"):
		return fmt.Errorf(`gateway.bind is %q, which needs authentication: set gateway.auth.token, with gateway.auth.mode "token"`, c.Bind)
	case secret == "":
		return errors.New("gateway.auth has no token or password, and even loopback needs one")
	}
	return nil
}

// ListensAs reports whether another configuration names the same address.
func (c *Config) ListensAs(other *Config) bool {
	return c.Port == other.Port && c.Bind == other.Bind && c.CustomHost == other.CustomHost
}

// Address returns where to listen.
func (c *Config) Address() (string, error) {
	host, err := c.host()
	return net.JoinHostPort(host, strconv.Itoa(cmp.Or(c.Port, DefaultPort))), err
}

func (c *Config) host() (string, error) {
	switch c.Bind {
	case "lan":
		return "0.0.0.0", nil
	case "custom":
		if c.CustomHost == "" {
			return "", errors.New(`gateway.bind "custom" needs gateway.customBindHost`)
		}
		return c.CustomHost, nil
	case "tailnet":
		addresses, _ := net.InterfaceAddrs()
		for _, address := range addresses {
			if own, err := netip.ParsePrefix(address.String()); err == nil && netip.MustParsePrefix("100.64.0.0/10").Contains(own.Addr()) {
				return own.Addr().String(), nil
			}
		}
		return "", errors.New(`gateway.bind is "tailnet", but this machine has no Tailscale address`)
	}
	return "127.0.0.1", nil
}
