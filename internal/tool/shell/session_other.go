//go:build !linux

package shell

import "syscall"

// ownSession makes a command the leader of its own group, away from Pinza's terminal.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
