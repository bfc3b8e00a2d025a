package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesFile = "THIRD-PARTY-NOTICES"

const copyleft = `
It links a library under the GNU GPL, version 3, so this program as a whole may be passed on only under
that licence, with its source. That is the commit named above, and the modules that "go mod vendor" gathers there.
`

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|copyright|notice|patents|unlicense)([-._].*)?$`)

// notices returns the licences of all that is linked into a target's program.
func (r *release) notices(t target) ([]byte, error) {
	modules, err := r.linked(t)
	if err != nil {
		return nil, err
	}
	var texts bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		m, before := modules[name], texts.Len()
		for _, dir := range slices.Sorted(maps.Keys(m.folders)) {
			entries, err := os.ReadDir(filepath.Join(m.root, dir))
			for _, e := range entries {
				if licenceName.MatchString(e.Name()) && !e.IsDir() && filepath.Ext(e.Name()) != ".go" {
					text, unread := os.ReadFile(filepath.Join(m.root, dir, e.Name()))
					err = errors.Join(err, unread)
					fmt.Fprintf(&texts, "\n\n======== %s: %s\n\n%s", name, filepath.Join(dir, e.Name()), text)
				}
			}
			if err != nil {
				return nil, err
			}
		}
		if texts.Len() == before {
			return nil, fmt.Errorf("%s has no licence file in %s", name, m.root)
		}
	}
	head := fmt.Appendf(nil, "Pinza %s (%s) holds the software below.\n", r.version, r.commit)
	if bytes.Contains(texts.Bytes(), []byte("GNU GENERAL PUBLIC LICENSE")) {
		head = append(head, copyleft...)
	}
	return append(head, texts.Bytes()...), nil
}

// A module has the folders of its linked packages, and those above them, relative to its root.
type module struct {
	root    string
	folders map[string]bool
}

// linked returns the modules of a target's program by name and version, and Go itself.
func (r *release) linked(t target) (map[string]module, error) {
	toolchain, err := output(exec.Command("go", "env", "GOVERSION", "GOROOT"))
	if err != nil {
		return nil, err
	}
	version, root, _ := strings.Cut(toolchain, "\n")
	if _, err := os.Stat(filepath.Join(root, "LICENSE")); err != nil {
		root = filepath.Dir(root) // where Homebrew keeps it
	}
	modules := map[string]module{version: {root, map[string]bool{".": true}}}
	const format = "{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	packages, err := output(r.goCommand(t, "list", "-deps", "-f", format, "./cmd/pinza"))
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(packages, "\n") {
		fields := strings.Split(line, "\t")
		name, root := fields[0], fields[1]
		if modules[name].root == "" {
			modules[name] = module{root, map[string]bool{".": true}}
		}
		for dir := filepath.Clean("." + strings.TrimPrefix(fields[2], root)); dir != "."; dir = filepath.Dir(dir) {
			modules[name].folders[dir] = true
		}
	}
	return modules, nil
}
