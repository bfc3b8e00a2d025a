package responder

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"pinza/internal/text"
)

// Limits on the command of hooks.onMessage.
const (
	hookTimeout     = 30 * time.Second
	maxHooksWaiting = 1000
	maxHookErrors   = 2000 // bytes of its stderr
)

// Hooks is an agent's `hooks` block.
type Hooks struct {
	OnMessage string `key:"onMessage"`
}

// Command returns what to run for each message: nothing, if the hook only asks
// for the auto-responder, which runs anyway.
func (h Hooks) Command() string {
	args := strings.Fields(h.OnMessage)
	if len(args) > 0 && filepath.Base(args[0]) == "pinza" {
		args = args[1:]
	}
	if len(args) > 0 && filepath.Base(args[0]) == "auto-responder" && slices.Contains(args, "--hook") && !strings.ContainsAny(h.OnMessage, ";|&\n") {
		return ""
	}
	return strings.TrimSpace(h.OnMessage)
}

// A Hook is a shell command that gets messages.
type Hook struct {
	Command, Dir string
	Env          []string
}

// A HookQueue runs an agent's hook for one message at a time, in order, and
// holds up no reply. It has a goroutine only while it has work.
type HookQueue struct {
	log    *slog.Logger
	ctx    context.Context
	cancel context.CancelFunc
	worker sync.WaitGroup

	mu      sync.Mutex
	waiting []func() // the first is running
	closed  bool
}

// NewHookQueue returns an empty queue.
func NewHookQueue(log *slog.Logger) *HookQueue {
	q := &HookQueue{log: log}
	q.ctx, q.cancel = context.WithCancel(context.Background())
	return q
}

// Add queues a run of the hook with the event on its stdin.
func (q *HookQueue) Add(h Hook, e Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || len(q.waiting) >= maxHooksWaiting {
		q.log.Warn("hooks.onMessage misses a message, as it is too far behind or Pinza is stopping", "agent", e.Agent, "message", e.MessageID)
		return
	}
	if q.waiting = append(q.waiting, func() { q.run(h, e) }); len(q.waiting) == 1 {
		q.worker.Go(q.drain)
	}
}

func (q *HookQueue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		run := q.waiting[0]
		q.mu.Unlock()
		run()
		q.mu.Lock()
		q.waiting = slices.Delete(q.waiting, 0, 1)
	}
}

func (q *HookQueue) run(h Hook, e Event) {
	ctx, cancel := context.WithTimeout(q.ctx, hookTimeout)
	defer cancel()
	input, _ := json.Marshal(e) // it holds only text and numbers
	var stderr head
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", h.Command)
	cmd.Dir = h.Dir
	cmd.Env = h.Env
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 200 * time.Millisecond // what it leaves running may hold the pipes
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		q.log.Warn("hooks.onMessage failed", "agent", e.Agent, "message", e.MessageID, "error", err, "stderr", text.Line(string(stderr), 500))
	}
}

// Close lets the queue drain until ctx ends.
func (q *HookQueue) Close(ctx context.Context) {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	defer q.cancel()
	defer context.AfterFunc(ctx, q.cancel)()
	q.worker.Wait()
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxHookErrors-len(*h))]...)
	return len(p), nil
}
