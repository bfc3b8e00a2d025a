// Package browser drives Chromium: one process for each named profile, started
// when a page is wanted and closed when none has been for a while.
package browser

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"pinza/internal/config"
	"pinza/internal/fetch"
)

// Config is the `browser` block.
type Config struct {
	Enabled        *bool          `key:"enabled"`        // nil: true
	Path           string         `key:"executablePath"` // empty: found on PATH
	CDPURL         string         `key:"cdpUrl"`         // a running browser to use instead
	Headless       *bool          `key:"headless"`       // nil: true
	NoSandbox      bool           `key:"noSandbox"`
	ExtraArgs      []string       `key:"extraArgs"`
	DefaultProfile string         `key:"defaultProfile"`         // empty: the agent's id
	MaxTabs        int            `key:"maxTabs" min:"1"`        // of each profile; 0: 6
	Idle           config.Seconds `key:"idleSeconds" min:"1"`    // 0: 300
	Timeout        config.Seconds `key:"timeoutSeconds" min:"1"` // of one step; 0: 30
	Profiles       map[string]struct {
		CDPURL string `key:"cdpUrl"`
	} `key:"profiles"`
}

// On reports whether the browser may be used.
func (c Config) On() bool { return c.Enabled == nil || *c.Enabled }

func (c Config) timeout() time.Duration { return cmp.Or(c.Timeout, 30).Duration() }
func (c Config) maxTabs() int           { return cmp.Or(c.MaxTabs, 6) }

// ErrAbsent means that there is no browser to drive.
var ErrAbsent = errors.New("no browser is available: install Chromium, or set browser.executablePath or browser.cdpUrl")

func (c Config) executable() (string, error) {
	if c.Path != "" {
		path, err := exec.LookPath(c.Path)
		if err != nil {
			return "", fmt.Errorf("browser.executablePath: %w", err)
		}
		return path, nil
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "brave-browser", "microsoft-edge",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrAbsent
}

// A Profile is a set of cookies, and the rules under which its pages are loaded.
type Profile struct {
	Pool   *Pool
	Config Config
	Name   string
	Policy fetch.Policy // holds for every request that a page makes
	Forget bool         // each page starts with no cookie, and leaves none
}

func (p Profile) cdpURL() string { return cmp.Or(p.Config.Profiles[p.Name].CDPURL, p.Config.CDPURL) }

// CheckName refuses what cannot be a profile's folder.
func CheckName(name string) error {
	if name == "" || len(name) > 80 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fmt.Errorf("%q cannot name a browser profile: use lower-case letters, digits, - and _", name)
	}
	return nil
}
