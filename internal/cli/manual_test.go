package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pinza/internal/gateway"
	"pinza/internal/setup"
)

var (
	fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	span   = regexp.MustCompile("`([^`]+)`")
)

// eachPage runs a subtest on each page of the manual.
func eachPage(t *testing.T, check func(t *testing.T, path, page string)) {
	docs, _ := filepath.Glob("../../docs/*.md")
	examples, _ := filepath.Glob("../../examples/*/README.md")
	if docs == nil {
		t.Fatal("there is no manual")
	}
	for _, path := range slices.Concat(docs, examples, []string{"../../README.md"}) {
		t.Run(strings.TrimPrefix(path, "../../"), func(t *testing.T) { check(t, path, read(t, path)) })
	}
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return string(data)
}

// blocks returns a page's code blocks in the given languages.
func blocks(page string, languages ...string) (found []string) {
	for _, m := range fenced.FindAllStringSubmatch(page, -1) {
		if slices.Contains(languages, m[1]) {
			found = append(found, m[2])
		}
	}
	return found
}

func TestTheManualsConfigurationsAreValid(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("OPENROUTER_API_KEY", "a-key")
	eachPage(t, func(t *testing.T, _, page string) {
		for _, sample := range blocks(page, "json5") {
			config := sample
			if strings.HasPrefix(sample, "// A file that cron.files names") {
				config = "{cron: {jobs: " + sample + "}}"
			} else if !strings.HasPrefix(sample, "{") {
				config = "{" + sample + "}"
			}
			for i, m := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(sample, -1) {
				t.Setenv(m[1], fmt.Sprint(i+1, ":a-secret-of-some-length"))
			}
			t.Setenv("DATABASE_URL", "postgres://db.example/pinza")
			state := setup.State(t.TempDir())
			if err := os.WriteFile(state.Config(), []byte(config), 0o600); err != nil {
				t.Fatal(err)
			}
			if warnings, err := gateway.Validate(state); err != nil || len(warnings) > 0 {
				t.Errorf("%v %q in\n%s", err, warnings, sample)
			}
		}
	})
}

func commandTree() *cobra.Command {
	root := new(app).rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultVersionFlag()
	return root
}

var (
	invocation = regexp.MustCompile(`(?m)(?:^|\| |&& |\$ )(?:sudo )?pinza ([^#|&\n]*)`)
	shellWord  = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

// The lines that are there to be copied are parsed as the program parses them.
func TestTheManualsCommandLinesParse(t *testing.T) {
	eachPage(t, func(t *testing.T, _, page string) {
		for _, m := range invocation.FindAllStringSubmatch(strings.Join(blocks(page, "sh", "console", ""), ""), -1) {
			words := shellWord.FindAllString(m[1], -1)
			for i := range words {
				words[i] = strings.Trim(words[i], `"'`)
			}
			cmd, args, err := commandTree().Find(words)
			for _, step := range []func() error{
				func() error { return cmd.ParseFlags(args) },
				func() error { return cmd.ValidateArgs(cmd.Flags().Args()) },
				cmd.ValidateRequiredFlags,
			} {
				if err == nil {
					err = step()
				}
			}
			if err != nil {
				t.Errorf("pinza %s: %v", m[1], err)
			}
		}
	})
}

// mentions returns what a page's prose gives as arguments of pinza. In a table
// that is headed `pinza cron …`, the first cells go on from there.
func mentions(page string) (found []string) {
	var heading string
	lines := strings.Split(fenced.ReplaceAllString(page, ""), "\n")
	for i, line := range lines {
		cells := strings.Split(line, " |")
		if !strings.HasPrefix(line, "|") {
			heading = ""
		} else if words, ok := strings.CutPrefix(cells[0], "| `pinza "); ok && strings.Contains(words, "…") && strings.HasPrefix(lines[i+1], "|-") {
			heading, _, _ = strings.Cut(words, "…")
		} else if heading != "" {
			for _, m := range span.FindAllStringSubmatch(cells[0], -1) {
				found = append(found, heading+m[1])
			}
		}
	}
	for _, m := range span.FindAllStringSubmatch(strings.Join(lines, " "), -1) {
		if args, ok := strings.CutPrefix(m[1], "pinza "); ok {
			found = append(found, args)
		}
	}
	return found
}

var (
	literalWord = regexp.MustCompile(`^[a-z][a-z-]*$`)
	flagWord    = regexp.MustCompile(`(?:^|[ \[])(--?[a-z][a-z-]*)`)
)

func flagsOf(cmd *cobra.Command) []string {
	names := []string{"--help"}
	for _, set := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		set.VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name, "-"+f.Shorthand) })
	}
	return names
}

func TestTheCommandsThatTheManualNamesExist(t *testing.T) {
	root := commandTree()
	eachPage(t, func(t *testing.T, _, page string) {
		for _, mention := range mentions(page) {
			words := strings.Fields(mention)
			if end := slices.IndexFunc(words, func(w string) bool { return !literalWord.MatchString(w) }); end >= 0 {
				words = words[:end]
			}
			cmd, rest, err := root.Find(words)
			if err != nil || cmd.HasSubCommands() && len(rest) > 0 {
				t.Errorf("pinza %s: there is no such command", mention)
				continue
			}
			for _, m := range flagWord.FindAllStringSubmatch(mention, -1) {
				if !slices.Contains(flagsOf(cmd), m[1]) {
					t.Errorf("pinza %s: there is no %s", mention, m[1])
				}
			}
		}
	})
}

func TestTheFlagsThatTheManualNamesAloneExist(t *testing.T) {
	var known []string
	for commands := []*cobra.Command{commandTree()}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		known = append(known, flagsOf(commands[0])...)
	}
	eachPage(t, func(t *testing.T, _, page string) {
		for _, m := range span.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			if f := flagWord.FindStringSubmatch(m[1]); f != nil && strings.HasPrefix(m[1], "--") && !slices.Contains(known, f[1]) {
				t.Errorf("no command has %s", f[1])
			}
		}
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, punctuation := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\pL\pN -]`)
	eachPage(t, func(t *testing.T, path, page string) {
		for _, m := range link.FindAllStringSubmatch(span.ReplaceAllString(fenced.ReplaceAllString(page, ""), ""), -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
			} else if m[2] != "" && !slices.ContainsFunc(strings.Split(read(t, target), "\n"), func(line string) bool {
				return strings.HasPrefix(line, "#") && strings.ReplaceAll(strings.ToLower(strings.TrimSpace(punctuation.ReplaceAllString(line, ""))), " ", "-") == m[2]
			}) {
				t.Errorf("%s has no heading #%s", target, m[2])
			}
		}
	})
}
