package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/text"
)

// A Skill is an entry of the catalog. Its instructions stay on disk.
type Skill struct {
	Name, Description, Location string
	Size                        int // of the whole SKILL.md, in characters
}

// minDescription is as far as descriptions shrink before skills are left out.
const minDescription = 80

// howToLoad shows the call. Told in words only, small models call a skill as
// if it were a tool, and their server drops that call.
const howToLoad = `When a skill fits the request, open its file first:
<tool_call>
{"name": "read", "arguments": {"path": "LOCATION"}}
</tool_call>`

var escapeXML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

func (s Skill) xml(maxDescription int) string {
	if text.Len(s.Description) > maxDescription {
		s.Description = text.Line(s.Description, maxDescription)
	}
	return "<skill><name>" + escapeXML(s.Name) + "</name><description>" + escapeXML(s.Description) +
		"</description><location>" + escapeXML(s.Location) + "</location></skill>\n"
}

func (in Input) skills() (string, []Size) {
	if len(in.Skills) == 0 || !in.has("read") {
		return "", nil
	}
	count, maxDescription := fit(in.Skills, in.Limits)
	sizes := make([]Size, len(in.Skills))
	entries := make([]string, count)
	for i, s := range in.Skills {
		sizes[i] = Size{Name: s.Name, Raw: s.Size, Cut: true}
		if i < count {
			entries[i] = s.xml(maxDescription)
			sizes[i].Injected = text.Len(entries[i])
			sizes[i].Cut = text.Len(s.Description) > maxDescription
		}
	}
	slices.Sort(entries) // by name, which comes first
	section := "Skills are files, not tools.\n<available_skills>\n" + strings.Join(entries, "") + "</available_skills>\n" + howToLoad
	if left := len(in.Skills) - count; left > 0 {
		section += fmt.Sprintf("\n%d more skills did not fit; skill_search finds them.", left)
	}
	return section, sizes
}

// fit returns how many skills go in, and how long a description may be.
func fit(skills []Skill, limits Limits) (count, maxDescription int) {
	skills = skills[:min(len(skills), cmp.Or(limits.SkillCount, 150))]
	for maxDescription = 32 * minDescription; ; maxDescription /= 2 {
		left := cmp.Or(limits.SkillChars, 5500)
		for count = 0; count < len(skills); count++ {
			left -= len(skills[count].xml(maxDescription))
			if left < 0 { // in bytes, which are closer to tokens
				break
			}
		}
		if count == len(skills) || maxDescription == minDescription {
			return count, maxDescription
		}
	}
}
