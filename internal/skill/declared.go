package skill

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/config"
	"pinza/internal/json5"
	"pinza/internal/sandbox"
)

// Declared is what a skill says under metadata.pinza, or the owner says for it
// in skills.entries.
type Declared struct {
	Model       string              `key:"model" json:"model,omitempty"`
	Triggers    []string            `key:"triggers" json:"triggers,omitempty"`
	Examples    []string            `key:"examples" json:"examples,omitempty"`
	NotFor      []string            `key:"notFor" json:"notFor,omitempty"`
	Commands    map[string]Command  `key:"commands" json:"commands,omitempty"`
	Permissions sandbox.Permissions `key:"permissions" json:"permissions,omitzero"`
	// OptIn keeps the skill off until skills.entries enables it.
	OptIn bool `key:"optIn" json:"optIn,omitempty"`
}

// What becomes of a command's output.
const (
	Verbatim  = "verbatim"  // it is the reply
	Summarize = "summarize" // a model writes the reply from it
	Silent    = "silent"    // the script has sent its own message
)

// A Command is a program that a skill declares, so that it can run with no
// shell and no model.
type Command struct {
	Description string           `key:"description" json:"description,omitempty"`
	Run         []string         `key:"run" json:"run"`
	Params      map[string]Param `key:"params" json:"params,omitempty"`
	Triggers    []string         `key:"triggers" json:"triggers,omitempty"`
	Output      string           `key:"output" json:"output,omitempty" enum:"verbatim,summarize,silent"`
	Cache       Window           `key:"cache" json:"cache,omitempty"`
	Timeout     config.Seconds   `key:"timeoutSeconds" json:"timeoutSeconds,omitempty" min:"1"`
}

// A Param is one of a command's parameters.
type Param struct {
	Type        string   `key:"type" json:"type,omitempty" enum:"string,integer,number,boolean"`
	Description string   `key:"description" json:"description,omitempty"`
	Required    bool     `key:"required" json:"required,omitempty"`
	Default     string   `key:"default" json:"default,omitempty"`
	Enum        []string `key:"enum" json:"enum,omitempty"`
	ValuesFrom  string   `key:"valuesFrom" json:"valuesFrom,omitempty"`
}

// over lays the owner's settings on a skill's own. Lists add up, and a command
// of the same name is replaced. Permissions stay apart, as the owner's count for more.
func (d Declared) over(base Declared) Declared {
	commands := map[string]Command{}
	maps.Copy(commands, base.Commands)
	maps.Copy(commands, d.Commands)
	base.Model = cmp.Or(d.Model, base.Model)
	base.Triggers = slices.Concat(d.Triggers, base.Triggers)
	base.Examples = slices.Concat(d.Examples, base.Examples)
	base.NotFor = slices.Concat(d.NotFor, base.NotFor)
	base.Commands = commands
	return base
}

// readDeclared reads metadata.pinza. A command with a mistake is left out, and
// the rest of the skill works.
func (m *Manifest) readDeclared(n *json5.Node) {
	const key = "metadata.pinza"
	var doc config.Document
	commands := n.Take("commands")
	errs := []error{doc.Decode(n, key, &m.Declared)}
	if commands != nil && commands.Kind != json5.Object {
		m.warnf("%s.commands is ignored: it must map each name to a command", key)
	} else if commands != nil {
		m.Commands = map[string]Command{}
		for _, member := range commands.Members {
			var c Command
			if err := doc.Decode(member.Value, key+".commands."+member.Key, &c); err != nil {
				errs = append(errs, err)
			} else if member.Value.Kind == json5.Object {
				m.Commands[member.Key] = c
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		doc.Warnings = append(doc.Warnings, strings.Split(err.Error(), "\n")...)
	}
	for _, warning := range doc.Warnings {
		_, warning, _ = strings.Cut(warning, ": ") // its line is not the file's
		m.warnf("%s", warning)
	}
}

// Validate implements config.Validator.
func (c Command) Validate() error {
	switch {
	case len(c.Run) == 0:
		return errors.New("it needs run, a list of a program and its arguments")
	case len(c.Run) == 1 && strings.Contains(c.Run[0], " ") && !strings.HasPrefix(c.Run[0], "{baseDir}"):
		return errors.New("run is a list, such as [python3, report.py], and not a line for a shell")
	case c.Cache > 0 && c.Output == Silent:
		return errors.New("a silent command has no reply to cache")
	}
	for i, word := range c.Run {
		switch names := c.paramsIn(word); {
		case names != nil && i == 0:
			return errors.New("a parameter cannot choose the program")
		case names != nil && runsCode(c.Run[:i]):
			return fmt.Errorf("{%s} would be run as code; pass it as a later argument", names[0])
		}
	}
	for _, trigger := range c.Triggers {
		if _, err := c.pattern(trigger); err != nil {
			return fmt.Errorf("the trigger %q %w", trigger, err)
		}
	}
	return nil
}

// runsCode reports whether the word after these is a program's text, as after sh -c.
func runsCode(before []string) bool {
	last := before[len(before)-1]
	short := strings.HasPrefix(last, "-") && !strings.HasPrefix(last, "--")
	takesCode := last == "--eval" || short && strings.ContainsAny(last[len(last)-1:], "ce")
	return takesCode && slices.ContainsFunc(before, isInterpreter)
}

func isInterpreter(program string) bool {
	name := strings.TrimRight(filepath.Base(program), "0123456789.")
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "python", "node", "perl", "ruby"}, name)
}

// A Window is a span of the local clock: 2h means 00:00 to 02:00, and so on.
type Window time.Duration

// UnmarshalText takes a span such as 30m, 2h or 1d.
func (w *Window) UnmarshalText(span []byte) error {
	s := strings.ToLower(strings.ReplaceAll(string(span), " ", ""))
	if s == "1d" {
		s = "24h"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d < time.Second || d > 24*time.Hour {
		return fmt.Errorf("%s is not a span from 1s to 24h, such as 30m or 2h", strconv.Quote(string(span)))
	}
	*w = Window(d)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (w Window) MarshalText() ([]byte, error) { return []byte(time.Duration(w).String()), nil }

// Of names the window that a moment falls in, by the clock of its zone.
func (w Window) Of(t time.Time) string {
	hour, minute, second := t.Clock()
	sinceMidnight := time.Duration(hour*3600+minute*60+second) * time.Second
	return fmt.Sprint(t.Format(time.DateOnly), "/", int(sinceMidnight/time.Duration(w)))
}
