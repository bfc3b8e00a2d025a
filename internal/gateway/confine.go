package gateway

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"pinza/internal/fetch"
	"pinza/internal/responder"
	"pinza/internal/skill/workshop"
	"pinza/internal/tool"
	"pinza/internal/tool/files"
	"pinza/internal/tool/shell"
	"pinza/internal/workspace"
)

func (g *Gateway) bounds(s *settings, as agentSettings) tool.Bounds {
	b := tool.Bounds{StateDir: string(g.state), Temp: g.state.Path("tmp", as.id), Read: as.Tools.FS.AllowRead, Write: as.Tools.FS.AllowWrite,
		Readable: []string{g.spillDir(), string(g.media().Inbound(as.id))},
		Program: func() ([]string, string) {
			self, _ := os.Executable() // linkSelf has warned if there is none
			return []string{g.scriptBin(), self}, g.host.Socket()
		}}
	for _, root := range g.skillRoots(s, as) {
		b.Roots = append(b.Roots, root.Dir)
	}
	return b
}

func (g *Gateway) bench(s *settings, as agentSettings) workshop.Bench {
	return workshop.Bench{Shop: &g.workshop, Config: s.Skills.Workshop, Agent: as.id, Workspace: as.Workspace,
		Roots: g.bounds(s, as).Roots, Instructions: append(workspace.Instructions(), responder.FileName)}
}

func (g *Gateway) shell(s *settings, as agentSettings) shell.Shell {
	return shell.Shell{Config: as.Tools.Exec, Env: s.doc.Env.ForCommands(), Vars: s.doc.Env.Written(), Getenv: s.doc.Env.Get,
		AskBefore: tool.Policy{s.Tools.Rules, as.Tools.Rules}.AskBefore(), Bounds: g.bounds(s, as), Workshop: g.bench(s, as),
		Processes: &g.processes, Bin: g.scriptBin}
}

func (g *Gateway) reach(s *settings, as agentSettings) files.Files {
	return files.Files{
		Config: as.Tools.FS, Bounds: g.bounds(s, as), Workshop: g.bench(s, as), Media: g.media(),
		Web: sync.OnceValue(func() *http.Client { return fetch.NewClient(as.Tools.Web.Fetch.Policy) }),
	}
}

// linkSelf returns a folder with this program under the names that scripts call.
func (g *Gateway) linkSelf() string {
	dir := g.state.Path("bin")
	self, err := os.Executable()
	err = errors.Join(err, os.MkdirAll(dir, 0o700))
	for _, name := range []string{"pinza", "openclaw", "auto-responder"} {
		link := filepath.Join(dir, name)
		if info, absent := os.Lstat(link); err != nil || absent == nil && info.Mode().IsRegular() {
			continue // the program may be installed right there
		}
		_ = os.Remove(link)
		err = os.Symlink(self, link)
	}
	if err != nil {
		g.log.Warn("scripts may not find the pinza command", "error", err)
	}
	return dir
}
