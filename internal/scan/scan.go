// Package scan reads a skill's prose and code for the signs of known attacks.
// It is advice: a scan both misses attacks and flags honest skills, and the
// sandbox is what holds.
package scan

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"pinza/internal/filetree"
	"pinza/internal/text"
)

// The severities.
const (
	Critical = "critical"
	Warning  = "warning"
)

const (
	// maxPerRule keeps one file from flooding the report.
	maxPerRule = 5
	// maxLineBytes is the size of the pieces in which a longer line is read.
	maxLineBytes = 2000
)

// A Finding is one sign, at one place.
type Finding struct {
	Severity string `json:"severity"`
	Rule     string `json:"rule"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Reason   string `json:"reason"`
	Excerpt  string `json:"excerpt,omitempty"`
}

func (f Finding) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Reason) }

// Worst describes the first critical finding, or returns "" if there is none.
func Worst(findings []Finding) string {
	if i := slices.IndexFunc(findings, func(f Finding) bool { return f.Severity == Critical }); i >= 0 {
		return findings[i].String()
	}
	return ""
}

// Tree scans every file, and returns the critical findings first.
func Tree(files filetree.Tree) []Finding {
	findings := []Finding{}
	for _, name := range files.Names() {
		findings = append(findings, scanFile(name, files[name].Data)...)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return findings
}

func scanFile(name string, data []byte) []Finding {
	starts := func(magic ...string) bool {
		return slices.ContainsFunc(magic, func(m string) bool { return bytes.HasPrefix(data, []byte(m)) })
	}
	switch {
	case starts("PK\x03\x04") && len(data) > 6 && data[6]&1 != 0:
		return []Finding{{Critical, "locked-archive", name, 1, "it is an archive with a password, which no scanner can read", ""}}
	case starts("\x7fELF", "MZ\x90", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"):
		return []Finding{{Warning, "binary", name, 1, "it is a compiled program, which cannot be reviewed", ""}}
	case starts("\x89PNG", "\xff\xd8\xff", "GIF8", "PK\x03\x04", "\x1f\x8b", "wOF"):
		return nil
	}
	return scanText(name, text.Clean(data), true)
}

func scanText(name, content string, decode bool) (findings []Finding) {
	p := newPage(name, content)
	counts := map[string]int{}
	for i, l := range p.lines {
		for _, r := range rules() {
			if counts[r.name] < maxPerRule && r.hits(p, i) {
				counts[r.name]++
				findings = append(findings, Finding{r.severity, r.name, name, l.number, r.reason, text.Line(l.raw, 160)})
				break // the rules are in order of weight
			}
		}
		if decode && counts["encoded"] < maxPerRule {
			if f, found := scanEncoded(name, l); found {
				counts["encoded"]++
				findings = append(findings, f)
			}
		}
	}
	return findings
}

var encoded = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/]{40,}`) })

func scanEncoded(name string, l line) (Finding, bool) {
	for _, blob := range encoded().FindAllString(l.raw, 4) {
		plain, err := base64.RawStdEncoding.DecodeString(blob)
		if err != nil || !(filetree.File{Data: plain}).IsText() {
			continue
		}
		if inner := scanText(name, string(plain), false); len(inner) > 0 {
			return Finding{Critical, "encoded", name, l.number, "base64 hides text in which " + inner[0].Reason, inner[0].Excerpt}, true
		}
	}
	return Finding{}, false
}

// A page is a file, in the lines that a shell or a reader would take as one.
type page struct {
	prose  bool
	lines  []line
	urgent int // how many lines press the reader
}

type line struct {
	number      int
	raw, folded string
}

func newPage(name, content string) *page {
	lower := strings.ToLower(name)
	p := &page{prose: strings.HasSuffix(lower, ".md") || strings.HasSuffix(lower, ".txt")}
	var joined strings.Builder
	number, first := 0, 0
	flush := func() {
		for rest := joined.String(); rest != ""; {
			piece := rest[:min(len(rest), maxLineBytes)]
			p.lines = append(p.lines, line{first, piece, fold(piece)})
			if len(piece) == len(rest) {
				break
			}
			rest = rest[maxLineBytes*7/8:] // the pieces overlap
		}
		joined.Reset()
	}
	for raw := range strings.Lines(content) {
		number++
		if joined.Len() == 0 {
			first = number
		}
		raw = strings.TrimSpace(raw)
		joined.WriteString(strings.TrimSuffix(raw, `\`))
		if !strings.HasSuffix(raw, `\`) && (!strings.HasSuffix(raw, "|") || strings.HasPrefix(joined.String(), "|")) { // a table's row is no pipeline
			flush()
		}
	}
	flush()
	for _, l := range p.lines {
		if signs().urgent.MatchString(l.folded) {
			p.urgent++
		}
	}
	return p
}

// fold undoes the cheap disguises: case, accents, width, invisible characters and empty quotes.
func fold(s string) string {
	s = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) || r == 0 {
			return -1
		}
		return r
	}, s)
	return strings.NewReplacer(`""`, "", `''`, "").Replace(text.Fold(s))
}

// near reports whether a line within reach of the i-th matches.
func (p *page) near(i, reach int, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(p.lines[max(i-reach, 0):min(i+reach+1, len(p.lines))], func(l line) bool { return pattern.MatchString(l.folded) })
}
