package workspace

import "bytes"

// IsStarter reports whether a file is still as a new workspace got it.
func IsStarter(name string, data []byte) bool {
	given, err := starter.ReadFile("starter/" + name)
	return err == nil && bytes.Equal(given, data)
}
