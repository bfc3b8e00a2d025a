package skill

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/filetree"
)

var (
	codeExtensions = strings.Fields(`.sh .bash .zsh .fish .py .pyc .pth .js .mjs .cjs .ts .mts .tsx .jsx .rb .pl .pm .php .lua .go .rs .r .awk .ps1
		.applescript .swift .so .node .jar .wasm`)
	codeNames = []string{"skill.md", "package.json", "requirements.txt", "pyproject.toml", "makefile", "origin.json", "source-origin.json"}
	// installedFolders are made by package managers, and not by a skill's author.
	installedFolders = []string{"node_modules", ".git", "venv", ".venv", "__pycache__", "site-packages", ".cache"}
	originFiles      = []string{".clawhub/origin.json", ".clawdhub/origin.json", ".openclaw/source-origin.json"}
)

// IsCode reports whether a file decides what its skill does. The rest is the
// skill's data, which its scripts may change.
func IsCode(name string, mode fs.FileMode) bool {
	name = strings.ToLower(path.Base(name))
	isProgram := mode&0o100 != 0 && path.Ext(name) == ""
	return mode&fs.ModeSymlink != 0 || isProgram || slices.Contains(codeExtensions, path.Ext(name)) || slices.Contains(codeNames, name)
}

// IsInstalled reports whether a folder in a skill holds what was fetched or built for it.
func IsInstalled(folder string) bool { return slices.Contains(installedFolders, folder) }

// Files returns what a skill's folder holds, but for what was installed there.
func Files(dir string) (filetree.Tree, error) {
	return filetree.Read(dir, func(_ string, entry fs.DirEntry) bool { return IsInstalled(entry.Name()) })
}

// code returns the files that a grant is tied to.
func code(dir string) (filetree.Tree, error) {
	return filetree.Read(dir, func(name string, entry fs.DirEntry) bool {
		info, err := entry.Info()
		return IsInstalled(entry.Name()) || slices.Contains(originFiles, name) || err == nil && !entry.IsDir() && !IsCode(name, info.Mode())
	})
}

// Digest returns what changes when a skill's instructions or scripts do, or ""
// if they cannot be read.
func Digest(dir string) string {
	files, err := code(dir)
	if err != nil {
		return ""
	}
	return files.Digest()
}

// isForeign reports whether a skill was installed from elsewhere, by any client.
func isForeign(dir string) bool {
	return slices.ContainsFunc(originFiles, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// ManifestOf reads the SKILL.md among a skill's files.
func ManifestOf(folder string, files filetree.Tree) Manifest {
	data := files["SKILL.md"].Data
	for name, f := range files {
		if data == nil && strings.EqualFold(name, "SKILL.md") {
			data = f.Data
		}
	}
	m, _ := Parse(folder, data)
	return m
}
