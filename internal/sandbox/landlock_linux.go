package sandbox

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	listing  = unix.LANDLOCK_ACCESS_FS_READ_DIR
	reading  = listing | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	changing = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	making   = unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_REFER
	removing   = unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE
	connecting = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	steering   = unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	// ofFiles are the rights that mean something for what is not a folder.
	ofFiles = reading&^listing | changing | connecting | steering
)

var landlockABI = sync.OnceValue(func() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || auditArch == 0 {
		return 0
	}
	return int(abi)
})

// A ruleset is a policy in the kernel's terms.
type ruleset struct {
	fd      uintptr
	handled uint64
	err     error // the first
}

func newRuleset(p Policy) (*ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: reading | changing | making | removing |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK}
	if landlockABI() >= abiIoctl {
		attr.Handled_access_fs |= steering
	}
	if landlockABI() >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if landlockABI() >= abiSockets {
		attr.Handled_access_fs |= connecting
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, fmt.Errorf("landlock: %w", errno)
	}
	r := &ruleset{fd: fd, handled: attr.Handled_access_fs}

	writing := uint64(reading | changing | making | removing)
	r.allow(writing|connecting, p.Temp)
	r.allow(writing, p.Scratch...)
	if p.Keep {
		writing &^= removing
	}
	closed := p.closed()
	r.allowAround(writing, p.Write, closed)
	r.allowAround(reading, slices.Concat(systemFolders, []string{"/proc"}, p.Read), closed)
	r.allow(reading|changing|steering, devices...)
	r.allow(connecting, p.Sockets...)
	if p.Network {
		r.allow(reading|connecting, resolverFolders...)
	}
	// POSIX semaphores, as Python's multiprocessing has, are files made here.
	r.allow(changing|making|removing|unix.LANDLOCK_ACCESS_FS_READ_FILE, "/dev/shm")
	if r.err != nil {
		r.close()
	}
	return r, r.err
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// allowAround opens each path but for what is closed inside it. Landlock can
// only add rights, so such a folder is opened entry by entry.
func (r *ruleset) allowAround(rights uint64, paths, closed []string) {
	for _, path := range paths {
		whole, parted := around(path, closed)
		r.allow(rights, whole...)
		r.allow(listing, parted...)
	}
}

func (r *ruleset) allow(rights uint64, paths ...string) {
	for _, path := range paths {
		allowed := rights & r.handled
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err == unix.ENOTDIR { //nolint:errorlint // a bare errno
			allowed &= ofFiles
			fd, err = unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
		}
		if err != nil {
			continue // what is not there needs no rule
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: allowed, Parent_fd: int32(fd)}
		_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		runtime.KeepAlive(rule)
		_ = unix.Close(fd)
		if errno != 0 && allowed != 0 && r.err == nil {
			r.err = fmt.Errorf("landlock: %s: %w", path, errno)
		}
	}
}

// enforce confines the calling thread for good.
func (r *ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0); errno != 0 {
		return fmt.Errorf("landlock: %w", errno)
	}
	return nil
}

func (r *ruleset) close() { _ = unix.Close(int(r.fd)) }
