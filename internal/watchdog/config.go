package watchdog

import (
	"cmp"
	"errors"
	"net"
	"time"

	"pinza/internal/config"
)

// Config is the `watchdog` block.
type Config struct {
	Interval   config.Seconds `key:"intervalSeconds" min:"1"` // 0: 30
	Timeout    config.Seconds `key:"timeoutSeconds" min:"1"`  // of one check; 0: 10
	Stall      config.Seconds `key:"stallSeconds" min:"1"`    // without progress; 0: 180
	Backoff    config.Seconds `key:"backoffSeconds" min:"1"`  // after the first failed repair; 0: 30
	MaxRepairs *int           `key:"maxRepairs" min:"0"`      // of one check in an hour; nil: 3
	MinFreeMB  int64          `key:"minFreeMb" min:"1"`       // 0: 200, or a twentieth of a small disk
	MaxMemory  int64          `key:"maxMemoryMb" min:"1"`     // of the gateway; 0: 2048

	Checks map[string]Own `key:"checks"`
	Notify struct {
		Channel string        `key:"channel"`
		Account string        `key:"accountId"`
		To      string        `key:"to"`
		URL     config.Secret `key:"url"`     // is posted the text
		Command string        `key:"command"` // reads it
	} `key:"notify"`
	Diagnose struct {
		Agent     string         `key:"agent"`                  // one of acp.agents; empty: no diagnosis
		MaxPerDay *int           `key:"maxPerDay" min:"0"`      // nil: 3
		Timeout   config.Seconds `key:"timeoutSeconds" min:"1"` // 0: 900
	} `key:"diagnose"`
}

// An Own is a check of the user's. One with only a fix adds that to the built-in check of its name.
type Own struct {
	HTTP    config.URL     `key:"http"`
	TCP     string         `key:"tcp"`
	Command string         `key:"command"`
	Fix     string         `key:"fix"`
	Timeout config.Seconds `key:"timeoutSeconds" min:"1"`
}

// Validate implements config.Validator.
func (o Own) Validate() error {
	if _, _, err := net.SplitHostPort(o.TCP); o.TCP != "" && err != nil {
		return errors.New("tcp is a host and a port, such as nas.lan:445")
	}
	several := string(o.HTTP)+o.TCP+o.Command != o.target()
	if several || o.target() == "" && o.Fix == "" {
		return errors.New("a check has one of http, tcp and command")
	}
	return nil
}

func (o Own) target() string { return cmp.Or(string(o.HTTP), o.TCP, o.Command) }

// Patience returns how long one check may take.
func (c Config) Patience() time.Duration { return cmp.Or(c.Timeout, 10).Duration() }

// StallAfter returns how long a part may go without progress.
func (c Config) StallAfter() time.Duration { return cmp.Or(c.Stall, 180).Duration() }

func (c Config) interval() time.Duration { return cmp.Or(c.Interval, 30).Duration() }
func (c Config) maxRepairs() int         { return *cmp.Or(c.MaxRepairs, new(3)) }

// backoff returns the wait after so many repairs, each of which makes it four times as long.
func (c Config) backoff(repairs int) time.Duration {
	wait := cmp.Or(c.Backoff, 30).Duration()
	for n := 1; n < repairs && wait < repairWindow; n++ {
		wait *= 4
	}
	return min(wait, repairWindow)
}
