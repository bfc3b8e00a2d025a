package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"sync"

	"pinza/internal/disk"
)

var namespaces = []string{"--unshare-all", "--die-with-parent", "--cap-drop", "ALL"}

// bubblewrap returns the program if it works here. It is not looked for on
// PATH, where a command may be able to write.
var bubblewrap = sync.OnceValue(func() string {
	for _, program := range []string{"/usr/bin/bwrap", "/usr/local/bin/bwrap", "/run/current-system/sw/bin/bwrap"} {
		if exec.Command(program, slices.Concat(namespaces, []string{"--ro-bind", "/", "/", "--proc", "/proc", program, "--version"})...).Run() == nil {
			return program
		}
	}
	return ""
})

// A mount is one step in building the command's view of the files.
type mount struct {
	at   string
	args []string
}

func startBubblewrap(cmd *exec.Cmd, p Policy) (Cell, error) {
	var mounts []mount
	bind := func(how string, paths ...string) {
		for _, path := range paths {
			if target, err := os.Readlink(path); err == nil {
				mounts = append(mounts, mount{path, []string{"--symlink", target, path}})
			} else if path != "" {
				mounts = append(mounts, mount{path, []string{how, path, path}})
			}
		}
	}
	bind("--ro-bind-try", slices.Concat(systemFolders, p.Read, p.Sockets)...)
	if p.Network {
		bind("--ro-bind-try", resolverFolders...)
	}
	bind("--bind-try", slices.Concat(p.Write, p.Scratch, []string{p.Temp})...)
	var last []string
	for _, path := range p.closed() {
		info, err := os.Stat(path)
		switch {
		case err != nil, !slices.ContainsFunc(mounts, func(m mount) bool { return disk.Within(m.at, path) }),
			slices.ContainsFunc(mounts, func(m mount) bool { return m.at == path }):
		case info.IsDir():
			mounts = append(mounts, mount{path, []string{"--tmpfs", path}})
			last = append(last, "--remount-ro", path)
		default:
			mounts = append(mounts, mount{path, []string{"--ro-bind", os.DevNull, path}})
		}
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(len(a.at), len(b.at)) }) // a folder before what it holds

	args := append([]string{bubblewrap()}, namespaces...)
	if p.Network {
		args = append(args, "--share-net")
	}
	for _, m := range mounts {
		args = append(args, m.args...)
	}
	args = slices.Concat(args, last, []string{"--proc", "/proc", "--dev", "/dev", "--remount-ro", "/", "--chdir", disk.Real(cmd.Dir), "--", cmd.Path}, cmd.Args[1:])
	cmd.Path, cmd.Args = args[0], args
	return namespace{}, cmd.Start()
}

// A namespace ends with its command, and takes every process along.
type namespace struct{}

func (namespace) Occupied() bool { return false }
func (namespace) Close()         {}
