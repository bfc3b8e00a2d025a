package shell

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

// A starved writer is as late with its first write as an overloaded machine can make it.
type starved struct {
	text    strings.Builder
	started chan struct{}
}

func (s *starved) Write(p []byte) (int, error) {
	if s.text.Len() == 0 {
		close(s.started)
		time.Sleep(3 * lingering)
	}
	return s.text.Write(p)
}

func TestOutputIsWholeHoweverLateItIsRead(t *testing.T) {
	for _, daemon := range []bool{false, true} {
		out := &starved{started: make(chan struct{})}
		p, err := newPipe(out)
		if err != nil {
			t.Fatal(err)
		}
		if daemon {
			holder := exec.Command("sleep", "600")
			holder.Stdout = p.w
			if err := holder.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
		}
		_, _ = p.w.WriteString("first ")
		<-out.started
		_, _ = p.w.WriteString("last")
		if drain(p); out.text.String() != "first last" {
			t.Errorf("with a daemon %t: got %q", daemon, out.text.String())
		}
	}
}
