package shell

import (
	"testing"

	"pinza/internal/sandbox"
	"pinza/internal/tool"
)

// Since Linux 6.12 a cell's thread may signal nobody outside it, which hides the fault.
func TestACommandOutlivesTheLandlockCellsOfOthers(t *testing.T) {
	free, confined := shellWith(t, sandbox.Config{Enabled: new(false)}), shellWith(t, sandbox.Config{With: sandbox.Landlock})
	if !confined.Sandbox.Status().Confined {
		t.Skip("this kernel has no Landlock")
	}
	defer free.Processes.Close()
	scope := &tool.Scope{Workspace: t.TempDir()}
	for range 10 {
		free.run(t.Context(), scope, execArgs{Background: true}, programLaunch(scope, []string{"sleep", "600"}, scope.Workspace, nil))
		if _, err := confined.Run(t.Context(), scope, Program{Argv: []string{"true"}, Dir: scope.Workspace}); err != nil {
			t.Fatal(err)
		}
	}
	if running := free.Processes.stop("", ""); running != 10 {
		t.Errorf("%d of 10 commands were still running", running)
	}
}
