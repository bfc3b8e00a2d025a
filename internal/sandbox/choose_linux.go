package sandbox

import "os/exec"

// The versions of Landlock that brought what Pinza uses.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiIoctl    = 5
	abiScopes   = 6
	abiSockets  = 9
)

// choose prefers Landlock, which costs no extra process. An older one leaves
// local sockets open, Docker's and systemd's among them; bubblewrap hides those.
func choose(wanted Method) (Method, string) {
	abi := landlockABI()
	switch {
	case wanted == Nothing:
		return Nothing, "tools.exec.sandbox.with is nothing"
	case wanted != Bubblewrap && abi >= abiSockets:
		return Landlock, ""
	case wanted != Landlock && bubblewrap() != "":
		return Bubblewrap, ""
	case wanted == Bubblewrap:
		return Nothing, "bubblewrap is not installed, or may not make namespaces here"
	case abi >= abiTruncate:
		return Landlock, "this kernel's Landlock leaves local sockets open, such as Docker's and systemd's; install bubblewrap to close them"
	}
	return Nothing, "this kernel has no usable Landlock (Linux 6.2), and bubblewrap is not installed or may not make namespaces"
}

func start(method Method, cmd *exec.Cmd, p Policy) (Cell, error) {
	switch method {
	case Landlock:
		return startLandlock(cmd, p)
	case Bubblewrap:
		return startBubblewrap(cmd, p)
	}
	return nil, ErrUnavailable
}
