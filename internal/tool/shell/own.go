package shell

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"pinza/internal/sandbox"
	"pinza/internal/tool"
)

// markVariable is inherited by all that an owner's command starts.
const markVariable = "PINZA_JOB_RUN"

// RunOwn runs a command that the owner wrote, under no policy and in no sandbox.
// mark is unique to this run of it. stdout is returned even with an error.
func (s Shell) RunOwn(ctx context.Context, mark string, argv []string, dir string, timeout time.Duration) (stdout string, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	l := programLaunch(&tool.Scope{}, argv, dir, &tool.Grant{Env: map[string]string{markVariable: mark}})
	l.timeout = timeout
	cmd := &exec.Cmd{Path: find(argv[0], dir, s.path()), Args: argv, Dir: dir, Env: s.environment(&tool.Scope{}, l)}
	if cmd.Path == "" {
		return "", fmt.Errorf("%s is not on PATH", argv[0])
	}
	p, err := s.Processes.start(mark, l, cmd, sandbox.Nothing, noWatch)
	if err != nil {
		return "", err
	}
	defer s.Processes.forget(p.id)
	defer context.AfterFunc(ctx, func() { p.kill("stopped") })()
	<-p.done
	stdout = strings.ToValidUTF8(p.printed(), "\ufffd")
	switch {
	case p.failed && ctx.Err() != nil:
		KillMarked(mark)
		return stdout, context.Cause(ctx)
	case p.timedOut():
		KillMarked(mark)
		return stdout, ErrTimeout
	case p.failed:
		return stdout, p.failure()
	}
	return stdout, nil
}

// KillMarked ends what is left of a run of RunOwn: processes that left its
// group, or outlived a Pinza that was killed. It needs Linux's /proc.
func KillMarked(mark string) {
	entry := []byte("\x00" + markVariable + "=" + mark + "\x00")
	for range 10 { // one may fork meanwhile
		found := false
		files, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, file := range files {
			env, _ := os.ReadFile(file)
			if pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file))); pid != os.Getpid() && bytes.Contains(append([]byte{0}, env...), entry) {
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
		if !found {
			return
		}
	}
}
