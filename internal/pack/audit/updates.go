package audit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// managers list pending updates from what they have already downloaded.
var managers = []struct {
	argv    []string
	pending string // a line of the output
	exit    int    // a status other than 0 that is no failure
	lists   string // the folder that is written when its lists are refreshed
}{
	{[]string{"apt-get", "--simulate", "-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache=", "-o", "Dir::Log::Planner=", "dist-upgrade"}, `^Inst .*`, 0, "/var/lib/apt/lists"},
	{[]string{"dnf", "--cacheonly", "--quiet", "check-update"}, `^\S+\.\S+ +\S+ +\S+ *$`, 100, ""},
	{[]string{"pacman", "-Qu"}, `^\S+ \S+ -> .*`, 1, "/var/lib/pacman/sync"},
	{[]string{"apk", "version", "--no-network", "-l", "<"}, `^\S+ +< .*`, 0, "/var/cache/apk"},
	{[]string{"softwareupdate", "--list", "--no-scan"}, `^\* Label.*`, 0, ""},
}

const staleLists = 14 * 24 * time.Hour

func (in *inspection) updates() error {
	if _, err := os.Stat(in.path("/run/reboot-required")); err == nil {
		in.found(needsReboot, "")
	}
	for _, m := range managers {
		out, err := in.Run(in.ctx, m.argv...)
		if errors.Is(err, exec.ErrNotFound) {
			continue
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != m.exit) {
			return err
		}
		pending := regexp.MustCompile("(?m)"+m.pending).FindAllString(out, -1)
		security := 0
		for _, line := range pending {
			if strings.Contains(strings.ToLower(line), "-security") {
				security++
			}
		}
		if security > 0 {
			in.found(securityUpdates, "", security)
		} else if pending != nil {
			in.found(otherUpdates, "", len(pending))
		}
		return in.listsAreFresh(m.lists)
	}
	return errors.New("no package manager that Pinza knows could be run")
}

// listsAreFresh keeps old lists from passing for a system that is up to date.
func (in *inspection) listsAreFresh(dir string) error {
	if dir == "" {
		return nil
	}
	var newest time.Time
	lists := 0
	entries, _ := os.ReadDir(in.path(dir))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
		if !entry.IsDir() && entry.Name() != "lock" {
			lists++
		}
	}
	if lists == 0 || in.now.Sub(newest) > staleLists {
		return fmt.Errorf("the package lists in %s are missing or over two weeks old, so newer updates are unknown", dir)
	}
	return nil
}
