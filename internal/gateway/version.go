package gateway

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// release is set by the linker, for scripts/release.
var release string

// Version returns the version and the commit: a release's, or else those that the Go toolchain stamped.
func Version() string {
	if release != "" {
		return release
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" {
		return "devel"
	}
	version := strings.Trim(info.Main.Version, "()")
	for _, s := range info.Settings {
		if commit := fmt.Sprintf("%.12s", s.Value); s.Key == "vcs.revision" && !strings.Contains(version, commit) { // only a tag lacks it
			return version + " (" + commit + ")"
		}
	}
	return version
}
