package skill

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Body returns what a skill's author wrote below its frontmatter.
func (c *Catalog) Body(s *Skill) string {
	m, body := c.library.Config.read(s.Location)
	return strings.ReplaceAll(cmp.Or(body, m.Description, m.Fault), "{baseDir}", filepath.Dir(s.Location))
}

// Load returns a skill's instructions, ready for a model.
func (c *Catalog) Load(s *Skill) string {
	body := c.Body(s)
	next := nextStep(body)
	if len(s.Commands) > 0 {
		next = s.commandList()
	}
	// Told only the skill's name, small models spend a call on reading it again.
	return "You have already read " + s.Location + ". It says:\n\n" + body + next
}

// commandList tells a model how to call the skill's declared commands.
func (s *Skill) commandList() string {
	var list strings.Builder
	list.WriteString("\n\nIts commands:")
	// A small model in doubt takes the first, which should be one that needs nothing more.
	simplestFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(len(s.Commands[a].Params), len(s.Commands[b].Params)), cmp.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(s.Commands), simplestFirst) {
		c := s.Commands[name]
		var args []string
		for _, param := range c.Order() {
			args = append(args, fmt.Sprintf(`"%s": "<%s>"`, param, c.Params[param].describe()))
		}
		fmt.Fprintf(&list, "\n- `%s`: %s", name, cmp.Or(c.Description, name))
		if args != nil {
			fmt.Fprintf(&list, ". args: {%s}", strings.Join(args, ", "))
		}
	}
	return list.String() + "\n\nNow call skill_run to run the command that you need."
}

// nextStep follows instructions that hold commands. Without it, small models
// take having read a command for having run it, and invent its output.
func nextStep(body string) string {
	const step = "\n\nNow use the exec tool to run the command %s, with \"reply\": true if its output is the answer."
	switch commands := shellLines(body); {
	case len(commands) == 1:
		return fmt.Sprintf(step, "`"+commands[0]+"`")
	case len(commands) > 1:
		return fmt.Sprintf(step, "that you need")
	}
	return ""
}

// shellLines returns the lines of a body's shell code blocks or, if it has
// none, the code spans that run a script.
func shellLines(body string) []string {
	var lines, spans []string
	inBlock, inShell := false, false
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		switch language, fence := strings.CutPrefix(line, "```"); {
		case fence:
			inBlock = !inBlock
			inShell = inBlock && slices.Contains([]string{"", "sh", "bash", "shell", "zsh", "console"}, language)
		case inShell && line != "" && line[0] != '#':
			lines = append(lines, line)
		case !inBlock:
			for _, span := range codeSpans(line) {
				switch program, _, _ := strings.Cut(span, " "); program {
				case "sh", "bash", "python", "python3", "node", "uv", "curl":
					spans = append(spans, span)
				}
			}
		}
	}
	if lines == nil {
		return spans
	}
	return lines
}

// codeSpans returns what a line has between backticks.
func codeSpans(line string) (spans []string) {
	for i, part := range strings.Split(line, "`") {
		if i%2 == 1 {
			spans = append(spans, part)
		}
	}
	return spans
}

// Instructions implements tool.Skills.
func (c *Catalog) Instructions(pathOrName string) (name, instructions string, ok bool) {
	s := cmp.Or(c.byPath[pathOrName], c.byName[fold(pathOrName)])
	if s == nil || !s.ModelVisible && pathOrName != s.Location {
		return "", "", false
	}
	return s.Name, c.Load(s), true
}
