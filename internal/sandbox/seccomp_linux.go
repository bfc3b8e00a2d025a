package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// auditArch is 0 on a processor whose system calls the filter does not know.
var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64,
	"arm": unix.AUDIT_ARCH_ARM, "riscv64": unix.AUDIT_ARCH_RISCV64}[runtime.GOARCH]

// refuseNetwork leaves the calling thread only local sockets. Landlock's own
// network rules miss protocols, and DNS alone can carry a secret away.
func refuseNetwork() error {
	const (
		number, arch, firstArgument = 0, 4, 16 // offsets in seccomp_data
		load                        = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equals                      = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		atLeast                     = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		x32Calls                    = 0x40000000
	)
	// Jumps count the instructions to skip.
	filter := []unix.SockFilter{
		{Code: load, K: arch},
		{Code: equals, K: auditArch, Jf: 7},
		{Code: load, K: number},
		{Code: atLeast, K: x32Calls, Jt: 5},
		{Code: equals, K: unix.SYS_IO_URING_SETUP, Jt: 4}, // which can make sockets too
		{Code: equals, K: unix.SYS_SOCKET, Jf: 4},
		{Code: load, K: firstArgument},
		{Code: equals, K: unix.AF_UNIX, Jt: 2},
		{Code: equals, K: unix.AF_NETLINK, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENETUNREACH)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	return nil
}
