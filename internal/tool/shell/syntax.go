package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// readOnlyPrograms change nothing, whatever their arguments.
var readOnlyPrograms = []string{"cat", "cut", "df", "du", "echo", "free", "grep", "head", "id", "jq", "ls", "printf",
	"ps", "pwd", "sleep", "stat", "tail", "tr", "true", "uname", "uptime", "wc", "which", "whoami"}

// maxParsedBytes keeps a deeply nested command from exhausting the parser's stack.
const maxParsedBytes = 16 << 10

// runsOnly reports whether a command is nothing but calls of the named
// programs, joined by pipes and lists, that write to no file. Whatever it does
// not understand, it does not pass.
func runsOnly(command string, programs []string) bool {
	if len(command) > maxParsedBytes {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return false
	}
	plain := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.CallExpr:
			plain = plain && len(n.Args) > 0 && slices.Contains(programs, n.Args[0].Lit())
		case *syntax.Redirect:
			target := n.Word.Lit()
			plain = plain && (n.Op == syntax.RdrIn || target == "/dev/null" || n.Op == syntax.DplOut && (target == "1" || target == "2"))
		default:
			plain = false
		}
		return plain
	})
	return plain
}
