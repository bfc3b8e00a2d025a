package config

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/text"
)

// A Secret is a credential, given as text or as a reference to where it is
// kept. Printing one shows nothing of it. The zero value is unset.
type Secret struct{ s *secret }

type secret struct {
	mu      sync.Mutex
	resolve func() (string, error)
	value   atomic.Pointer[string]
}

// PlainSecret wraps a value that came from somewhere else.
func PlainSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	s := &secret{}
	s.value.Store(&value)
	return Secret{s}
}

// IsSet reports whether the configuration gives the secret in any form.
func (s Secret) IsSet() bool { return s.s != nil }

// Reveal returns the value, or "" if it is unset. A reference that cannot be
// followed is an error, never a value: "${TOKEN}" must not become the token.
func (s Secret) Reveal() (string, error) {
	if s.s == nil {
		return "", nil
	}
	s.s.mu.Lock()
	defer s.s.mu.Unlock()
	if known := s.s.value.Load(); known != nil {
		return *known, nil
	}
	value, err := s.s.resolve()
	if err == nil {
		s.s.value.Store(&value)
	}
	return value, err
}

func (s Secret) String() string { return "[secret]" }

// SecretValues returns every secret known so far, for removal from logs.
func (d *Document) SecretValues() []string {
	values := slices.Clone(d.Env.secrets)
	for _, s := range d.secrets {
		if known := s.value.Load(); known != nil {
			values = append(values, *known)
		}
	}
	return values
}

type secretRef struct {
	Source   string `key:"source" enum:"env,file,exec,store"`
	Provider string `key:"provider"`
	ID       string `key:"id"`
}

func (r secretRef) Validate() error {
	if r.Source == "" || r.ID == "" {
		return errors.New("a secret is text, or a reference with source and id")
	}
	return nil
}

type secretSources struct {
	Providers map[string]secretProvider `key:"providers"`
	Defaults  map[string]string         `key:"defaults"`
}

type secretProvider struct {
	Source    string   `key:"source" enum:"env,file,exec,store"`
	Allowlist []string `key:"allowlist"`
	Path      string   `key:"path"`
	Mode      string   `key:"mode" enum:"json,singleValue"`
	Command   string   `key:"command"`
	Args      []string `key:"args"`
	PassEnv   []string `key:"passEnv"`
	JSONOnly  *bool    `key:"jsonOnly"`
}

func (d *Document) decodeSecret(n *json5.Node, key string, target *Secret) error {
	s := &secret{}
	var ref secretRef
	switch name := d.unset[n]; {
	case name != "":
		s.resolve = func() (string, error) { return "", n.Errorf("%s: %s is not set", key, name) }
	case n.Kind == json5.Object:
		if err := d.Decode(n, key, &ref); err != nil {
			return err
		}
		s.resolve = func() (string, error) {
			value, err := d.follow(ref)
			return value, located(n, key, err)
		}
	case n.Kind == json5.Array:
		return located(n, key, mismatch(n, "text or a secret reference"))
	case strings.TrimSpace(n.Text) == "":
		return nil
	default:
		s = PlainSecret(strings.TrimSpace(n.Text)).s
	}
	*target = Secret{s}
	d.secrets = append(d.secrets, s)
	// A program may be slow or ask for a fingerprint, so it runs on first use.
	if ref.Source != "" && ref.Source != "exec" {
		if provider := d.providerOf(ref); provider.Path != "" {
			d.Files.Add(d.pathOf(provider))
		}
		if _, err := target.Reveal(); err != nil {
			d.Warnings = append(d.Warnings, err.Error())
		}
	}
	return nil
}

func (d *Document) providerOf(ref secretRef) secretProvider {
	return d.sources.Providers[cmp.Or(ref.Provider, d.sources.Defaults[ref.Source], "default")]
}

func (d *Document) pathOf(p secretProvider) string { return disk.Abs(filepath.Dir(d.Path), p.Path) }

func (d *Document) follow(ref secretRef) (value string, err error) {
	switch provider := d.providerOf(ref); {
	case ref.Source == "env":
		if provider.Allowlist != nil && !slices.Contains(provider.Allowlist, ref.ID) {
			return "", fmt.Errorf("%s is not in its provider's allowlist", ref.ID)
		}
		value = d.Env.Get(ref.ID)
	case ref.Source == "store":
		return "", errors.New("Pinza cannot read OpenClaw's secret store; put the value in .env and refer to it as ${NAME}")
	case provider.Source != ref.Source:
		return "", fmt.Errorf("secrets.providers has no %s provider named %q", ref.Source, cmp.Or(ref.Provider, "default"))
	case ref.Source == "file":
		value, err = readSecret(d.pathOf(provider), provider.Mode, ref.ID)
	default:
		value, err = d.runSecret(provider, ref)
	}
	value = strings.TrimSpace(value)
	if err == nil && value == "" {
		err = fmt.Errorf("%s is not set", ref.ID)
	}
	return value, err
}

func readSecret(path, mode, pointer string) (string, error) {
	data, err := disk.Read(path, MaxFileBytes)
	if err != nil || mode == "singleValue" {
		return text.Clean(data), err
	}
	src, _ := text.Decode(data)
	n, err := json5.Parse(path, src)
	for key := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		n = n.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	return n.Scalar(), err
}

// runSecret speaks version 1 of OpenClaw's protocol for secret programs.
func (d *Document) runSecret(p secretProvider, ref secretRef) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Command, p.Args...)
	cmd.WaitDelay = time.Second
	cmd.Env = []string{}
	for _, name := range p.PassEnv {
		cmd.Env = append(cmd.Env, name+"="+d.Env.Get(name))
	}
	cmd.Stdin = bytes.NewReader(fmt.Appendf(nil, `{"protocolVersion":1,"provider":%s,"ids":[%s]}`,
		json5.Quote(ref.Provider), json5.Quote(ref.ID)))
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("run %s: %w", p.Command, err)
	}
	var reply struct{ Values map[string]string }
	if json.Unmarshal(out, &reply) == nil && reply.Values != nil {
		return reply.Values[ref.ID], nil
	}
	if p.JSONOnly == nil || *p.JSONOnly {
		return "", fmt.Errorf("%s printed no JSON with values; set jsonOnly: false if it prints the bare secret", p.Command)
	}
	return string(out), nil
}
