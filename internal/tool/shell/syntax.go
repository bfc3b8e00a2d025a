package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"pinza/internal/disk"
)

// readOnlyPrograms change nothing, whatever their arguments. printf is not one:
// with -v it sets a variable, which may be PATH.
var readOnlyPrograms = []string{"cat", "cut", "df", "du", "echo", "free", "grep", "head", "id", "jq", "ls",
	"ps", "pwd", "sleep", "stat", "tail", "tr", "true", "uname", "uptime", "wc", "which", "whoami"}

// runners start whatever their arguments say, so allowing one allows anything.
var runners = strings.Fields(`sh bash dash zsh env xargs find sudo doas su nohup nice time timeout watch exec eval command builtin source .
	python node deno bun perl ruby php awk sed uv npx npm make busybox setsid`)

// maxParsedBytes keeps a deeply nested command from exhausting the parser's stack.
const maxParsedBytes = 16 << 10

// A line is a command as the shell will read it.
type line struct {
	calls [][]string // the words of each program that it starts, wherever that stands
	// plain means that it is nothing but those calls, joined by pipes and lists,
	// and writes to no file. Whatever is not understood is not plain.
	plain  bool
	parsed bool
}

func parse(command string) (l line) {
	if len(command) > maxParsedBytes {
		return l
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return l
	}
	l.plain, l.parsed = true, true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.CallExpr:
			l.plain = l.plain && namesItsProgram(n)
			if len(n.Args) > 0 {
				l.calls = append(l.calls, literals(n.Args))
			}
		case *syntax.Redirect:
			l.plain = l.plain && writesNothing(n)
		default:
			l.plain = false
		}
		return true
	})
	return l
}

func namesItsProgram(call *syntax.CallExpr) bool {
	return len(call.Args) > 0 && call.Args[0].Lit() != "" && !strings.ContainsAny(call.Args[0].Lit(), `*?[{\`)
}

func writesNothing(r *syntax.Redirect) bool {
	switch target := r.Word.Lit(); {
	case target == "/dev/null":
		return true
	case r.Op == syntax.RdrIn: // bash takes /dev/tcp for a connection
		return !strings.Contains(literals([]*syntax.Word{r.Word})[0], "/dev/")
	default:
		return r.Op == syntax.DplOut && (target == "1" || target == "2")
	}
}

// literals removes quotes and fills in the home folder. A word that only
// running the command could tell is empty.
func literals(words []*syntax.Word) []string {
	config := &expand.Config{Env: expand.ListEnviron("HOME=" + disk.Abs("/", "~"))}
	texts := make([]string, len(words))
	for i, word := range words {
		known := true
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node.(type) {
			case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
				known = false
			}
			return known
		})
		if known {
			texts[i], _ = expand.Literal(config, word)
		}
	}
	return texts
}

// onlyReads reports whether a command is plain, and calls only programs that change nothing.
func (l line) onlyReads() bool {
	return l.only(func(call []string) bool { return slices.Contains(readOnlyPrograms, call[0]) })
}

func (l line) only(allowed func(call []string) bool) bool {
	return l.plain && !slices.ContainsFunc(l.calls, func(call []string) bool { return !allowed(call) })
}

func programName(word string) string {
	return strings.TrimRight(filepath.Base(strings.ReplaceAll(word, `\`, "")), "0123456789.")
}

func isRunner(word string) bool { return word == "." || slices.Contains(runners, programName(word)) }

// starts reports whether some program is started with the words of phrase among
// its arguments, in their order, also by way of a runner.
func (l line) starts(phrase string) bool {
	wanted := strings.Fields(phrase)
	return len(wanted) > 0 && slices.ContainsFunc(l.calls, func(call []string) bool {
		rest, runner := wanted, isRunner(call[0])
		for i, word := range call {
			switch begun := len(rest) < len(wanted); {
			case len(rest) == 0:
			case begun && word == rest[0], !begun && (i == 0 || runner) && programName(word) == programName(rest[0]):
				rest = rest[1:]
			case runner && i > 0 && strings.Contains(word, " ") && len(word) < maxParsedBytes/8 && parse(word).starts(phrase): // sh -c
				return true
			}
		}
		return len(rest) == 0
	})
}

var deleters = []string{"rm", "rmdir", "unlink", "shred", "trash", "truncate", "find -delete", "git clean", "git rm", "git reset --hard", "rsync --delete"}

func (l line) deletes() bool { return slices.ContainsFunc(deleters, l.starts) }
