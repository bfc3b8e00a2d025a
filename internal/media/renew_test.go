package media

import (
	"os"
	"testing"
	"time"
)

func TestAFileSentAgainIsKeptAsLongAsANewOne(t *testing.T) {
	folder, old := Folder(t.TempDir()), time.Now().AddDate(-1, 0, 0)
	file, _ := folder.SaveFile("a.txt", []byte("x"))
	if err := os.Chtimes(file.Path, old, old); err != nil {
		t.Fatal(err)
	}
	_, err := folder.SaveFile("a.txt", []byte("x"))
	if info, _ := os.Stat(file.Path); err != nil || time.Since(info.ModTime()) > time.Hour {
		t.Errorf("%v, %v", info.ModTime(), err)
	}
}
