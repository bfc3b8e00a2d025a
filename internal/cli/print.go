package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"pinza/internal/text"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// interactive reports whether someone is there to answer a question.
func interactive() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }

// because adds its reason to a state, if there is one.
func because(state, reason string) string { return strings.TrimSuffix(state+": "+reason, ": ") }

// minute spells a time in the host's zone.
func minute(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// write keeps text from skills, models and pages from driving a terminal.
// A pipe gets every byte.
func write(f *os.File, s string) {
	if isTerminal(f) {
		s = text.Printable(s)
	}
	_, _ = f.WriteString(s)
}

func printf(format string, args ...any) { write(os.Stdout, fmt.Sprintf(format, args...)+"\n") }
func warnf(format string, args ...any)  { write(os.Stderr, fmt.Sprintf(format, args...)+"\n") }

// aside prints progress, dimmed where colour is welcome.
func aside(format string, args ...any) {
	line := text.Printable(fmt.Sprintf(format, args...))
	if isTerminal(os.Stderr) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		line = "\x1b[2m" + line + "\x1b[0m"
	}
	fmt.Fprintln(os.Stderr, line)
}

func printWarnings(warnings []string) {
	for _, warning := range warnings {
		warnf("warning: %s", warning)
	}
}

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	if isTerminal(os.Stdout) {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(v)
}

// show prints v as JSON if that was asked for, and otherwise calls plain.
func (a *app) show(v any, plain func()) error {
	if a.json {
		return printJSON(v)
	}
	plain()
	return nil
}

// failIf fails a command whose result, as it was shown, is a failure.
func failIf(failed bool, showing error) error {
	if failed && showing == nil {
		return errReported
	}
	return showing
}

// A table is rows to print in columns.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// printOr prints a table that has a heading or, if it has no more than that, says so on stderr.
func (t *table) printOr(empty string) {
	if len(*t) == 1 {
		warnf("%s", empty)
		return
	}
	t.print()
}

// printFilled prints the rows of a name and a value that have their value.
func (t *table) printFilled() {
	*t = slices.DeleteFunc(*t, func(row []string) bool { return row[1] == "" })
	t.print()
}

func (t *table) print() {
	widths := map[int]int{}
	for _, row := range *t {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(cell), " ")
			if i < len(row)-1 {
				widths[i] = max(widths[i], columns(row[i]))
			}
		}
	}
	var b strings.Builder
	for _, row := range *t {
		for i, cell := range row {
			b.WriteString(cell)
			if i < len(row)-1 {
				b.WriteString(strings.Repeat(" ", widths[i]-columns(cell)+2))
			}
		}
		b.WriteByte('\n')
	}
	write(os.Stdout, b.String())
}

// columns is how much of a terminal's line s takes. A Chinese character takes two.
func columns(s string) (n int) {
	for _, r := range s {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
