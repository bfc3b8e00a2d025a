package shell

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"pinza/internal/sandbox"
	"pinza/internal/text"
	"pinza/internal/tool"
)

const (
	// MaxProcesses is how many commands one session may have running.
	MaxProcesses = 64
	// finishedLife is how long the output of a background command waits to be read.
	finishedLife = 30 * time.Minute
	// killGrace is the time between asking a process to end and ending it.
	killGrace = 500 * time.Millisecond
)

// Processes are the commands that agents have started. They outlive turns and
// configuration reloads, but not Pinza. The zero value is empty.
type Processes struct {
	mu      sync.Mutex
	all     []*process
	left    []*leftovers
	counter int
}

type process struct {
	id, session            string
	launch                 *launch
	started                time.Time
	pid                    int
	stdin                  *os.File // nil unless started in the background
	pipes                  []*pipe  // of its stdout and its stderr
	output, stdout, stderr output

	killed sync.Once
	reason chan string // why it was killed, if it was

	done   chan struct{}
	status string // this and the rest are set when done
	failed bool
	held   string     // what the workshop took out of its hands
	need   *tool.Need // and the part of that which the owner can approve
}

func (ps *Processes) start(session string, l *launch, cmd *exec.Cmd, method sandbox.Method, watch tool.Watch) (_ *process, err error) {
	if len(slices.DeleteFunc(ps.of(session), (*process).finished)) >= MaxProcesses {
		return nil, fmt.Errorf("%d commands are running already; kill some with process", MaxProcesses)
	}
	p := &process{session: session, launch: l, started: time.Now(), done: make(chan struct{}), reason: make(chan string, 1)}
	defer func() {
		if err != nil {
			drain(p.pipes...)
		}
	}()
	for _, to := range []io.Writer{io.MultiWriter(&p.output, &p.stdout), io.MultiWriter(&p.output, &p.stderr)} {
		pipe, err := newPipe(to)
		if err != nil {
			return nil, err
		}
		p.pipes = append(p.pipes, pipe)
	}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.pipes[0].w, p.pipes[1].w, ownSession()
	if l.interactive {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		cmd.Stdin, p.stdin = r, w
	}
	started := make(chan error)
	go ps.see(p, cmd, method, watch, started)
	if err := <-started; err != nil {
		_ = p.stdin.Close()
		return nil, err
	}
	return p, nil
}

// see takes a command from its start, which it reports, to its end.
func (ps *Processes) see(p *process, cmd *exec.Cmd, method sandbox.Method, watch tool.Watch, started chan<- error) {
	// The kernel kills the command when the thread that started it ends. Left
	// free, that thread could be taken for a Landlock cell, and end with that.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cell, err := p.launch.enter(method, cmd)
	if err != nil {
		started <- err
		return
	}
	p.pid = cmd.Process.Pid
	id := ps.add(p)
	started <- nil
	ps.vacate(p, cell, watch, p.wait(cmd))
	close(p.done)
	time.AfterFunc(finishedLife, func() { ps.forget(id) }) // by id, so that the timer does not keep the output alive
}

func (l *launch) enter(method sandbox.Method, cmd *exec.Cmd) (sandbox.Cell, error) {
	if l.policy == nil {
		return noCell{}, cmd.Start()
	}
	return sandbox.Start(method, cmd, *l.policy)
}

func (ps *Processes) add(p *process) (id string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.counter++
	p.id = "p" + strconv.Itoa(ps.counter)
	ps.all = append(ps.all, p)
	return p.id
}

func (p *process) wait(cmd *exec.Cmd) (killed bool) {
	timer := time.AfterFunc(p.launch.timeout, func() { p.kill(timedOutAfter + p.launch.timeout.String()) })
	err := cmd.Wait()
	timer.Stop()
	drain(p.pipes...)
	_ = p.stdin.Close()
	select {
	case p.status = <-p.reason:
		p.failed, killed = true, true
	default:
		p.status, p.failed = cmd.ProcessState.String(), err != nil
	}
	return killed
}

// failure gives the last line of stderr or, if that is empty, of stdout. The two
// pipes are read in no fixed order, so the last line of both could be either's.
func (p *process) failure() error {
	end := strings.TrimSpace(text.Tail(cmp.Or(strings.TrimSpace(p.stderr.all()), p.stdout.all()), 2000))
	return errors.New(strings.TrimSuffix(p.status+": "+text.Line(end[strings.LastIndex(end, "\n")+1:], 200), ": "))
}

const timedOutAfter = "timed out after "

func (p *process) timedOut() bool { return strings.HasPrefix(p.status, timedOutAfter) }

// printed returns the standard output of a finished process.
func (p *process) printed() string { return strings.TrimRight(p.stdout.all(), " \t\r\n") }

func (p *process) finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// kill ends the process and all that it started, and waits for that.
func (p *process) kill(reason string) {
	p.killed.Do(func() {
		if p.finished() {
			return
		}
		p.reason <- reason
		_ = syscall.Kill(-p.pid, syscall.SIGTERM)
		select {
		case <-p.done:
		case <-time.After(killGrace):
		}
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	})
	<-p.done
}

// result describes a finished process that printed the given text.
func (p *process) result(printed string) tool.Result {
	printed = cmp.Or(strings.TrimRight(printed, "\n"), "(no output)")
	if p.failed {
		return tool.Result{Text: printed + "\n(Command failed: " + p.status + ")", IsError: true}
	}
	return tool.Result{Text: printed}
}

func (ps *Processes) of(session string) []*process {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(ps.all), func(p *process) bool { return session != "" && p.session != session })
}

func (ps *Processes) forget(id string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.all = slices.DeleteFunc(ps.all, func(p *process) bool { return p.id == id })
}

// stop kills the running commands of a session's message. What is empty stands for all.
func (ps *Processes) stop(session, message string) int {
	running := slices.DeleteFunc(ps.of(session), func(p *process) bool {
		return p.finished() || message != "" && p.launch.message != message
	})
	var killing sync.WaitGroup
	for _, p := range running {
		killing.Go(func() { p.kill("stopped") })
	}
	killing.Wait()
	return len(running) + ps.clear(session, message)
}

// Close kills every command.
func (ps *Processes) Close() { ps.stop("", "") }
