package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type systemd struct{ Setup }

// quote keeps a value one word, in which systemd expands no specifier.
func quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(s) + `"`
}

func (systemd) program() string { return "systemctl" }

func (s systemd) unit(command string) Unit {
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.Home, ".config"))
	dir, target := filepath.Join(config, "systemd", "user"), "default.target"
	var b strings.Builder
	// The start limit is off: on a server that nobody watches, giving up is the worst outcome.
	fmt.Fprintf(&b, "# %s\n[Unit]\nDescription=Pinza %s\nStartLimitIntervalSec=0\n", signature, command)
	if command != commands[0] {
		fmt.Fprintf(&b, "After=pinza-%s.service\n", commands[0])
	}
	if s.System {
		dir, target = filepath.Join(s.Root, "/etc/systemd/system"), "multi-user.target"
		b.WriteString("Wants=network-online.target\nAfter=network-online.target\n")
	}
	fmt.Fprintf(&b, "\n[Service]\nExecStart=%s %s\nRestart=always\nRestartSec=5\nTimeoutStopSec=15\n", quote(s.Program), command)
	if command == commands[0] {
		b.WriteString("KillMode=mixed\nOOMPolicy=continue\n") // a skill's script that runs out of memory does not take the gateway along
	} else {
		b.WriteString("KillMode=process\n") // a server that a fix has started outlives the watchdog
	}
	if s.System {
		fmt.Fprintf(&b, "User=%s\n", strings.ReplaceAll(s.User, "%", "%%"))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		fmt.Fprintf(&b, "Environment=%s\n", quote(name+"="+s.Env[name]))
	}
	fmt.Fprintf(&b, "\n[Install]\nWantedBy=%s\n", target)
	name := "pinza-" + command + ".service"
	return Unit{Name: name, Path: filepath.Join(dir, name), Text: b.String()}
}

func (s systemd) ask(ctx context.Context, args ...string) (string, error) {
	if !s.System {
		args = append([]string{"--user"}, args...)
	}
	return run(ctx, "systemctl", args...)
}

func (s systemd) control(ctx context.Context, args ...string) error {
	_, err := s.ask(ctx, args...)
	return err
}

func (s systemd) enable(ctx context.Context, units []Unit) error {
	names := []string{units[0].Name, units[1].Name}
	steps := [][]string{{"daemon-reload"}, append([]string{"enable"}, names...), append([]string{"restart"}, names...)}
	if s.Root != "" {
		steps = [][]string{append([]string{"--root", s.Root, "enable"}, names...)} // an image runs nothing yet
	}
	for _, args := range steps {
		if err := s.control(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (s systemd) disable(ctx context.Context, u Unit) error {
	if s.Root != "" {
		return s.control(ctx, "--root", s.Root, "disable", u.Name)
	}
	return s.control(ctx, "disable", "--now", u.Name)
}

func (s systemd) reload(ctx context.Context) error {
	if s.Root != "" {
		return nil
	}
	return s.control(ctx, "daemon-reload")
}

func (s systemd) start(ctx context.Context, u Unit) error {
	return s.control(ctx, "--no-ask-password", "start", u.Name)
}

func (s systemd) running(ctx context.Context, u Unit) bool {
	return s.Root == "" && s.control(ctx, "is-active", "--quiet", u.Name) == nil
}

func (s systemd) wanted(ctx context.Context, u Unit) bool {
	state, _ := s.ask(ctx, "show", "--property=ActiveState", "--value", u.Name)
	return slices.Contains([]string{"active", "activating"}, strings.TrimSpace(state)) // the second, while it waits to try again
}

// Linger keeps a user's systemd services running while they are logged out.
func (s Setup) Linger(ctx context.Context) error {
	if s.Manager != Systemd || s.System {
		return nil
	}
	_, err := run(ctx, "loginctl", "--no-ask-password", "enable-linger", s.User)
	return err
}
