//go:build !linux

package install

import "errors"

func exchange(_, _ string) error { return errors.ErrUnsupported }
