package prompt

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"pinza/internal/text"
)

// A File is a workspace file to put in the prompt.
type File struct{ Name, Text string }

func projectContext(files []File, limits Limits) (string, []Size) {
	var parts []string
	var sizes []Size
	left := cmp.Or(limits.AllFiles, math.MaxInt)
	for _, f := range files {
		raw := text.Len(f.Text)
		kept := min(raw, cmp.Or(limits.File, 20_000), left)
		left -= kept
		sizes = append(sizes, Size{f.Name, raw, kept, kept < raw})
		if kept < raw {
			f.Text = text.Elide(f.Text, kept, fmt.Sprintf("[Truncated: %s has %d characters and %d are shown. Read the file for the rest.]", f.Name, raw, kept))
		}
		if f.Text != "" {
			parts = append(parts, "### "+f.Name+"\n"+f.Text)
		}
	}
	return strings.Join(parts, "\n\n"), sizes
}
