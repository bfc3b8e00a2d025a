package install

import (
	"testing"

	"pinza/internal/filetree"
)

func TestSources(t *testing.T) {
	for spec, want := range map[string]source{
		"@Ana/Tides":                          {kind: fromRegistry, owner: "ana", slug: "tides"},
		"git:ana/tides@v1":                    {kind: fromGit, address: "https://hub.example/ana/tides.git", ref: "v1"},
		"git:ana/tides#feature/x":             {kind: fromGit, address: "https://hub.example/ana/tides.git", ref: "feature/x"},
		"git@code.example:ana/tides.git@main": {kind: fromGit, address: "git@code.example:ana/tides.git", ref: "main"},
		"https://me:pw@code.example/a/t.git":  {kind: fromGit, address: "https://me:pw@code.example/a/t.git"},
		"git:code.example/ana/tides":          {kind: fromGit, address: "https://code.example/ana/tides"},
		"git://code.example/tides":            {kind: fromGit, address: "git://code.example/tides"},
		"skills-sh:ana/all/tides":             {kind: fromGit, address: "https://hub.example/ana/all.git", slug: "tides"},
		"../tides":                            {kind: fromPath, address: "/a/tides"},
	} {
		want.spec = spec
		if got, err := parseSource(spec, "/a/b", "https://hub.example"); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", spec, got, err)
		}
	}
	for _, spec := range []string{"", "a/b/c", "git:--upload-pack=x", "git:a/b@-x", "git:", "@/x"} {
		if got, err := parseSource(spec, "/", ""); err == nil {
			t.Errorf("%q: got %+v", spec, got)
		}
	}
}

func TestTheTreeDigestIsDepthFirst(t *testing.T) {
	empty := filetree.File{}.Sum()
	want := "sha256:" + sum(`[{"path":"a","type":"directory"},{"path":"a/b","type":"file","sha256":"`+empty+`"},{"path":"a-&","type":"file","sha256":"`+empty+`"}]`)
	if got := treeSum(filetree.Tree{"a-&": {}, "a/b": {}}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
