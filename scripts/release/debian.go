package main

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinza/internal/service"
)

const control = `Package: pinza
Version: %s
Architecture: %s
Maintainer: The Pinza project
Installed-Size: %d
Recommends: ca-certificates, bubblewrap
Suggests: chromium
Section: net
Priority: optional
Description: gateway between your chats and your AI agents
 Pinza connects WhatsApp, Telegram, the terminal and the web to your own
 agents. It is made to run unattended, and to do well on small local models.
`

// debian returns a package of an archive's contents. It has no scripts, and
// starts nothing: Pinza runs as a person, who first has to set it up.
func (r *release) debian(t target, contents files) ([]byte, error) {
	places := map[string]string{
		"pinza":                  "usr/bin/pinza",
		"LICENSE":                "usr/share/doc/pinza/copyright",
		"completions/pinza.bash": "usr/share/bash-completion/completions/pinza",
		"completions/pinza.zsh":  "usr/share/zsh/vendor-completions/_pinza",
		"completions/pinza.fish": "usr/share/fish/vendor_completions.d/pinza.fish",
	}
	installed := files{}
	for name, data := range contents {
		installed[cmp.Or(places[name], "usr/share/doc/pinza/"+name)] = data
	}
	units, err := service.Packaged("/" + places["pinza"])
	for _, u := range units {
		installed["usr/lib/systemd/user/"+u.Name] = []byte(u.Text)
	}
	size, sums := 0, []byte{}
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		size += (len(installed[name]) + 1023) / 1024
		sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(installed[name]), name)
	}
	version := strings.ReplaceAll(r.version, "-", "~") // 1.0.0~rc1 comes before 1.0.0
	meta, metaErr := files{"./control": fmt.Appendf(nil, control, version, t.arch, size), "./md5sums": sums}.tarball(r.time)
	data, dataErr := installed.under("./").tarball(r.time)

	deb := bytes.NewBufferString("!<arch>\n")
	add := func(name string, member []byte) {
		fmt.Fprintf(deb, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s%s", name, r.time.Unix(), 0, 0, 0o100644, len(member), member, "\n"[:len(member)%2])
	}
	add("debian-binary", []byte("2.0\n"))
	add("control.tar.gz", meta)
	add("data.tar.gz", data)
	return deb.Bytes(), errors.Join(err, metaErr, dataErr)
}
