package sandbox

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// A thread is one of Pinza's own that has confined itself and started a
// command, which inherits that. No helper process is needed, and since the
// kernel lets the thread signal only its own descendants, it can find and end
// them all, however they have detached.
type thread struct {
	tasks chan func()
	group int // the command's process group
}

func startLandlock(cmd *exec.Cmd, p Policy) (Cell, error) {
	// The thread shares its memory with the rest of Pinza, and its confinement
	// with the command, which could otherwise read that memory through it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, err
	}
	rules, err := newRuleset(p)
	if err != nil {
		return nil, err
	}
	defer rules.close()
	t := &thread{tasks: make(chan func())}
	go t.serve(nil)
	t.do(func() {
		if err = errors.Join(dropPrivileges(), rules.enforce()); err == nil && !p.Network {
			err = refuseNetwork()
		}
		if err == nil {
			err = cmd.Start()
		}
	})
	if err != nil {
		close(t.tasks)
		return nil, err
	}
	t.group = cmd.Process.Pid
	return t, nil
}

// serve never unlocks its thread, so the runtime ends the thread with it.
func (t *thread) serve(locked chan struct{}) {
	runtime.LockOSThread()
	if unix.Gettid() == unix.Getpid() { // the first thread cannot end; hold it until another is taken
		other := make(chan struct{})
		go t.serve(other)
		<-other
		runtime.UnlockOSThread()
		return
	}
	if locked != nil {
		close(locked)
	}
	for task := range t.tasks {
		task()
	}
}

func (t *thread) do(task func()) {
	done := make(chan struct{})
	t.tasks <- func() {
		defer close(done)
		task()
	}
	<-done
}

// dropPrivileges leaves root one capability, to use files that another user
// owns. Landlock still decides which.
func dropPrivileges() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	sets := [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// signal sends a signal to every live process in the cell, and reports whether there was one.
func (t *thread) signal(sig unix.Signal) (found bool) {
	if landlockABI() < abiScopes {
		return unix.Kill(-t.group, sig) == nil
	}
	proc, err := os.Open("/proc")
	if err != nil {
		return unix.Kill(-t.group, sig) == nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	t.do(func() {
		for _, name := range names {
			if pid, err := strconv.Atoi(name); err == nil && pid != os.Getpid() && unix.Kill(pid, 0) == nil && !isZombie(name) {
				found = unix.Kill(pid, sig) == nil || found
			}
		}
	})
	return found
}

// isZombie tells a process that has ended, where the first process reaps none.
func isZombie(pid string) bool {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	const state, threads = 0, 17
	return len(fields) > threads && string(fields[state]) == "Z" && string(fields[threads]) == "1"
}

func (t *thread) Occupied() bool { return t.signal(0) }

func (t *thread) Close() {
	// One may fork between the look and the kill.
	for tries := 0; tries < 1000 && t.signal(unix.SIGKILL); tries++ {
		runtime.Gosched()
	}
	close(t.tasks)
}
