package openclaw

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pinza/internal/disk"
	"pinza/internal/text"
)

// homeSpelling matches a home folder, on this machine or the one that a copy came from.
const homeSpelling = `~|\$HOME"?|\$\{HOME\}"?|/root|/(?:home|Users)/[\w.-]+`

// A mender makes paths that lead into the source lead into the state folder.
type mender struct {
	state   string
	inHome  string // the state folder relative to the home, if it is in it
	names   []string
	pattern *regexp.Regexp
	// named are the first elements of the paths that were mended.
	named map[string]bool
}

func newMender(source, state string) *mender {
	m, home := &mender{state: state, named: map[string]bool{}}, disk.Abs("/", "~")
	if rel, err := filepath.Rel(home, state); err == nil && filepath.IsLocal(rel) {
		m.inHome = rel
	}
	var inHome []string
	if !strings.HasPrefix(filepath.Base(source), ".openclaw-") { // a profile lives beside another installation
		inHome = []string{".openclaw", ".clawdbot"}
	}
	if rel, err := filepath.Rel(home, source); err == nil && filepath.IsLocal(rel) {
		inHome = append(inHome, rel)
	} else if inHome == nil {
		inHome = []string{filepath.Base(source)}
	}
	m.names = append(inHome, source, disk.Real(source))
	m.pattern = regexp.MustCompile(`(^|[^\w./~-]|file://|:-)(?:` + either(source, disk.Real(source)) +
		`|(` + homeSpelling + `|` + either(home) + `)/(?:` + either(inHome...) + `))(/[\pL\pN_.-]*|$|\.(?:\s|$)|[^\pL\pN_.-])`)
	return m
}

func either(literals ...string) string {
	quoted := make([]string, len(literals))
	for i, literal := range literals {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(literal, ""))
	}
	return strings.Join(quoted, "|")
}

// mentions reports whether s has the source's name in any form.
func (m *mender) mentions(s string) bool {
	return slices.ContainsFunc(m.names, func(name string) bool { return strings.Contains(s, name) })
}

func (m *mender) mend(s string) string {
	if !m.mentions(s) {
		return s
	}
	var out strings.Builder
	for {
		at := m.pattern.FindStringSubmatchIndex(s)
		if at == nil {
			return out.String() + s
		}
		home := s[max(at[4], 0):max(at[5], 0)]
		out.WriteString(s[:at[3]] + m.spell(home))
		s = s[at[6]:]
		first, below := strings.CutPrefix(s[:at[7]-at[6]], "/")
		first = strings.TrimRight(first, ".")
		if below && (first == "openclaw.json" || first == "clawdbot.json") {
			s = "/" + pinzaConfig + s[1+len(first):]
		} else if below && first != "" {
			m.named[first] = true
		}
	}
}

// spell returns the state folder, written from the home as the old path was.
func (m *mender) spell(home string) string {
	switch {
	case home == "" || home[0] == '/':
		return m.state
	case m.inHome != "":
		return home + "/" + m.inHome
	case strings.HasSuffix(home, `"`): // which closes a quote
		return `"` + m.state
	}
	return m.state
}

// mendFile keeps a file's encoding, and every byte of one that is not text.
func (m *mender) mendFile(data []byte) []byte {
	if !bytes.Contains(data, []byte{0}) {
		return []byte(m.mend(string(data)))
	}
	if s, encoding := text.Decode(data); !strings.Contains(s, "\x00") && m.mentions(s) {
		return encoding.Encode(m.mend(s))
	}
	return data
}
