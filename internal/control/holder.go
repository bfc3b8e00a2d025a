package control

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Held reports whether any process has the folder, whether or not it answers.
func Held(dir string) bool {
	lock, err := os.Open(lockPath(dir))
	if err != nil {
		return false
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// Signal signals the gateway that holds the folder, or returns ErrGone. It never
// signals a process that merely has that number, as in another container.
func Signal(dir string, signal syscall.Signal) error {
	owner, err := Find(dir)
	if err != nil || !owner.Gateway || owner.PID <= 0 || !Held(dir) {
		return ErrGone
	}
	if _, err := os.Stat("/proc/self/fd"); err == nil && !hasOpen(owner.PID, lockPath(dir)) {
		return fmt.Errorf("the gateway is not process %d here; run the watchdog beside it, as the same user", owner.PID)
	}
	return syscall.Kill(owner.PID, signal)
}

func hasOpen(pid int, path string) bool {
	want, err := os.Stat(path)
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, descriptor := range descriptors {
		if info, _ := os.Stat(descriptor); err == nil && info != nil && os.SameFile(info, want) {
			return true
		}
	}
	return false
}
