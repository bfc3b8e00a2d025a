package acp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"pinza/internal/logs"
)

// grace is how long an agent gets for each step of stopping by itself.
const grace = 2 * time.Second

// A process is a running agent.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	exited chan struct{}

	complaint logs.Tail
}

func (s *session) start(argv []string) (*process, error) {
	p := &process{cmd: exec.Command(argv[0], argv[1:]...), exited: make(chan struct{})}
	p.cmd.Dir = s.Dir
	p.cmd.Stderr, p.cmd.WaitDelay = &p.complaint, grace
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	for name, value := range s.Env {
		p.cmd.Env = append(p.cmd.Env, name+"="+value)
	}
	// A pipe of our own, since Wait would close exec's before all of it is read.
	stdout, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	p.stdout, p.cmd.Stdout = stdout, w
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	go func() {
		_ = p.cmd.Wait() // explain reads how it ended
		close(p.exited)
	}()
	return p, nil
}

func (p *process) await() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		return false
	}
}

// explain adds how the agent ended to an error, if it has.
func (p *process) explain(err error) error {
	if err == nil || !p.await() {
		return err
	}
	return fmt.Errorf("it ended with %s", strings.TrimSuffix(p.cmd.ProcessState.String()+": "+p.complaint.String(), ": "))
}

func (p *process) stop() {
	_ = p.stdin.Close()
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGTERM)
	p.await()
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	<-p.exited
	_ = p.stdout.Close()
}
