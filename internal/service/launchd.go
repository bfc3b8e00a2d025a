package service

import (
	"context"
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type launchd struct{ Setup }

func (launchd) program() string { return "launchctl" }

func (l launchd) unit(command string) Unit {
	name, dir := "pinza."+command, filepath.Join(l.Home, "Library", "LaunchAgents")
	str := func(s string) string { return "<string>" + html.EscapeString(s) + "</string>" }
	var b strings.Builder
	fmt.Fprintf(&b, `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
  <key>Label</key>%s
  <key>ProgramArguments</key><array>%s%s</array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>5</integer>
  <key>ExitTimeOut</key><integer>15</integer>
`, signature, str(name), str(l.Program), str(command))
	if l.System {
		dir = filepath.Join(l.Root, "/Library/LaunchDaemons")
		fmt.Fprintf(&b, "  <key>UserName</key>%s\n", str(l.User))
	}
	b.WriteString("  <key>EnvironmentVariables</key>\n  <dict>\n")
	for _, variable := range slices.Sorted(maps.Keys(l.Env)) {
		fmt.Fprintf(&b, "    <key>%s</key>%s\n", variable, str(l.Env[variable]))
	}
	b.WriteString("  </dict>\n</dict>\n</plist>\n")
	return Unit{Name: name, Path: filepath.Join(dir, name+".plist"), Text: b.String()}
}

func (l launchd) domain() string {
	if l.System {
		return "system"
	}
	return fmt.Sprint("gui/", os.Getuid())
}

func (l launchd) enable(ctx context.Context, units []Unit) error {
	if l.Root != "" {
		return nil // an image runs nothing yet
	}
	for _, u := range units {
		_ = l.disable(ctx, u) // a changed file is read only when it is loaded
		if _, err := run(ctx, "launchctl", "bootstrap", l.domain(), u.Path); err != nil {
			return err
		}
	}
	return nil
}

func (l launchd) disable(ctx context.Context, u Unit) error {
	if _, loaded := l.describe(ctx, u); !loaded {
		return nil
	}
	_, err := run(ctx, "launchctl", "bootout", l.domain()+"/"+u.Name)
	return err
}

func (launchd) reload(context.Context) error { return nil }

func (l launchd) start(ctx context.Context, u Unit) error {
	_, err := run(ctx, "launchctl", "kickstart", l.domain()+"/"+u.Name)
	return err
}

func (l launchd) describe(ctx context.Context, u Unit) (description string, loaded bool) {
	if l.Root != "" {
		return "", false
	}
	out, err := run(ctx, "launchctl", "print", l.domain()+"/"+u.Name)
	return out, err == nil
}

// wanted goes by KeepAlive: whatever is loaded is started again.
func (l launchd) wanted(ctx context.Context, u Unit) bool {
	_, loaded := l.describe(ctx, u)
	return loaded
}

func (l launchd) running(ctx context.Context, u Unit) bool {
	description, _ := l.describe(ctx, u)
	return strings.Contains(description, "state = running")
}
