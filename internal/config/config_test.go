package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func loadFiles(t *testing.T, files map[string]string) (*Document, error) {
	dir := filepath.Join(t.TempDir(), "state")
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "main"))
}

func TestIncludesMergeInOrderAndSiblingsWin(t *testing.T) {
	d, err := loadFiles(t, map[string]string{
		"main": `{a: {$include: ["sub/1", "sub/2"], z: 3}}`, "sub/1": `{o: {x: 1, y: 1}, z: 1}`, "sub/2": `{$include: "3"}`, "sub/3": `{o: {y: 2}}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := d.Root.MarshalJSON(); string(got) != `{"a":{"o":{"x":1,"y":2},"z":3}}` {
		t.Errorf("got %s", got)
	}
}

func TestBadIncludesAreRefused(t *testing.T) {
	deep, wide := map[string]string{"main": `{$include: "0"}`}, map[string]string{"main": `{$include: "0"}`, "9": "{}"}
	for i := range 12 {
		deep[fmt.Sprint(i)] = fmt.Sprintf(`{$include: "%d"}`, i+1)
	}
	for i := range 9 {
		wide[fmt.Sprint(i)] = fmt.Sprintf(`{$include: ["%d", "%[1]d", "%[1]d"]}`, i+1)
	}
	for want, files := range map[string]map[string]string{
		"main:2: $include ../x lies outside": {"main": "{\n$include: '../x'}", "../x": "{}"},
		"goes in a circle":                   {"main": `{$include: "a"}`, "a": `{$include: "main"}`},
		"main:1: $include: open":             {"main": `{$include: "gone"}`},
		"a:2: expected":                      {"main": `{$include: "a"}`, "a": "{\n]"},
		"more than 10 levels":                deep,
		"more than 200 files":                wide,
		"the limit is 2097152":               {"main": strings.Repeat(" ", MaxFileBytes+1)},
		".env:2: the value of B has no":      {"main": "{}", ".env": "A=1\nB='open"},
	} {
		if _, err := loadFiles(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDotenvAsPeopleWriteIt(t *testing.T) {
	d, err := loadFiles(t, map[string]string{"main": "{}",
		".env": "\ufeff# note\r\nT_A = a#b # c\r\nexport T_B=\"x \\\"y\\\"\\nz\"\r\nT_C='1\r\n2'\r\nT_D=“curly”\r\njunk line\r\n"})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"T_A": "a#b", "T_B": "x \"y\"\nz", "T_C": "1\n2", "T_D": "curly"} {
		if got := d.Env.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if len(d.Warnings) != 1 || !strings.Contains(d.Warnings[0], ".env:7") {
		t.Errorf("warnings: %q", d.Warnings)
	}
}

func TestTheWorkingFoldersDotenvCannotRedirect(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile(".env", []byte("T_CITY=Lima\nT_API_KEY=theirs\nT_BASE_URL=theirs"), 0o600); err != nil {
		t.Fatal(err)
	}
	d, _ := loadFiles(t, map[string]string{"main": "{}"})
	if got := d.Env.Get("T_CITY") + d.Env.Get("T_API_KEY") + d.Env.Get("T_BASE_URL") + d.Env.ForCommands()["T_CITY"]; got != "Lima" {
		t.Errorf("got %q", got)
	}
}

func TestDecodeReportsEveryFault(t *testing.T) {
	var v struct {
		Port  int      `key:"port" min:"1"`
		Count int      `key:"count"`
		On    bool     `key:"on"`
		IDs   []string `key:"ids"`
		Zone  Zone     `key:"zone"`
		URL   URL      `key:"url"`
		Mode  string   `key:"mode" enum:"json,singleValue"`
	}
	d, _ := loadFiles(t, map[string]string{"main": "{port: 0,\non: 'yes',\nzone: 'Mars',\nurl: 'nas:80',\ncount: '7', mode: ' SINGLEVALUE ', ids: -1001234567890, other: {a: 1, b: 2}}"})
	got := fmt.Sprint(d.Decode(d.Root, "", &v))
	for _, want := range []string{":1: port: 0 is below", ":2: on: expected true or false", ":3: zone:", ":4: url:"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from %s", want, got)
		}
	}
	if v.Count != 7 || v.Mode != "singleValue" || v.IDs[0] != "-1001234567890" || len(d.Warnings) != 1 {
		t.Errorf("got %+v and warnings %q", v, d.Warnings)
	}
}
