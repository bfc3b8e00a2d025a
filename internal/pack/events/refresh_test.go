package events

import (
	"testing"
	"time"

	"pinza/internal/pack"
)

func TestASourceThatWasDownIsAskedAgainSooner(t *testing.T) {
	for faults, want := range map[[2]pack.Fault]time.Duration{
		{"", ""}: 6 * time.Hour, {"", "wall"}: 6 * time.Hour, {"", "browser"}: 6 * time.Hour, {"", "HTTP 403"}: 6 * time.Hour,
		{"HTTP 503", ""}: 30 * time.Minute, {"timeout", ""}: 30 * time.Minute, {"unreachable", "wall"}: 5 * time.Minute,
	} {
		if got := (record{Sources: []state{{Fault: faults[0]}, {Fault: faults[1]}}}).lasts(); got != want {
			t.Errorf("%q: got %v, want %v", faults, got, want)
		}
	}
}
