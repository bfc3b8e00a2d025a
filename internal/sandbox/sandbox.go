// Package sandbox starts a command so that it, and all that it starts, reaches
// only what it was given.
package sandbox

import (
	"errors"
	"os/exec"
	"strings"
)

// Config is the `tools.exec.sandbox` block.
type Config struct {
	Enabled *bool  `key:"enabled"`                                      // nil: true
	With    Method `key:"with" enum:"auto,landlock,bubblewrap,nothing"` // empty: auto
	// Network, Read, Write and Env are for commands that belong to no skill.
	Network *bool    `key:"network"` // nil: true
	Read    []string `key:"read"`
	Write   []string `key:"write"`
	Env     []string `key:"env"`
}

// Off reports whether the owner has switched the sandbox off.
func (c Config) Off() bool { return c.Enabled != nil && !*c.Enabled }

// A Method is a way to confine.
type Method string

// The methods.
const (
	Landlock   Method = "landlock"
	Bubblewrap Method = "bubblewrap"
	Nothing    Method = "nothing"
)

// A Status says how commands are confined here.
type Status struct {
	Method   Method `json:"method"`
	Confined bool   `json:"confined"`
	Detail   string `json:"detail,omitempty"` // what is left open, and the next step
}

func (s Status) String() string {
	if !s.Confined {
		return "none; " + s.Detail
	}
	return strings.TrimSuffix(string(s.Method)+"; "+s.Detail, "; ")
}

// Status finds the best method that works on this machine, of those that c allows.
func (c Config) Status() Status {
	if c.Off() {
		return Status{Method: Nothing, Detail: "tools.exec.sandbox.enabled is false, so commands have all the rights of Pinza's user"}
	}
	method, detail := choose(c.With)
	if method == Nothing {
		detail += ", so each command waits for the owner's approval"
	}
	return Status{method, method != Nothing, detail}
}

// A Policy is what one command reaches, beside the system's programs. Its paths
// are absolute, with links followed.
type Policy struct {
	Read, Write []string
	// Closed paths stay closed when a folder around them is opened. Naming one,
	// or something in it, does open that.
	Closed  []string
	Sockets []string // that it may connect to, beside those in Temp
	Temp    string
	Network bool
	// Keep refuses to delete or rename anything but in Temp and Scratch.
	Keep    bool
	Scratch []string
}

// ErrUnavailable means that this machine has no way to confine a command.
var ErrUnavailable = errors.New("commands cannot be confined here")

// A Cell is a started command and whatever that has started. Close it once the
// command has been waited for.
type Cell interface {
	// Occupied reports whether a process is left in it.
	Occupied() bool
	// Close kills what is left.
	Close()
}

// Start is cmd.Start under a policy.
func Start(method Method, cmd *exec.Cmd, p Policy) (Cell, error) { return start(method, cmd, p) }
