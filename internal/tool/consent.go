package tool

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/filetree"
	"pinza/internal/lang"
)

// A Need is an action that waits for the owner's approval.
type Need struct {
	Shown string // all that will be done, as the owner sees it
	Why   lang.Phrase
	// Seal stands for what the action depends on but does not show, such as the
	// script that it runs. If that changes, an approval no longer holds.
	Seal string
	// Always are the rules that "always" adds. With none it means "once".
	Always []string
	// Call does the action. If the tool leaves it empty, it is the call that was made.
	Call chat.Call
}

func (n *Need) Error() string { return "it needs the owner's approval" }

// Key identifies exactly this action.
func (n *Need) Key() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(n.Shown+"\x00"+n.Seal)))[:32]
}

// Result is what a tool returns in place of acting.
func (n *Need) Result() Result { return Result{Need: n} }

// Approves reports whether the owner has allowed an action, once or for good.
func (s *Scope) Approves(n *Need) bool {
	return slices.Contains(s.Approved, n.Key()) || n.Always != nil && !slices.ContainsFunc(n.Always, func(rule string) bool { return !s.Allows(rule) })
}

// Allows reports whether the owner has said "always" to a rule.
func (s *Scope) Allows(rule string) bool { return s.Turn != nil && s.Turn.Allows(rule) }

// A Stance is what a turn has been through, as far as that limits its tools.
type Stance struct {
	Skill   string // the one that it has open
	Earlier string // the one that the turn before had
	Wary    bool   // it has read what a stranger wrote
	Keep    bool   // the owner has said to ask before deleting
}

// Stance returns the turn's stance. Work outside any turn is wary.
func (s *Scope) Stance() Stance {
	if s.Turn == nil {
		return Stance{Wary: true}
	}
	return s.Turn.Stance()
}

// Why the owner is asked.
var (
	ByPolicy            = lang.Phrase{EN: "tools.askBefore names this", ES: "tools.askBefore lo incluye", ZH: "tools.askBefore 列出了此操作"}
	changesInstructions = lang.Phrase{
		EN: "it changes the agent's instructions, after reading text from outside",
		ES: "cambia las instrucciones del agente tras leer texto externo",
		ZH: "读取外部内容后要修改智能体的指令",
	}
)

// Replacing returns the need for a file of instructions to get new content.
func Replacing(path, old, content string) *Need {
	shown := path
	if changes := filetree.Compare(filetree.Tree{"": {Data: []byte(old)}}, filetree.Tree{"": {Data: []byte(content)}}); len(changes) > 0 {
		_, hunks, _ := strings.Cut(changes[0].Diff, "\n@@")
		shown += "\n@@" + hunks
	}
	return &Need{Shown: shown, Why: changesInstructions, Seal: content, Call: chat.NewCall("write", map[string]string{"path": path, "content": content})}
}
