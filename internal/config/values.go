package config

import (
	"fmt"
	"net/url"
	"strings"
	"time"
	_ "time/tzdata" // a static binary cannot count on the host's zone files
)

// Seconds is a duration that the configuration gives in seconds.
type Seconds int

// Duration converts s, capped at ten years so that it cannot overflow.
func (s Seconds) Duration() time.Duration {
	return time.Duration(min(s, 10*365*24*3600)) * time.Second
}

// A URL is the http or https address of a service, with no closing slash.
type URL string

// UnmarshalText checks the address.
func (u *URL) UnmarshalText(data []byte) error {
	s := strings.TrimRight(string(data), "/")
	if !strings.Contains(s, "${") { // an unset variable has its own warning
		parsed, err := url.Parse(s)
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return fmt.Errorf("%q is not an address that starts with http:// or https://", s)
		}
	}
	*u = URL(s)
	return nil
}

// A Zone is an IANA time zone. The zero value is the host's.
type Zone struct{ location *time.Location }

// UnmarshalText looks the zone up by name.
func (z *Zone) UnmarshalText(name []byte) error {
	location, err := time.LoadLocation(string(name))
	if err != nil {
		return fmt.Errorf("%q is not a time zone such as America/Mexico_City", name)
	}
	z.location = location
	return nil
}

// Location returns the zone to tell the time in.
func (z Zone) Location() *time.Location {
	if z.location == nil {
		return time.Local
	}
	return z.location
}

// Name returns the zone's name, or "" if none was set.
func (z Zone) Name() string {
	if z.location == nil {
		return ""
	}
	return z.location.String()
}
