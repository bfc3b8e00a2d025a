package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// A revision is what is being released.
type revision struct {
	version, commit string
	time            time.Time // the commit's, which every file gets
}

// describe takes the version from a tag such as v1.2.3. A later commit is
// 1.2.3+TIME, which package managers put after that tag and before the next.
func describe() (r revision, err error) {
	git := func(args ...string) (string, error) { return output(exec.Command("git", args...)) }
	head, err := git("log", "-1", "--no-show-signature", "--format=%H %ct")
	if err != nil {
		return r, fmt.Errorf("a release is built from a git checkout: %w", err)
	}
	var seconds int64
	if _, err := fmt.Sscan(head, &r.commit, &seconds); err != nil {
		return r, err
	}
	r.commit, r.time, r.version = r.commit[:12], time.Unix(seconds, 0).UTC(), "0.0.0"
	if tag, err := git("describe", "--tags", "--match", "v[0-9]*", "--abbrev=0"); err == nil {
		r.version = strings.TrimPrefix(tag, "v")
	}
	if _, err := git("describe", "--tags", "--match", "v[0-9]*", "--exact-match"); err != nil {
		r.version += r.time.Format("+20060102150405")
	}
	changes, err := git("status", "--porcelain", "--untracked-files=no")
	if changes != "" {
		r.commit += ", modified"
	}
	return r, err
}
