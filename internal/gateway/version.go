package gateway

import (
	"runtime/debug"
	"strings"
)

// Version returns the version that the Go toolchain stamped into this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return "devel"
}
