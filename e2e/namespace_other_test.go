//go:build !linux

package e2e

import "syscall"

func asRootOfNamespace(*syscall.SysProcAttr) {}
