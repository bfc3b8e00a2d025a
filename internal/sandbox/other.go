//go:build !linux

package sandbox

import (
	"os/exec"
	"runtime"
)

func choose(Method) (Method, string) { return Nothing, "Pinza has no sandbox for " + runtime.GOOS }

func start(Method, *exec.Cmd, Policy) (Cell, error) { return nil, ErrUnavailable }
