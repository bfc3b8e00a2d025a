package audit

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const sshdConfig = "/etc/ssh/sshd_config"

// sshSettings are read as sshd reads them: the first value of a keyword holds.
type sshSettings struct {
	global  map[string]string
	matched map[string][]string // values for some users or addresses
}

func (in *inspection) ssh() error {
	s := sshSettings{map[string]string{}, map[string][]string{}}
	if err := s.read(in.Host, sshdConfig, false, 0); errors.Is(err, fs.ErrNotExist) {
		if sockets, _ := in.listening(); slices.ContainsFunc(sockets, func(s socket) bool { return s.Port() == 22 }) {
			return errors.New("something listens on port 22, but there is no " + sshdConfig)
		}
		return nil // it has no SSH server
	} else if err != nil {
		return err
	}
	allows := func(keyword, usual string) bool {
		return cmp.Or(s.global[keyword], usual) == "yes" || slices.Contains(s.matched[keyword], "yes")
	}
	if allows("passwordauthentication", "yes") || allows("usepam", "no") && allows("kbdinteractiveauthentication", "yes") {
		in.found(sshPasswords, "")
	}
	if allows("permitrootlogin", "prohibit-password") {
		in.found(sshRoot, "")
	}
	if allows("permitemptypasswords", "no") {
		in.found(sshEmpty, "")
	}
	return nil
}

func (s sshSettings) read(h Host, name string, inMatch bool, depth int) error {
	content, err := h.read(name)
	if depth > 16 {
		return errors.New(name + " includes itself")
	}
	for line := range strings.Lines(content) {
		words := strings.Fields(strings.NewReplacer("=", " ", `"`, "").Replace(line))
		if len(words) < 2 || strings.HasPrefix(words[0], "#") {
			continue
		}
		keyword := strings.Replace(strings.ToLower(words[0]), "challengeresponse", "kbdinteractive", 1) // its old name
		value := strings.ToLower(words[1])
		switch {
		case keyword == "match":
			inMatch = value != "all"
		case keyword == "include":
			err = cmp.Or(err, s.include(h, words[1:], inMatch, depth))
		case inMatch:
			s.matched[keyword] = append(s.matched[keyword], value)
		case s.global[keyword] == "":
			s.global[keyword] = value
		}
		if err != nil {
			break
		}
	}
	return err
}

func (s sshSettings) include(h Host, patterns []string, inMatch bool, depth int) error {
	for _, pattern := range patterns {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(filepath.Dir(sshdConfig), pattern)
		}
		if _, err := os.ReadDir(h.path(filepath.Dir(pattern))); errors.Is(err, fs.ErrPermission) {
			return err // Glob would pass over it in silence
		}
		names, _ := fs.Glob(os.DirFS(h.Root), strings.TrimPrefix(filepath.Clean(pattern), "/"))
		for _, name := range names {
			if err := s.read(h, "/"+name, inMatch, depth+1); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
