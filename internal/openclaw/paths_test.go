package openclaw

import (
	"testing"
	"unicode/utf16"
)

func TestMending(t *testing.T) {
	t.Setenv("HOME", "/home/ana")
	usual, elsewhere := newMender("/home/ana/.openclaw", "/home/ana/.pinza"), newMender("/mnt/old copy", "/srv/pinza")
	profile := newMender("/home/ana/.openclaw-work", "/home/ana/.pinza")
	for _, c := range []struct {
		m        *mender
		in, want string // an empty want: it stays
	}{
		{usual, "~/.openclaw", "~/.pinza"},
		{usual, "cd ~/.openclaw/workspace && ls ~/.clawdbot/skills", "cd ~/.pinza/workspace && ls ~/.pinza/skills"},
		{usual, `"$HOME"/.openclaw/a:${HOME}/.openclaw/b:/home/ana/.openclaw/c`, `"$HOME"/.pinza/a:${HOME}/.pinza/b:/home/ana/.pinza/c`},
		{usual, "${DIR:-$HOME/.openclaw} file:///home/ana/.openclaw/x", "${DIR:-$HOME/.pinza} file:///home/ana/.pinza/x"},
		{usual, "It is in ~/.openclaw. See ~/.openclaw/openclaw.json.", "It is in ~/.pinza. See ~/.pinza/pinza.json."},
		{usual, "在~/.openclaw/笔记里", "在~/.pinza/笔记里"},
		{usual, "~/.openclaw-work/x ~/.openclaw.bak ~/.openclawed /backup/home/ana/.openclaw skill/.openclaw/origin.json", ""},
		{usual, "#!/Users/ana/.openclaw/workspace/venv/bin/python", "#!/home/ana/.pinza/workspace/venv/bin/python"},
		{elsewhere, `/mnt/old copy/a ~/.openclaw/b "$HOME"/.openclaw/c`, `/srv/pinza/a /srv/pinza/b ""/srv/pinza/c`},
		{profile, "~/.openclaw-work/a ~/.openclaw/b", "~/.pinza/a ~/.openclaw/b"},
	} {
		if c.want == "" {
			c.want = c.in
		}
		if got := c.m.mend(c.in); got != c.want {
			t.Errorf("%s became %s, want %s", c.in, got, c.want)
		}
	}

	wide := func(s string) (out string) {
		for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
			out += string([]byte{byte(unit), byte(unit >> 8)})
		}
		return out
	}
	for in, want := range map[string]string{
		wide("año ~/.openclaw/x\r\n"):      wide("año ~/.pinza/x\r\n"),
		"a\xf1o ~/.openclaw/x":             "a\xf1o ~/.pinza/x",
		"\x7fELF\x00\x00\x00 ~/.openclaw/": "\x7fELF\x00\x00\x00 ~/.openclaw/",
	} {
		if got := string(usual.mendFile([]byte(in))); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestTheStricterExecModeWins(t *testing.T) {
	for _, c := range []struct{ security, ask, configured, want string }{
		{"", "", "", ""},
		{"full", "off", "deny", "deny"},
		{"deny", "on-miss", "full", "deny"},
		{"allowlist", "off", "ask", "allowlist"},
		{"allowlist", "on-miss", "", "ask"},
		{"allowlist", "on-miss", "allowlist", "allowlist"},
		{"full", "always", "auto", "ask"},
	} {
		if got := (execPolicy{Security: c.security, Ask: c.ask}).mode(c.configured); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
