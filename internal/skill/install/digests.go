package install

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	ignore "github.com/sabhiram/go-gitignore"

	"pinza/internal/filetree"
	"pinza/internal/skill"
	"pinza/internal/text"
)

func sum(data string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }

func isBookkeeping(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return top == ".clawhub" || top == ".clawdhub" || top == ".openclaw"
}

func isProgram(name string, f filetree.File) bool { return skill.IsCode(name, f.Mode()) }

func inInstalledFolder(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), skill.IsInstalled)
}

// published returns the names that ClawHub's digests cover, in their order.
func published(files filetree.Tree) []string {
	var patterns []string
	for _, name := range []string{".gitignore", ".clawhubignore", ".clawdhubignore"} {
		patterns = append(patterns, strings.Split(strings.ToLower(text.Clean(files[name].Data)), "\n")...)
	}
	ignored := ignore.CompileIgnoreLines(patterns...)
	names := slices.DeleteFunc(files.Names(), func(name string) bool {
		hidden := strings.Contains("/"+name, "/.") || strings.Contains("/"+name, "/node_modules/")
		return hidden || files[name].Link != "" || ignored.MatchesPath(strings.ToLower(name))
	})
	slices.SortFunc(names, collate)
	return names
}

// collate is the order of JavaScript's localeCompare for the names that files
// have: punctuation, digits and letters, then accents, then lower case first.
// The full tables would add a megabyte to the program.
func collate(a, b string) int {
	const punctuation = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
	weights := func(s string) (w []rune) {
		for _, r := range text.Fold(s) {
			if i := strings.IndexRune(punctuation, r); i >= 0 {
				r = rune(i - len(punctuation))
			}
			w = append(w, r)
		}
		return w
	}
	swapCase := func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}
	return cmp.Or(slices.Compare(weights(a), weights(b)), cmp.Compare(strings.ToLower(a), strings.ToLower(b)),
		cmp.Compare(strings.Map(swapCase, a), strings.Map(swapCase, b)))
}

func digestLines(files filetree.Tree, line func(name string, f filetree.File) string) string {
	var lines []string
	for _, name := range published(files) {
		lines = append(lines, line(name, files[name]))
	}
	return sum(strings.Join(lines, "\n"))
}

// fingerprint is the digest that ClawHub's own client records.
func fingerprint(files filetree.Tree) string {
	return digestLines(files, func(name string, f filetree.File) string { return name + ":" + f.Sum() })
}

// contentHash is the registry's digest of a folder on GitHub.
func contentHash(files filetree.Tree) string {
	return digestLines(files, func(name string, f filetree.File) string {
		return fmt.Sprint(name, "\x00", len(f.Data), "\x00", f.Sum())
	})
}

// treeSum is the digest that OpenClaw records.
func treeSum(files filetree.Tree) string {
	type entry struct {
		Path   string `json:"path"`
		Type   string `json:"type"`
		SHA256 string `json:"sha256,omitempty"`
	}
	byPath := map[string]entry{}
	for name, f := range files {
		byPath[name] = entry{name, "file", f.Sum()}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			byPath[dir] = entry{Path: dir, Type: "directory"}
		}
	}
	entries := []entry{}
	for _, e := range byPath {
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int { return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/")) })
	var packed bytes.Buffer
	encoder := json.NewEncoder(&packed)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(entries) // text always can be
	return "sha256:" + sum(strings.TrimSpace(packed.String()))
}
