// Package skill finds, reads and gates skills: folders with a SKILL.md that
// teaches an agent how to do something with its tools.
package skill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/json5"
	"pinza/internal/text"
)

// Limits on what a manifest says of itself, in characters.
const (
	maxName        = 64
	maxDescription = 2000
)

// A Manifest is what a SKILL.md says about its skill.
type Manifest struct {
	Name          string `json:"name"`
	Description   string `json:"description"`
	Homepage      string `json:"homepage,omitempty"`
	Emoji         string `json:"emoji,omitempty"`
	UserInvocable bool   `json:"userInvocable"`
	ModelVisible  bool   `json:"modelVisible"`
	// CommandTool, if set, runs the slash command in place of the model.
	CommandTool string `json:"commandTool,omitempty"`

	Key        string   `json:"skillKey,omitempty"` // in skills.entries, if not the name
	PrimaryEnv string   `json:"primaryEnv,omitempty"`
	Always     bool     `json:"always"`
	Requires   Needs    `json:"requires"`
	Warnings   []string `json:"warnings"`
	Declared
	// Fault is a mistake that keeps the skill out of use.
	Fault string `json:"-"`
	Size  int    `json:"-"` // of the file, in characters
}

// Needs are a skill's gates, or those of them that are not met.
type Needs struct {
	Bins    []string `json:"bins"`
	AnyBins []string `json:"anyBins"`
	Env     []string `json:"env"`
	Config  []string `json:"config"`
	OS      []string `json:"os"`
}

// Parse reads a SKILL.md from the named folder. It never fails: what is wrong
// becomes a warning or, where going on could drop a gate, a fault.
func Parse(folder string, data []byte) (m Manifest, body string) {
	src := text.Printable(text.Clean(data))
	fields, body, warnings := split(src)
	m = Manifest{UserInvocable: true, ModelVisible: true, Warnings: warnings, Size: text.Len(src)}
	top := &json5.Node{Kind: json5.Object}
	var dispatch string
	for _, f := range fields {
		switch f.key {
		case "name":
			m.Name = m.textOf(f)
		case "description":
			m.Description = m.textOf(f)
		case "homepage":
			m.Homepage = m.textOf(f)
		case "user-invocable":
			m.UserInvocable = m.flag(f.key, m.textOf(f), true)
		case "disable-model-invocation":
			m.ModelVisible = !m.flag(f.key, m.textOf(f), false)
		case "command-dispatch":
			dispatch = m.textOf(f)
		case "command-tool":
			m.CommandTool = m.textOf(f)
		default:
			m.structure(f, top)
		}
	}
	m.checkDispatch(dispatch)
	if declared := children(children([]*json5.Node{top}, "metadata"), "pinza"); declared != nil {
		m.readDeclared(declared[0])
	}
	m.readGates(top)
	m.Name = text.Line(cmp.Or(m.Name, text.Compose(folder)), maxName)
	if m.Description == "" {
		m.Description = describe(body)
		m.warnf("it has no description, so its opening text stands in")
	}
	m.Description = text.Line(m.Description, maxDescription)
	if m.Description == "" {
		m.Fault = "its SKILL.md has no text"
	}
	return m, strings.TrimSpace(body)
}

func (m *Manifest) warnf(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

func (m *Manifest) textOf(f field) string {
	s, valid := f.text()
	if !valid {
		m.warnf("line %d: %s is not valid YAML, and was read as plain text", f.line, f.key)
	}
	// A line indented by mistake joins the text above it.
	if slices.ContainsFunc(f.more, func(line string) bool {
		return strings.HasPrefix(strings.TrimSpace(line), "metadata:") || strings.HasPrefix(strings.TrimSpace(line), "requires:")
	}) && !valid {
		m.Fault = fmt.Sprintf("line %d: its requirements are indented under %s, where they cannot be read", f.line, f.key)
	}
	return s
}

func (m *Manifest) flag(key, value string, unset bool) bool {
	switch strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	case "":
	default:
		m.warnf("%s is %q, not true or false", key, value)
	}
	return unset
}

// structure adds a field that is not a sentence to top.
func (m *Manifest) structure(f field, top *json5.Node) {
	n, err := f.parse()
	if err != nil {
		var mended bool
		raw := f.key + ":" + f.raw()
		holdsGate := slices.ContainsFunc([]string{"requires", "os:", `os"`, "bins", "Bins"}, func(word string) bool { return strings.Contains(raw, word) })
		n, mended = f.mend()
		if mended {
			m.warnf("line %d: %s is not valid YAML, and was repaired", f.line, f.key)
		} else if holdsGate && slices.Contains(gateFields, f.key) {
			m.Fault = fmt.Sprintf("line %d: %s is not valid YAML or JSON5, so its requirements are unknown", f.line, f.key)
		} else {
			m.warnf("line %d: %s is not valid YAML, and is ignored", f.line, f.key)
		}
	}
	if n != nil && slices.Contains(gateFields, f.key) {
		top.Members = append(top.Members, json5.Member{Key: f.key, Value: n})
	}
}

func (m *Manifest) checkDispatch(dispatch string) {
	switch {
	case dispatch == "":
		m.CommandTool = ""
	case !strings.EqualFold(dispatch, "tool") || m.CommandTool == "":
		m.CommandTool = ""
		m.warnf("command-dispatch must be \"tool\" and come with command-tool; the model runs the command instead")
	}
}

// describe finds a description in a body: its first paragraph of prose, or
// else its first heading.
func describe(body string) string {
	var heading string
	var paragraph []string
	inCode := false
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		fence := strings.HasPrefix(line, "```")
		inCode = inCode != fence
		if strings.HasPrefix(line, "#") && !inCode {
			heading = cmp.Or(heading, strings.Trim(line, "# "))
		}
		markup := strings.Trim(line, "-=*_") == "" || strings.ContainsAny(line[:1], "#<|!") || strings.HasPrefix(line, "[![")
		if !inCode && !fence && !markup {
			paragraph = append(paragraph, strings.TrimLeft(line, "> "))
		} else if paragraph != nil {
			break
		}
	}
	return strings.Clone(text.Line(cmp.Or(strings.Join(paragraph, " "), heading), 400))
}
