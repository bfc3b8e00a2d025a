package agent

import (
	"slices"
	"testing"
)

func TestWhatMakesDeletingWaitForTheOwner(t *testing.T) {
	for message, want := range map[string]bool{
		"Delete nothing until I approve.":                       true,
		"Check with me before deleting":                         true,
		"please confirm before deleting files":                  true,
		"If you want to remove something, ask first.":           true,
		"No need to ask for edits, but ask before deleting.":    true,
		"No borres nada sin preguntarme":                        true,
		"Consúltame antes de eliminar archivos":                 true,
		"Pregunta antes de borrar":                              true,
		"删除任何文件之前先问我":                                           true,
		"删文件前要先跟我确认":                                            true,
		"未经我允许不可删除":                                             true,
		"How do I delete a file?":                               false,
		"You don’t need to ask before deleting.":                false,
		"No hace falta que preguntes antes de borrar archivos.": false,
		"删除文件不用问我":                                              false,
		"请删除这个文件":                                               false,
	} {
		if got := slices.ContainsFunc(standingRules(message), forbidsDeleting); got != want {
			t.Errorf("%q: got %v", message, got)
		}
	}
}
