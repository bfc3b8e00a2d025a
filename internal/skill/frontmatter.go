package skill

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"pinza/internal/json5"
)

const (
	// maxPreamble is how many stray lines may stand before the opening ---.
	maxPreamble = 10
	// maxNodes bounds a frontmatter whose YAML aliases multiply.
	maxNodes = 20_000
)

var fieldStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^["']?([A-Za-z_][\w.-]*)["']?[ \t]*[:：]`)
})

// A field is one top-level key of the frontmatter, as text.
type field struct {
	key   string // lower case, with - for _
	first string // the rest of the key's line
	more  []string
	line  int
}

// split separates a clean file's frontmatter from its body. It goes by lines,
// so that a mistake in one field cannot take the others with it.
func split(src string) (fields []field, body string, warnings []string) {
	lines := strings.Split(src, "\n")
	start := opening(lines)
	if start < 0 {
		return nil, src, []string{"it has no frontmatter"}
	}
	end := start + 1
	for end < len(lines) && !isFence(lines[end], false) {
		end++
	}
	if end == len(lines) {
		warnings = append(warnings, "its frontmatter has no closing ---")
		if blank := slices.IndexFunc(lines[start:], func(line string) bool { return strings.TrimSpace(line) == "" }); blank >= 0 {
			end = start + blank
		}
	}
	if strings.TrimSpace(strings.Join(lines[:start], "")) != "" {
		warnings = append(warnings, "the text before its frontmatter is ignored")
	}
	indent, depth := "", 0
	for i := start + 1; i < end; i++ {
		line := strings.ReplaceAll(lines[i], "\u00a0", " ")
		if fields == nil {
			indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		line = strings.TrimPrefix(line, indent)
		// Inside braces even a line at the margin goes on, unless it is clearly ours.
		if m := fieldStart().FindStringSubmatch(line); m != nil && (depth <= 0 || isKnownField(fieldKey(m[1]))) {
			fields = append(fields, field{key: fieldKey(m[1]), first: strings.TrimSpace(line[len(m[0]):]), line: i + 1})
			depth = 0
		} else if fields != nil && !strings.HasPrefix(line, "#") {
			fields[len(fields)-1].more = append(fields[len(fields)-1].more, line)
		}
		if fields != nil && fields[len(fields)-1].key == "metadata" {
			depth += strings.Count(line, "{") - strings.Count(line, "}")
		}
	}
	return fields, strings.Join(lines[min(end+1, len(lines)):], "\n"), warnings
}

func fieldKey(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

func isKnownField(key string) bool {
	switch key {
	case "name", "description", "homepage", "metadata", "user-invocable", "disable-model-invocation", "command-dispatch", "command-tool":
		return true
	}
	return false
}

// opening returns the line that opens the frontmatter, or -1.
func opening(lines []string) int {
	atTop := true
	for i, line := range lines[:min(len(lines), maxPreamble+1)] {
		if isFence(line, atTop) && i+1 < len(lines) {
			// Further down, --- is more often a rule across the page.
			m := fieldStart().FindStringSubmatch(lines[i+1])
			if atTop || m != nil && isKnownField(fieldKey(m[1])) {
				return i
			}
		}
		atTop = atTop && strings.TrimSpace(line) == ""
	}
	return -1
}

func isFence(line string, anyIndent bool) bool {
	line = strings.TrimRight(line, " \t\u00a0")
	if anyIndent {
		line = strings.TrimSpace(line)
	}
	return line == "---" || line == "—" // as editors "correct" it
}

func (f field) raw() string { return strings.TrimSpace(f.first + "\n" + strings.Join(f.more, "\n")) }

// parse reads the field as YAML or, as OpenClaw's metadata is written, JSON5.
func (f field) parse() (*json5.Node, error) {
	raw := f.raw()
	if strings.HasPrefix(raw, "{") {
		if n, err := json5.Parse("", raw); err == nil {
			return n, nil
		}
	}
	var src strings.Builder
	src.WriteString("key: " + f.first)
	for _, line := range f.more {
		rest := strings.TrimLeft(line, " \t")
		// One more space keeps a closing brace at the margin inside the value.
		src.WriteString("\n " + strings.ReplaceAll(line[:len(line)-len(rest)], "\t", "    ") + rest)
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(src.String()), &doc); err != nil {
		return nil, err
	}
	budget := maxNodes
	n, err := fromYAML(&doc, 0, &budget)
	n = n.Get("key")
	if n.Is(json5.String) && f.key == "metadata" {
		return json5.Parse("", n.Text) // JSON in quotes
	}
	return n, err
}

func fromYAML(y *yaml.Node, depth int, budget *int) (*json5.Node, error) {
	*budget--
	if *budget < 0 || depth > json5.MaxDepth {
		return nil, fmt.Errorf("it has more than %d values or %d levels", maxNodes, json5.MaxDepth)
	}
	n := &json5.Node{}
	switch y.Kind {
	case yaml.AliasNode:
		return fromYAML(y.Alias, depth+1, budget)
	case yaml.ScalarNode:
		if y.ShortTag() != "!!null" {
			n.Kind, n.Text = json5.String, y.Value
		}
		return n, nil
	case yaml.MappingNode:
		n.Kind = json5.Object
	default:
		n.Kind = json5.Array
	}
	for i, content := range y.Content {
		child, err := fromYAML(content, depth+1, budget)
		switch {
		case err != nil, y.Kind == yaml.DocumentNode:
			return child, err
		case n.Kind == json5.Array:
			n.Items = append(n.Items, child)
		case i%2 == 1:
			n.Members = append(n.Members, json5.Member{Key: y.Content[i-1].Value, Value: child})
		}
	}
	return n, nil
}

// mend tries the repairs that need no guessing: typographic punctuation, and
// closing braces too few or too many.
func (f field) mend() (*json5.Node, bool) {
	plain := strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", "，", ",", "：", ": ").Replace
	mended := field{key: f.key, first: plain(f.first), more: strings.Split(plain(strings.Join(f.more, "\n")), "\n")}
	if raw := mended.raw(); strings.HasPrefix(raw, "{") {
		raw = strings.TrimRight(raw, "}, \t\n")
		open := strings.Count(raw, "{") - strings.Count(raw, "}")
		mended = field{key: f.key, first: raw + strings.Repeat("}", max(open, 0))}
	}
	n, err := mended.parse()
	return n, err == nil
}

// text reads a field that holds a sentence. People write those as they speak,
// so whatever YAML would reject, cut or take for a structure is taken as it stands.
func (f field) text() (s string, valid bool) {
	n, err := f.parse()
	raw := f.raw()
	quoted := strings.ContainsAny(raw[:min(len(raw), 1)], `"'|>`)
	switch {
	case err == nil && quoted:
		s = n.Scalar()
	case quoted && strings.ContainsAny(raw[:1], "|>"):
		s = strings.Join(f.more, "\n")
	default:
		s, _, _ = strings.Cut(raw, " # ") // but "#general" is no comment
	}
	s = strings.Join(strings.Fields(s), " ")
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if inner, ok := strings.CutPrefix(s, quotes[0]); ok && (err != nil || !quoted) && strings.HasSuffix(inner, quotes[1]) {
			s = strings.TrimSuffix(inner, quotes[1])
		}
	}
	return strings.Clone(s), err == nil
}
