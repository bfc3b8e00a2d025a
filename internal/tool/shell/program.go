package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/tool"
)

// A Program is a command that a skill declares. It runs with no shell.
type Program struct {
	Argv    []string
	Dir     string
	Grant   *tool.Grant    // nil if it belongs to no skill
	Timeout config.Seconds // 0: five minutes
}

// ErrTimeout is the failure of a program that ran out of time.
var ErrTimeout = errors.New("timed out")

// Run returns what a program printed. Its error ends with the last line of the
// program's own complaint, or is a *tool.Need.
func (s Shell) Run(ctx context.Context, scope *tool.Scope, program Program) (stdout string, err error) {
	l := programLaunch(scope, program.Argv, program.Dir, program.Grant)
	l.timeout = cmp.Or(program.Timeout, 300).Duration()
	p, err := s.start(scope, l)
	if err != nil {
		return "", err
	}
	defer s.Processes.forget(p.id)
	select {
	case <-ctx.Done():
		p.kill("stopped")
		return "", context.Cause(ctx)
	case <-p.done:
	}
	stdout = p.printed()
	switch {
	case p.timedOut():
		return "", ErrTimeout
	case (p.failed || stdout == "") && s.denial(p) != nil:
		return "", s.denial(p)
	case p.failed && p.keptFromDeleting():
		return "", l.need(keptFromDeleting)
	case p.failed:
		return "", p.failure()
	case len(stdout) > MaxReplyBytes:
		return "", fmt.Errorf("it printed more than %d bytes", MaxReplyBytes)
	}
	return stdout, nil
}

// find looks for a program on the command's own PATH, not on Pinza's.
func find(name, dir string, dirs []string) string {
	if strings.Contains(name, "/") {
		return disk.Abs(dir, name)
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if _, err := exec.LookPath(path); err == nil {
			return path
		}
	}
	return ""
}
