package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"pinza/internal/text"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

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

// A table is rows to print in columns.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t *table) print() {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range *t {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(cell), " ")
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	write(os.Stdout, b.String())
}
