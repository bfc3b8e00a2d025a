package tool

import (
	"slices"
	"testing"

	"pinza/internal/disk"
)

func TestTheOwnerCannotOpenPinzasSecrets(t *testing.T) {
	state := disk.Real(t.TempDir())
	asked := []string{".", "pinza.json", ".env", "whatsapp", "whatsapp/default.db", "workshop/held", "logs"}
	if got := (Bounds{StateDir: state}).Open(asked, state, true); !slices.Equal(got, []string{state + "/logs"}) {
		t.Errorf("opened %q", got)
	}
}
