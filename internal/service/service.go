// Package service has the machine's service manager keep the gateway and the
// watchdog running: systemd, for a user or for the system, or launchd.
package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"pinza/internal/disk"
	"pinza/internal/text"
)

// The managers.
const (
	Systemd = "systemd"
	Launchd = "launchd"
)

// A Setup is how Pinza is, or is to be, installed as a service.
type Setup struct {
	Manager string `json:"manager"`
	System  bool   `json:"system"`         // it starts at boot for any user, and installing it needs root
	Root    string `json:"root,omitempty"` // goes before the system's paths, as when building an image
	User    string `json:"user"`
	Home    string `json:"home"`
	Program string `json:"program"`
	State   string `json:"state"`
	// Env is given to both programs. It holds no secret: those belong in the state folder's .env.
	Env map[string]string `json:"env"`
}

// A Unit is one of the two programs, as its manager knows it.
type Unit struct {
	Name      string `json:"name"`
	Path      string `json:"path"`
	Installed bool   `json:"installed"`
	Running   bool   `json:"running"`
	Text      string `json:"-"`
}

// commands are what the units run, in the order in which they start.
var commands = [...]string{"gateway", "watchdog"}

// signature tells our files from others of the same name.
const signature = "Written by `pinza service install`"

// A manager is one way to run services.
type manager interface {
	program() string // that controls it
	unit(command string) Unit
	enable(ctx context.Context, units []Unit) error
	disable(ctx context.Context, u Unit) error
	start(ctx context.Context, u Unit) error
	running(ctx context.Context, u Unit) bool
	// wanted reports whether it is running, or the manager is trying to have it run.
	wanted(ctx context.Context, u Unit) bool
	// reload is called once units have been removed.
	reload(ctx context.Context) error
}

// DefaultManager returns this system's.
func DefaultManager() string {
	if runtime.GOOS == "darwin" {
		return Launchd
	}
	return Systemd
}

func (s Setup) manager() manager {
	if s.Manager == Launchd {
		return launchd{s}
	}
	return systemd{s}
}

// Units returns the two units' files, as they would be written.
func (s Setup) Units() (units []Unit, err error) {
	if s.Manager != Systemd && s.Manager != Launchd {
		return nil, fmt.Errorf("the service manager is %s or %s, not %q", Systemd, Launchd, s.Manager)
	}
	for _, value := range append(slices.Collect(maps.Values(s.Env)), s.Program, s.State, s.Home, s.User) {
		if strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("%q has a control character, which a service's file cannot hold", value)
		}
	}
	for _, command := range commands {
		units = append(units, s.manager().unit(command))
	}
	return units, nil
}

// SearchPath returns the PATH that skills need: the installing shell's, and
// then the usual folders that a service manager leaves out.
func SearchPath(current, home, program string) string {
	var dirs []string
	for _, dir := range slices.Concat(filepath.SplitList(current), []string{filepath.Dir(program), home + "/.local/bin", home + "/go/bin", home + "/.cargo/bin",
		"/opt/homebrew/bin", "/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}) {
		if dir = filepath.Clean(dir); filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, ":")
}

func recordPath(state string) string { return filepath.Join(state, "service.json") }

// Installed returns how a state folder's service was installed, if it was.
func Installed(state string) (s Setup, ok bool) {
	data, err := os.ReadFile(recordPath(state))
	return s, err == nil && json.Unmarshal(data, &s) == nil
}

// Install writes the units, enables them and starts them, again if they were running.
func (s Setup) Install(ctx context.Context) error {
	units, err := s.Units()
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(s.manager().program()); err != nil {
		return fmt.Errorf("this machine does not run %s; have its own supervisor run `pinza watchdog`, which starts the gateway", s.Manager)
	}
	for _, u := range units {
		if old, err := os.ReadFile(u.Path); err == nil && !strings.Contains(string(old), signature) {
			return fmt.Errorf("%s was not written by Pinza; move it away first", u.Path)
		}
	}
	for _, u := range units {
		err := errors.Join(os.MkdirAll(filepath.Dir(u.Path), 0o755), disk.Write(u.Path, []byte(u.Text), 0o644))
		if errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("%s cannot be written; a system service is installed with sudo", u.Path)
		}
		if err != nil {
			return err
		}
	}
	if err := s.manager().enable(ctx, units); err != nil {
		return err
	}
	record, _ := json.Marshal(s)
	return disk.Write(recordPath(s.State), record, 0o644) // root may write it, and the service's user reads it
}

// Uninstall stops the units and removes them. The state folder stays.
func (s Setup) Uninstall(ctx context.Context) error {
	units, err := s.Units()
	if err != nil {
		return err
	}
	for _, u := range slices.Backward(units) { // the watchdog first, or it would start the gateway again
		if old, _ := os.ReadFile(u.Path); !strings.Contains(string(old), signature) {
			continue
		}
		if err := s.manager().disable(ctx, u); err != nil {
			return err
		}
		if err := errors.Join(os.Remove(u.Path), s.manager().reload(ctx)); err != nil {
			return err
		}
	}
	return os.RemoveAll(recordPath(s.State))
}

// Status says which of the units are installed and running.
func (s Setup) Status(ctx context.Context) ([]Unit, error) {
	units, err := s.Units()
	for i, u := range units {
		if _, absent := os.Stat(u.Path); absent == nil {
			units[i].Installed = true
			units[i].Running = s.manager().running(ctx, u)
		}
	}
	return units, err
}

// StartGateway asks the manager to start the gateway, if it is not running.
func (s Setup) StartGateway(ctx context.Context) error {
	return s.manager().start(ctx, s.manager().unit(commands[0]))
}

// WantsGateway tells a gateway that keeps failing to start from one that was stopped.
func (s Setup) WantsGateway(ctx context.Context) bool {
	return s.manager().wanted(ctx, s.manager().unit(commands[0]))
}

func run(ctx context.Context, program string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %s", program, strings.Join(args, " "), cmp.Or(text.Line(string(out), 300), err.Error()))
	}
	return string(out), nil
}
