// Package setup makes a fresh machine ready: the state folder, a token, and a
// model found without questions where one can be.
package setup

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/text"
)

// State is the state folder. Its methods name what is in it.
type State string

// Locate returns the state folder that the environment names.
func Locate() (State, error) {
	dir := disk.Abs("", cmp.Or(os.Getenv("PINZA_STATE_DIR"), "~/.pinza"))
	if strings.HasPrefix(dir, "~") {
		return "", errors.New("there is no home folder; set HOME or PINZA_STATE_DIR")
	}
	dir, err := filepath.Abs(dir)
	return State(dir), err
}

// Path returns a path inside the folder.
func (s State) Path(names ...string) string {
	return filepath.Join(append([]string{string(s)}, names...)...)
}

// Config returns the configuration file.
func (s State) Config() string { return s.Path("pinza.json") }

// Log returns the log file.
func (s State) Log() string { return s.Path("logs", "pinza.log") }

// NewToken returns a secret for the gateway.
func NewToken() string { return strings.ToLower(rand.Text() + rand.Text()) }

// Create makes the folder and its configuration, unless they are there.
func (s State) Create() error {
	if err := os.MkdirAll(s.Path("skills"), 0o700); err != nil {
		return fmt.Errorf("create the state folder: %w", err)
	}
	auth := "    auth: { token: \"" + NewToken() + "\" },\n"
	if TokenFrom(os.Getenv) != "" {
		auth = ""
	}
	return config.Create(s.Config(), "// Pinza's configuration, in JSON5. Edit it here or with `pinza config set`.\n{\n  gateway: {\n"+auth+"  },\n}\n")
}

// TokenFrom returns the gateway's token from the environment, or "".
func TokenFrom(getenv func(string) string) string {
	return cmp.Or(getenv("PINZA_GATEWAY_TOKEN"), getenv("OPENCLAW_GATEWAY_TOKEN"))
}

// SaveKey adds a variable to the folder's .env file.
func (s State) SaveKey(name, value string) error {
	if value == "" || strings.ContainsAny(value, " \t\r\n'\"#") {
		return errors.New("a key is one word, with no spaces or quotes")
	}
	data, err := disk.Read(s.Path(".env"), config.MaxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	src, encoding := text.Decode(data)
	if src != "" && !strings.HasSuffix(src, "\n") {
		src += "\n"
	}
	return disk.Write(s.Path(".env"), encoding.Encode(src+name+"="+value+"\n"), 0o600)
}
