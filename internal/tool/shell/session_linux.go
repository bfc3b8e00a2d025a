package shell

import "syscall"

// ownSession makes a command the leader of its own group, away from Pinza's
// terminal, and has the kernel end it if Pinza is killed.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
