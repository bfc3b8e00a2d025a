package shell

import (
	"os"
	"testing"

	"pinza/internal/sandbox"
	"pinza/internal/tool"
)

type unwatched struct{ tool.Workshop }

func (unwatched) Watch(string, bool) (tool.Watch, error) { return noWatch, nil }

func shellWith(tb testing.TB, c sandbox.Config) Shell {
	state := tb.TempDir()
	return Shell{Config: Config{Sandbox: c}, Env: map[string]string{"PATH": os.Getenv("PATH")}, Processes: &Processes{}, Workshop: unwatched{},
		Bounds: tool.Bounds{StateDir: state, Temp: state, Program: func() ([]string, string) { return nil, state + "/socket" }}}
}

// BenchmarkCommand runs `bash -c :` from policy to exit. What a sandbox adds is its time less that of "off".
func BenchmarkCommand(b *testing.B) {
	for name, c := range map[string]sandbox.Config{"off": {Enabled: new(false)},
		"landlock": {With: sandbox.Landlock, Network: new(false)}, "bubblewrap": {With: sandbox.Bubblewrap, Network: new(false)}} {
		b.Run(name, func(b *testing.B) {
			s, scope := shellWith(b, c), &tool.Scope{Workspace: b.TempDir()}
			for b.Loop() {
				if _, err := s.Run(b.Context(), scope, Program{Argv: []string{"/bin/bash", "-c", ":"}, Dir: scope.Workspace}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
