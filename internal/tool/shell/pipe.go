package shell

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	// lingering is how long a command's pipes are read after it has ended. A
	// daemon that it started may hold them for good.
	lingering = 200 * time.Millisecond
	// maxPipeBytes is the most that a pipe can be made to hold.
	maxPipeBytes = 1 << 20
)

// A pipe copies what a command prints. exec.Cmd's WaitDelay would do, but that
// it drops what is unread when the delay ends, which on a busy machine may be all.
type pipe struct {
	r, w   *os.File
	copied chan struct{}
}

func newPipe(to io.Writer) (*pipe, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pipe{r, w, make(chan struct{})}
	go func() {
		defer close(p.copied)
		defer r.Close()
		if _, err := io.Copy(to, r); errors.Is(err, os.ErrDeadlineExceeded) {
			_, _ = to.Write(p.unread())
		}
	}()
	return p, nil
}

// unread returns what the pipe holds now, without waiting for more.
func (p *pipe) unread() (data []byte) {
	if raw, err := p.r.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			data = make([]byte, maxPipeBytes)
			n, _ := syscall.Read(int(fd), data) // the descriptor does not block
			data = data[:max(n, 0)]
		})
	}
	return data
}

// drain returns once all is copied that a command, now ended, wrote to the pipes.
func drain(pipes ...*pipe) {
	for _, p := range pipes {
		_ = p.w.Close()
		_ = p.r.SetReadDeadline(time.Now().Add(lingering))
	}
	for _, p := range pipes {
		<-p.copied
	}
}
