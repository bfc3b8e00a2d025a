package config

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/text"
)

// Env is the process's environment with .env files and env.vars beneath it.
// The process's own environment is never changed.
type Env struct {
	vars map[string]string
	// local holds ./.env. Whatever folder Pinza starts in may be a stranger's,
	// so its variables serve the configuration but reach no command.
	local   map[string]string
	secrets []string
	written []string // the names in the state folder's .env, and in env.vars
}

// Get returns a variable, or "" if it is unset.
func (e *Env) Get(name string) string {
	if value, ok := e.local[name]; ok {
		return value
	}
	return e.vars[name]
}

// All returns the variables for a command that the owner wrote.
func (e *Env) All() map[string]string { return maps.Clone(e.vars) }

// ForCommands returns the variables that any command may see: all but secrets.
func (e *Env) ForCommands() map[string]string {
	vars := maps.Clone(e.vars)
	maps.DeleteFunc(vars, func(name, _ string) bool { return IsSecretName(name) })
	return vars
}

// Written returns those of ForCommands that the owner wrote into .env or
// env.vars, but for addresses with a password in them.
func (e *Env) Written() map[string]string {
	vars := e.ForCommands()
	maps.DeleteFunc(vars, func(name, value string) bool {
		return !slices.Contains(e.written, name) || strings.Contains(value, "://") && strings.Contains(value, "@")
	})
	return vars
}

// ShellSecrets names the secrets that only the process's environment has, in order.
func (e *Env) ShellSecrets() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(e.vars)) {
		if IsSecretName(name) && !slices.Contains(e.written, name) {
			names = append(names, name)
		}
	}
	return names
}

// IsSecretName reports whether a variable's name says that it holds a secret.
func IsSecretName(name string) bool {
	return hasSuffix(strings.ToUpper(name), "_KEY", "APIKEY", "TOKEN", "PASSWORD", "PASSWD", "SECRET", "CREDENTIALS")
}

// IsHostName reports whether a variable decides which code a process loads.
func IsHostName(name string) bool {
	switch name {
	case "PATH", "HOME", "SHELL", "ENV", "BASH_ENV", "IFS", "NODE_OPTIONS", "PYTHONSTARTUP", "PERL5OPT", "RUBYOPT":
		return true
	}
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_")
}

func hasSuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// redirects reports whether a variable could send Pinza's traffic elsewhere or
// put it on someone else's account.
func redirects(name string) bool {
	return IsHostName(name) || hasSuffix(name, "_API_KEY", "_BASE_URL", "_HOST", "_PORT", "_PROXY") ||
		strings.HasPrefix(name, "PINZA_") || strings.HasPrefix(name, "OPENCLAW_")
}

func (d *Document) loadEnv() error {
	statePath := filepath.Join(filepath.Dir(d.Path), ".env")
	vars, err := d.readDotenv(statePath)
	if err != nil {
		return err
	}
	d.Env = &Env{vars: vars, written: slices.Collect(maps.Keys(vars))}
	if path, err := filepath.Abs(".env"); err == nil && path != statePath {
		// It belongs to some other program, so its faults are not ours to report.
		warnings := d.Warnings
		d.Env.local, _ = d.readDotenv(path)
		d.Warnings = warnings
		maps.DeleteFunc(d.Env.local, func(name, _ string) bool { return redirects(name) || os.Getenv(name) != "" })
	}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); value != "" {
			vars[name] = value
		}
	}
	if inline := d.Root.Take("env"); inline != nil {
		d.substitute(inline)
		for _, m := range Merge(inline, inline.Take("vars")).Members {
			d.Env.written = append(d.Env.written, m.Key)
			if m.Value.Kind >= json5.Array {
				d.Warnf(m.Value, "env.%s has no effect in Pinza", m.Key)
			} else if vars[m.Key] == "" && d.unset[m.Value] == "" {
				vars[m.Key] = m.Value.Scalar()
			}
		}
	}
	for name, value := range vars {
		if IsSecretName(name) {
			d.Env.secrets = append(d.Env.secrets, value)
		}
	}
	return nil
}

func (d *Document) readDotenv(path string) (map[string]string, error) {
	vars := map[string]string{}
	d.Files.Add(path)
	data, err := disk.Read(path, MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return vars, nil
	}
	if err != nil {
		return nil, err
	}
	lines := strings.Split(text.Clean(data), "\n")
	for i := 0; i < len(lines); i++ {
		line, at := strings.TrimSpace(lines[i]), &json5.Node{File: path, Line: i + 1}
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(line, "=")
		name = strings.TrimSpace(strings.TrimPrefix(name, "export "))
		if !ok || name == "" || strings.ContainsAny(name, " \t") {
			d.Warnf(at, "this line is not NAME=value, and is skipped")
			continue
		}
		value, more, ok := dotenvValue(value, lines[i+1:])
		if !ok {
			return nil, at.Errorf("the value of %s has no closing quote", name)
		}
		vars[name], i = value, i+more
	}
	return vars, nil
}

// dotenvValue reads what follows "=". A quoted value may take more lines.
func dotenvValue(first string, following []string) (value string, more int, ok bool) {
	value = strings.TrimSpace(first)
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		line, quoted := strings.CutPrefix(value, quotes[0])
		if !quoted {
			continue
		}
		var lines []string
		for ; ; more++ {
			if quotes[0] == `"` {
				line = strings.NewReplacer(`\n`, "\n", `\"`, "\x00", `\\`, `\`).Replace(line)
			}
			inside, _, closed := strings.Cut(line, quotes[1])
			lines = append(lines, inside)
			if closed {
				return strings.ReplaceAll(strings.Join(lines, "\n"), "\x00", `"`), more, true
			}
			if more == len(following) {
				return "", 0, false
			}
			line = following[more]
		}
	}
	value, _, _ = strings.Cut(strings.ReplaceAll(first, "\t#", " #"), " #")
	return strings.TrimSpace(value), 0, true
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\$\{[A-Z_][A-Z0-9_]*\}`) })

// substitute replaces ${NAME} in every string below n.
func (d *Document) substitute(n *json5.Node) {
	for _, item := range n.Items {
		d.substitute(item)
	}
	for _, m := range n.Members {
		d.substitute(m.Value)
	}
	if n.Kind != json5.String || !strings.Contains(n.Text, "${") {
		return
	}
	n.Text = variable().ReplaceAllStringFunc(n.Text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := match[2 : len(match)-1]
		if value := d.Env.Get(name); value != "" {
			return value
		}
		d.unset[n] = name
		d.Warnf(n, "%s is not set", name)
		return match
	})
}
