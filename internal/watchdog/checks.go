package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"pinza/internal/text"
)

// The checks of the machine itself.
const (
	DiskCheck   = "disk"
	MemoryCheck = "memory"
)

// checks runs all the checks at once, or only the named one, in the order in which they are attended to.
func (w *Watchdog) checks(ctx context.Context, only string, deep bool) []Check {
	config, _ := w.Settings()
	machine := []Check{
		Result(DiskCheck, Basic, DiskRoom(w.State, config.MinFreeMB), ClearCaches),
		Result(MemoryCheck, Basic, memoryRoom()),
	}
	var parts []Check
	var running sync.WaitGroup
	if _, isMachine := find(machine, only); !isMachine {
		running.Go(func() { parts = w.Checks(ctx, only, deep) })
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(config.Checks)), func(name string) bool {
		return config.Checks[name].target() == "" || only != "" && name != only
	})
	own := make([]Check, len(names))
	for i, name := range names {
		running.Go(func() { own[i] = Result(name, Services, w.probe(ctx, config, config.Checks[name])) })
	}
	running.Wait()
	all := withOwn(slices.Concat(machine, parts), own)
	for i := range all {
		c := &all[i]
		c.Detail = text.Line(w.Redact(text.Printable(c.Detail)), 400)
		if !c.OK && config.Checks[c.Name].Fix != "" {
			c.Steps = withFix(c.Steps)
		}
	}
	return all
}

// withOwn adds the user's checks. One that has the name of a built-in check,
// such as postgres, is one with it, and fails if either does.
func withOwn(checks, own []Check) []Check {
	for _, c := range own {
		i := slices.IndexFunc(checks, func(other Check) bool { return other.Name == c.Name })
		switch {
		case i < 0:
			checks = append(checks, c)
		case checks[i].OK && !c.OK:
			checks[i] = c
		}
	}
	return checks
}

// withFix puts the user's fix last, but before a restart of the gateway, which is the largest step.
func withFix(steps []Step) []Step {
	if i := slices.Index(steps, RestartGateway); i >= 0 {
		return slices.Insert(steps, i, RunFix)
	}
	return append(steps, RunFix)
}

// DiskRoom reports whether the disk that holds dir is nearly full. 0 is the usual minimum.
func DiskRoom(dir string, minFreeMB int64) error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	free, size := int64(disk.Bavail)*int64(disk.Bsize), int64(disk.Blocks)*int64(disk.Bsize) //nolint:unconvert // their types vary by system
	switch {
	case free < cmp.Or(minFreeMB<<20, min(200<<20, size/20)):
		return fmt.Errorf("only %d MiB are free on the disk that holds %s", free>>20, dir)
	case disk.Files > 0 && disk.Ffree < 100:
		return fmt.Errorf("the disk that holds %s has room for only %d more files", dir, disk.Ffree)
	}
	return nil
}

// memoryRoom passes where there is no /proc; the gateway checks its own size everywhere.
func memoryRoom() error {
	info, _ := os.ReadFile("/proc/meminfo")
	var total, free, available int64
	_, err := fmt.Sscanf(string(info), "MemTotal: %d kB\nMemFree: %d kB\nMemAvailable: %d", &total, &free, &available)
	if err == nil && available < min(total/50, 128<<10) {
		return fmt.Errorf("only %d MiB of the machine's memory are available", available>>10)
	}
	return nil
}

func (w *Watchdog) probe(ctx context.Context, config Config, o Own) error {
	patience := cmp.Or(o.Timeout.Duration(), config.Patience())
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %v", patience))
	defer cancel()
	switch {
	case o.HTTP != "":
		return Request(ctx, string(o.HTTP), "")
	case o.TCP != "":
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", o.TCP)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return conn.Close()
	}
	return Shell(ctx, o.Command, w.Env(), "")
}

// Request gets an address, or posts a text to it, on a connection of its own.
// Any status below 400 is success. Its error leaves out the address, which may hold a key.
func Request(ctx context.Context, address, post string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, strings.NewReader(post))
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	req.Close = true
	if post != "" {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("it answered %s", resp.Status)
	}
	return nil
}

// Shell runs one of the owner's commands. If ctx ends, so does all that it
// started; if it finishes, what it started stays, as a fix may start a server.
func Shell(ctx context.Context, command string, env []string, input string) error {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Env = env
	cmd.Stdin = strings.NewReader(input)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A file and not a pipe, whose closing would kill such a server at its next line.
	output, err := os.CreateTemp("", "pinza-watchdog-")
	if err == nil {
		defer output.Close()
		_ = os.Remove(output.Name())
		cmd.Stdout, cmd.Stderr = output, output
	}
	if err = cmd.Run(); err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	tail := make([]byte, 300)
	if info, absent := output.Stat(); absent == nil && info.Size() > 0 {
		n, _ := output.ReadAt(tail, max(info.Size()-int64(len(tail)), 0))
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(strings.ToValidUTF8(string(tail[:n]), "")))
	}
	return err
}
