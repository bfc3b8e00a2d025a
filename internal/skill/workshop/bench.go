package workshop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/sandbox"
	"pinza/internal/skill"
	"pinza/internal/tool"
)

// A Bench is the shop as one agent's tools see it. It is their tool.Workshop.
type Bench struct {
	*Shop
	Config           skill.WorkshopConfig
	Agent, Workspace string
	Roots            []string // of its skills
	Instructions     []string // the names of the files that make its prompt
}

// target returns the folder of the skill that a file belongs to, or "".
func (b Bench) target(file string) string {
	for _, root := range b.Roots {
		root = disk.Real(root)
		if root == file || !disk.Within(root, file) {
			continue
		}
		return skillFolder(root, file, func(dir string) bool {
			_, err := os.Lstat(filepath.Join(dir, "SKILL.md"))
			return err == nil || strings.EqualFold(filepath.Join(dir, "SKILL.md"), file)
		})
	}
	return ""
}

// Holds implements tool.Workshop.
func (b Bench) Holds(file string) bool { return b.target(file) != "" }

// Draft implements tool.Workshop.
func (b Bench) Draft(file string) ([]byte, bool) {
	target := b.target(file)
	if target == "" {
		return nil, false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	p, _ := b.pendingFor(b.Agent, target)
	f, ok := p.Files[strings.TrimPrefix(file, target+"/")]
	return f.Data, ok
}

// Propose implements tool.Workshop.
func (b Bench) Propose(file string, data []byte) (string, error) {
	target := b.target(file)
	name := strings.TrimPrefix(file, target+"/")
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settle()
	earlier, pending := b.pendingFor(b.Agent, target)
	switch maxBytes, maxPending := cmp.Or(b.Config.MaxSkillBytes, 40_000), cmp.Or(b.Config.MaxPending, 50); {
	case name == "SKILL.md" && len(data) > maxBytes:
		return "", fmt.Errorf("a proposed SKILL.md may have %d bytes (skills.workshop.maxSkillBytes)", maxBytes)
	case earlier.ID == "" && pending >= maxPending:
		return "", fmt.Errorf("%d proposals already wait for the owner (skills.workshop.maxPending)", pending)
	}
	info, err := os.Stat(file)
	executable := earlier.Files[name].Executable || err == nil && info.Mode()&0o100 != 0 || strings.HasPrefix(string(data), "#!")
	p, err := b.amend(b.Agent, target, filetree.Tree{name: {Data: data, Executable: executable}}, nil)
	return p.notice(), err
}

// Instructs implements tool.Workshop.
func (b Bench) Instructs(file string) bool {
	return slices.ContainsFunc(b.Instructions, func(name string) bool {
		return strings.EqualFold(disk.Real(filepath.Join(b.Workspace, name)), file)
	})
}

// Watch implements tool.Workshop.
func (b Bench) Watch(own string, wary bool) (tool.Watch, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settle()
	var open []*guard
	end := func() {
		for _, g := range open {
			g.close(own)
		}
	}
	for _, g := range b.guardsFor(own) {
		if err := g.open(b.Agent, own); err != nil {
			end()
			return nil, err
		}
		open = append(open, g)
	}
	var instructions filetree.Tree
	if wary {
		instructions = b.readInstructions()
	}
	return func(last bool) (string, *tool.Need) {
		b.mu.Lock()
		defer b.mu.Unlock()
		var notes []string
		for _, g := range open {
			b.restore(g, g.commands == 1)
			for _, p := range g.made {
				notes = append(notes, p.notice())
			}
			g.made = nil
		}
		if last {
			end()
		}
		if !wary {
			return strings.Join(notes, "\n"), nil
		}
		held, need := b.restoreInstructions(instructions)
		return strings.Join(append(notes, held...), "\n"), need
	}, nil
}

// guardsFor returns a guard for each folder of skills that a command can write to.
func (b Bench) guardsFor(own string) (guards []*guard) {
	workspace := disk.Real(b.Workspace)
	var covered []string
	for _, root := range b.Roots {
		for _, pair := range [][2]string{{b.Workspace, root}, {workspace, disk.Real(root)}} {
			top, err := filepath.Rel(pair[0], pair[1])
			if dir := filepath.Join(workspace, top); err == nil && filepath.IsLocal(top) && top != "." && !sandbox.Within(covered, dir) {
				guards = append(guards, b.guardOf(workspace, top))
				covered = append(covered, dir)
			}
		}
	}
	if own != "" && !sandbox.Within(covered, own) {
		guards = append(guards, b.guardOf(filepath.Dir(own), filepath.Base(own)))
	}
	return guards
}

func (b Bench) readInstructions() filetree.Tree {
	files := filetree.Tree{}
	root, err := os.OpenRoot(b.Workspace)
	if err != nil {
		return files
	}
	defer root.Close()
	for _, name := range b.Instructions {
		if info, err := root.Lstat(name); err == nil {
			files[name], _ = filetree.ReadFile(root, name, info) // what cannot be read instructs nobody
		}
	}
	return files
}

// restoreInstructions puts back the files that make the prompt. What they had
// become is kept, and the first such change is put to the owner.
func (b Bench) restoreInstructions(before filetree.Tree) (notes []string, need *tool.Need) {
	now := b.readInstructions()
	for _, name := range differing(before, now) {
		file := filepath.Join(b.Workspace, name)
		kept := filepath.Join(b.Dir, "held", time.Now().Format("20060102-150405-")+name)
		err := disk.Write(kept, now[name].Data, 0o600)
		if _, was := before[name]; was {
			err = errors.Join(err, filetree.Tree{name: before[name]}.Write(b.Workspace))
		} else {
			err = errors.Join(err, os.RemoveAll(file))
		}
		b.Log.Warn("a command changed the agent's instructions after outside text, and they were put back", "file", file, "kept", kept, "error", err)
		notes = append(notes, "The change to "+name+" was undone: after outside text, it needs the owner's approval.")
		if need == nil && len(now[name].Data) > 0 {
			need = tool.Replacing(file, string(before[name].Data), string(now[name].Data))
		}
	}
	return notes, need
}
