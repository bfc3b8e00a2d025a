package kernel

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheARMKernelsUnderAnEmulator(t *testing.T) {
	qemu := os.Getenv("PINZA_TEST_QEMU")
	if qemu == "" {
		t.Skip("PINZA_TEST_QEMU is not set: this test needs qemu-aarch64")
	}
	// The first is a Raspberry Pi 4's, which has no dot product.
	for processor, dotProduct := range map[string]bool{"cortex-a72": false, "max": true} {
		cmd := exec.Command("go", "test", "-count=1", "-vet=off", "-v", "-exec", qemu, ".")
		cmd.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0", "QEMU_CPU="+processor)
		out, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(out), "/neon ") || strings.Contains(string(out), "/neon-dotprod ") != dotProduct {
			t.Errorf("on %s: %v\n%s", processor, err, out)
		}
	}
}
