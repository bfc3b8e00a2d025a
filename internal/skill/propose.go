package skill

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/sandbox"
	"pinza/internal/text"
)

// maxFollowed is how many scripts outside its folder are read for one skill.
const maxFollowed = 20

type usePatterns struct{ network, path, variable, writing *regexp.Regexp }

var uses = sync.OnceValue(func() usePatterns {
	return usePatterns{
		network:  regexp.MustCompile(`\b(curl|wget|ssh|scp|npx|uvx|yt-dlp|gh|git (clone|pull|push|fetch)|(pip3?|npm) install)\s|\bfetch\(|\b(urllib|requests|httpx|aiohttp|axios|smtplib|imaplib|http\.client|socket)\b[.\s]|["'(]https?://|node:(https?|net)\b`),
		path:     regexp.MustCompile("(?:^|[\\s\"'`=(])((?:~|\\$HOME|\\$\\{HOME\\}|/home/\\w+|/root|/mnt|/srv|/media|/var/(?:lib|log|www)|/data)/[^\\s\"'`;|&<>()$*{},]+)"),
		variable: regexp.MustCompile(`(?:\$\{?|environ(?:\.get)?[\[(]["']|getenv\(["']|process\.env(?:\.|\[["'])|ENV\[["'])([A-Z][A-Z0-9_]{2,})`),
		writing:  regexp.MustCompile(`>\s*["']?(~|\$|/)|\b(mkdir|makedirs|touch|tee|write_text|writeFile\w*|appendFile\w*|sqlite3|--output|-o)\b|["'][wa]b?["']`),
	}
})

// Wanted returns what the skill in a folder needs: what it declares or, if that
// is nothing, what its text and its scripts use.
func Wanted(dir string, m Manifest, getenv func(string) string) sandbox.Permissions {
	files, _ := code(dir) // what cannot be read asks for nothing
	return WantedBy(files, m, getenv)
}

// WantedBy is Wanted for a skill that is not on disk.
func WantedBy(files filetree.Tree, m Manifest, getenv func(string) string) sandbox.Permissions {
	if !m.Permissions.IsZero() {
		return Grantable(m.Permissions.And(m.keys()))
	}
	u := usage{Permissions: m.keys(), getenv: getenv}
	for _, name := range files.Names() {
		if f := files[name]; strings.EqualFold(name, "SKILL.md") {
			u.read(commandsIn(text.Clean(f.Data)))
		} else if IsCode(name, 0) && !strings.HasSuffix(name, ".json") || f.Executable && f.IsText() {
			u.read(string(f.Data))
		}
	}
	for _, c := range m.Commands {
		u.read(strings.Join(c.Run, " ") + " ")
	}
	wanted := Grantable(u.And(sandbox.Permissions{}))
	wanted.Read = wanted.Beyond(sandbox.Permissions{Read: wanted.Write}).Read
	return wanted
}

// commandsIn returns a page's code blocks and code spans, and its lines that
// name a script. A link in its prose is for the reader.
func commandsIn(page string) string {
	var commands strings.Builder
	inBlock := false
	for line := range strings.Lines(page) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inBlock = !inBlock
		} else if inBlock || strings.Contains(line, "~/") || strings.Contains(line, "curl ") {
			commands.WriteString(line)
		} else {
			for _, span := range codeSpans(line) {
				commands.WriteString(span + " \n")
			}
		}
	}
	return commands.String()
}

// A usage is what has been seen of a skill's needs.
type usage struct {
	sandbox.Permissions
	getenv   func(string) string
	followed []string
}

func (u *usage) read(source string) {
	u.Network = u.Network || uses().network.MatchString(source)
	for _, match := range uses().variable.FindAllStringSubmatch(source, -1) {
		name := match[1]
		given := sandbox.IsPlain(name) || name == "PWD" || name == "TMPDIR"
		expected := u.getenv(name) != "" || config.IsSecretName(name) && !strings.Contains(source, name+"=")
		if expected && !given {
			u.Env = append(u.Env, name)
		}
	}
	for line := range strings.Lines(source) {
		for _, match := range uses().path.FindAllStringSubmatch(line, 8) {
			typed := strings.NewReplacer("${HOME}", "~", "$HOME", "~").Replace(strings.TrimRight(match[1], ".:/"))
			u.notePath(typed, uses().writing.MatchString(line))
		}
	}
}

// follow reads a script that lies outside the skill's folder, once.
func (u *usage) follow(path string) {
	if len(u.followed) == maxFollowed || slices.Contains(u.followed, path) || sandbox.Within(sandbox.Credentials(), disk.Real(path)) {
		return
	}
	u.followed = append(u.followed, path)
	if data, err := disk.Read(path, 1<<20); err == nil {
		u.read(string(data))
	}
}

// notePath asks for the folder of a file, since a script has neighbours, but
// never for the home or one of the folders that all programs share.
func (u *usage) notePath(typed string, written bool) {
	path := disk.Abs("/", typed)
	info, err := os.Stat(path)
	script := IsCode(path, 0)
	if script && err == nil {
		u.follow(path)
	}
	shared := func(dir string) bool {
		return slices.Contains([]string{"~", "~/.config", "~/.local", "~/.local/share", "~/.local/bin", "~/.cache"}, dir) ||
			strings.Count(dir, "/") < 2 && dir[0] == '/' || disk.Within(disk.Abs("/", dir), disk.Abs("/", "~"))
	}
	if isFile := err == nil && !info.IsDir() || err != nil && filepath.Ext(typed) != ""; isFile && !shared(filepath.Dir(typed)) {
		typed = filepath.Dir(typed)
	}
	switch base := filepath.Base(typed); {
	case shared(typed), strings.HasSuffix(base, "rc") && base[0] == '.', strings.HasSuffix(base, "profile"): // set-up notes name the shell's files
	case written && !script:
		u.Write = append(u.Write, typed)
	default:
		u.Read = append(u.Read, typed)
	}
}
