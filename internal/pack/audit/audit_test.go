package audit

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pinza/internal/lang"
)

// A fixture is a host's files, by path, and what its programs print, by name.
type fixture map[string]string

const sockets = "  sl  local_address rem_address   st\n   0: 00000000:0016 00000000:0000 0A\n   1: 0100007F:1538 00000000:0000 0A\n   2: 0500A8C0:0016 0600A8C0:D431 01\n"

var hardened = fixture{
	sshdConfig:                      "Include sshd_config.d/*.conf\n#PermitRootLogin yes\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nUsePAM yes\n",
	"/proc/net/tcp":                 sockets,
	"/proc/net/tcp6":                "   0: 00000000000000000000000001000000:18EB 00000000000000000000000000000000:0000 0A\n",
	"/var/lib/apt/lists/main":       "",
	"/root/.ssh/id_ed25519":         "",
	"/root/.ssh/id_ed25519.pub 644": "",
	"/backup.tar.gz":                "",
	"nft":                           "table inet filter {\n\tchain input {\n\t\ttype filter hook input priority filter; policy drop;\n\t}\n}\n",
	"apt-get":                       "0 upgraded, 0 newly installed\n",
}

// inspect returns the ids of the findings, and then each unchecked thing after a question mark.
func (f fixture) inspect(t *testing.T, own Installation) string {
	root := t.TempDir()
	for name, content := range f {
		name, mode, _ := strings.Cut(name, " ")
		if path := filepath.Join(root, name); strings.HasPrefix(name, "/") && content != "absent" {
			err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600),
				os.Chmod(path, map[string]os.FileMode{"": 0o600, "644": 0o644, "666": 0o666}[mode]))
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	own.LastBackupPath = root + "/backup.tar.gz"
	if own.LastBackup.IsZero() {
		own.LastBackup = time.Now()
	}
	r := Inspect(t.Context(), Host{Root: root, Home: "/root", Run: func(_ context.Context, argv ...string) (string, error) {
		switch out, installed := f[filepath.Base(argv[0])]; {
		case !installed || out == "absent":
			return "", exec.ErrNotFound
		case out == "denied":
			return "", errors.New("Operation not permitted")
		default:
			return out, nil
		}
	}}, own, time.Now(), lang.Spanish)
	var ids []string
	for _, found := range r.Findings {
		if ids = append(ids, found.ID); found.Remedy == "" || strings.ContainsAny(found.Title, "{%") {
			t.Errorf("%+v", found)
		}
	}
	for _, u := range r.Unchecked {
		if ids = append(ids, "?"+u.Check); strings.Contains(strings.Join(r.Passed, " "), u.Check) {
			t.Errorf("%s has passed unchecked", u.Check)
		}
	}
	return strings.Join(ids, " ")
}

func TestEachPlantedWeaknessIsFound(t *testing.T) {
	for _, c := range []struct {
		want    string
		planted fixture
		own     Installation
	}{
		{want: ""},
		{want: "ssh.root-login", planted: fixture{"/etc/ssh/sshd_config.d/a.conf": "\ufeffpermitrootlogin=YES\r\n"}},
		{want: "ssh.passwords", planted: fixture{"/etc/ssh/sshd_config.d/50-cloud-init.conf": "PasswordAuthentication yes"}},
		{want: "ssh.passwords", planted: fixture{sshdConfig: "PasswordAuthentication no\nMatch User bob\n  PasswordAuthentication yes"}},
		{want: "ssh.passwords", planted: fixture{sshdConfig: "PasswordAuthentication no\nUsePAM yes"}},
		{want: "ssh.empty-passwords ssh.passwords", planted: fixture{sshdConfig: "PermitEmptyPasswords yes"}},
		{want: "", planted: fixture{sshdConfig: "PasswordAuthentication no\nPasswordAuthentication yes"}},
		{want: "?ssh", planted: fixture{sshdConfig: "absent"}},
		{want: "?ssh", planted: fixture{sshdConfig: "Include sshd_config"}},
		{want: "firewall.open", planted: fixture{"nft": "table ip filter {\n chain FORWARD {\n type filter hook forward priority 0; policy drop;\n }\n}"}},
		{want: "firewall.open", planted: fixture{"nft": "absent", "socketfilterfw": "Firewall is disabled. (State = 0)"}},
		{want: "", planted: fixture{"nft": "", "iptables": "-P INPUT DROP\n"}},
		{want: "", planted: fixture{"nft": "denied", "/etc/ufw/ufw.conf": "ENABLED=yes"}},
		{want: "firewall.ufw-off", planted: fixture{"nft": "denied", "/etc/ufw/ufw.conf": "ENABLED=no"}},
		{want: "?firewall", planted: fixture{"nft": "denied"}},
		{want: "ports.risky:11434 ports.open:8080", planted: fixture{"/proc/net/tcp": sockets + "3: 00000000:1F90 00000000:0000 0A\n",
			"/proc/net/tcp6": "0: 00000000000000000000000000000000:2CAA 00000000000000000000000000000000:0000 0A\n"}},
		{want: "ports.risky:5900", planted: fixture{"/proc/net/tcp": "absent", "netstat": "tcp4 0 0 *.5900 *.* LISTEN\ntcp4 0 0 127.0.0.1.6379 *.* LISTEN\ntcp6 0 0 ::1.5432 *.* LISTEN"}},
		{want: "updates.security", planted: fixture{"apt-get": "Inst libssl3 [3.0.9-1] (3.0.11-1 Debian-Security:12/stable-security [amd64])\n"}},
		{want: "updates.reboot updates.pending", planted: fixture{"/run/reboot-required": "", "apt-get": "Inst tzdata [2024a] (2024b Debian:12.7/stable [all])\n"}},
		{want: "updates.pending", planted: fixture{"apt-get": "absent", "dnf": "\nopenssl.x86_64   1:3.1.1-4.fc39   updates\n"}},
		{want: "?updates", planted: fixture{"/var/lib/apt/lists/main": "absent"}},
		{want: "backups.old", own: Installation{LastBackup: time.Now().AddDate(0, 0, -8)}},
		{want: "?backups", planted: fixture{"/backup.tar.gz": "absent"}},
		{want: "permissions.writable:/etc/passwd permissions.readable:/root/.ssh/id_rsa", planted: fixture{"/root/.ssh/id_rsa 644": "", "/etc/passwd 666": ""}},
		{want: "exposure.owner exposure.public", own: Installation{Public: true, AnyOwner: true, TokenLength: 52}},
		{want: "skills.changed:/skills/news", own: Installation{Changed: map[string][]string{"/skills/news": {"run.sh was changed"}}}},
		{want: "?skills", own: Installation{ChangedErr: os.ErrPermission}},
	} {
		host := maps.Clone(hardened)
		maps.Copy(host, c.planted)
		if got := host.inspect(t, c.own); got != c.want {
			t.Errorf("%v %+v: got %q, want %q", c.planted, c.own, got, c.want)
		}
	}
}
