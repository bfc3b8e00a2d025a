package e2e

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	. "pinza/internal/model/modeltest"
)

// sh runs a script in dir, and returns what it printed.
func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// installed runs another copy of the program, which must succeed.
func (h *home) installed(program string, args ...string) string {
	h.Helper()
	p := h.command(args...)
	p.Path = h.path(program)
	must(h.T, p.Start())
	r := p.wait()
	equal(h, r.code, 0)
	return r.stdout + r.stderr
}

func TestAReleaseInstallsAndAnswers(t *testing.T) {
	if _, err := exec.LookPath("dpkg-deb"); err != nil || exec.Command("git", "rev-parse", "HEAD").Run() != nil {
		t.Skip("this test needs dpkg-deb and a git checkout")
	}
	h := newHome(t)
	sh(t, "..", `go run ./scripts/release -trimpath=false -targets "$1" -out "$2"`, runtime.GOOS+"/"+runtime.GOARCH, h.path("dist"))
	equal(t, strings.Count(sh(t, h.path("dist"), `sha256sum -c SHA256SUMS`), ": OK"), 2)
	sh(t, h.dir, `mkdir archive; tar -xzf dist/*.tar.gz -C archive --strip-components 1; dpkg-deb -x dist/*.deb deb`)
	equal(t, sh(t, h.dir, `dpkg-deb -f dist/*.deb Architecture`), runtime.GOARCH)
	sh(t, h.path("deb"), `dpkg-deb -I ../dist/*.deb md5sums | md5sum -c`)

	commit := sh(t, "..", `git rev-parse HEAD`)[:12]
	h.model.Then(Say("installed"))
	for _, program := range []string{"archive/pinza", "deb/usr/bin/pinza"} {
		has(t, h.installed(program, "--version"), commit)
		equal(t, h.installed(program, "agent", "--message", "hi"), "installed\n")
	}
	has(t, h.read("archive/THIRD-PARTY-NOTICES"), "only under\nthat licence", "go.mau.fi/libsignal", "github.com/spf13/cobra", "The Go Authors")
	has(t, h.read("archive/examples/homelab/pinza.json"), "whatsapp")
	has(t, sh(t, h.dir, `bash -c '. deb/usr/share/bash-completion/completions/pinza; complete -p pinza'`), "__start_pinza")
	has(t, h.read("deb/usr/lib/systemd/user/pinza-watchdog.service"), `ExecStart="/usr/bin/pinza" watchdog`, packagedService)
}

const packagedService = "PINZA_PACKAGED_SERVICE=1"

func TestAPackagedWatchdogLeavesTheGatewayToSystemd(t *testing.T) {
	h := newHome(t)
	h.adoptGateways()
	h.write("bin/systemctl", "#!/bin/sh\necho \"$@\" > ~/asked\n"+binary+" gateway --port 0 >/dev/null 2>&1 &\n")
	h.env = append(h.env, packagedService)
	h.gateway().kill()
	equal(t, h.pass(), "")
	has(t, h.read("asked"), "--user", "start pinza-gateway.service")
}
