package gateway

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// Version returns the version and the commit that the Go toolchain stamped into this build.
func Version() string {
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
