package e2e

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	. "pinza/internal/model/modeltest"
)

// A terminal is `pinza` on a pseudo-terminal.
type terminal struct {
	*process
	home   *home
	tty    *os.File
	screen buffer
	seen   int
}

func (h *home) terminal() *terminal {
	t := &terminal{process: h.command(), home: h}
	t.Stdout, t.Stderr = nil, nil
	var err error
	t.tty, err = pty.StartWithSize(t.Cmd, &pty.Winsize{Rows: 40, Cols: 200})
	must(h.T, err)
	h.Cleanup(func() { t.tty.Close() })
	go func() { _, _ = io.Copy(&t.screen, t.tty) }()
	return t
}

// expect waits for each text to appear after the last one expected.
func (t *terminal) expect(texts ...string) {
	t.home.Helper()
	for _, text := range texts {
		t.home.eventually("the screen shows "+text, func() bool {
			i := strings.Index(t.screen.String()[t.seen:], text)
			if i >= 0 {
				t.seen += i + len(text)
			}
			return i >= 0
		})
	}
}

func (t *terminal) press(keys string) {
	_, err := t.tty.WriteString(keys)
	must(t.t, err)
}

const (
	ctrlC, ctrlD = "\x03", "\x04"
	up, left     = "\x1b[A", "\x1b[D"

	noOffers = `memory: {search: {provider: "none"}}`
)

func TestTheTerminalChat(t *testing.T) {
	h := newHome(t, noOffers, `language: "en"`)
	h.model.Then(Use("exec", "command", "echo hi"), Say("first \x1b]0;title\x07answer"), Reply{Chunks: []string{"slow start"}, Hold: make(chan struct{})}, Say("third answer"))
	term := h.terminal()
	term.expect("lab/mock", "> ")
	term.press("你好 wrld" + left + left + left + "o\r")
	term.expect("· exec echo hi", "answer", "> ")
	has(t, h.model.Requests()[0].Last(), "你好 world")
	lacks(t, term.screen.String(), "\x1b]0;")

	term.press("two\\\rlines\r")
	term.expect("slow start")
	has(t, h.model.Latest().Last(), "two\nlines")
	term.press(ctrlC)
	term.expect("Stopped.", "> ")
	term.press("discarded")
	term.expect("discarded") // the prompt is printed a moment before it takes Ctrl-C for a key
	term.press(ctrlC)
	term.expect("^C", "> ")

	// A gateway takes over, and the chat goes on through it.
	h.gateway()
	term.press("still there?\r")
	term.expect("third answer", "> ")
	term.press(ctrlD)
	equal(t, term.wait().code, 0)
	lacks(t, term.screen.String(), "earlier message")

	term = h.terminal()
	term.expect("> ")
	term.press(up + "\r")
	term.expect("third answer")
	has(t, h.model.Latest().Last(), "still there?")
}

func TestFirstRunAsksWhenItFindsNothing(t *testing.T) {
	t.Run("for an address", func(t *testing.T) {
		h := bareHome(t)
		h.write(".pinza/pinza.json", "{"+noOffers+"}")
		term := h.terminal()
		term.expect("found no model", "Address or number: ")
		term.press(strings.TrimPrefix(h.env[len(h.env)-2], "OLLAMA_HOST=") + "\r")
		term.expect("no server with a chat model", "Address or number: ")
		term.press(h.model.URL + "\r")
		term.expect("ollama/mock", "> ")
		term.press("hi\r")
		term.expect("ok\r\n")
	})
	t.Run("for a key", func(t *testing.T) {
		h := bareHome(t)
		h.write(".pinza/pinza.json", "{"+noOffers+"}")
		h.env = append(h.env, "OPENAI_BASE_URL="+h.model.URL+"/v1")
		term := h.terminal()
		term.expect("1  openai", "Address or number: ")
		term.press("1\r")
		term.expect(".env): ")
		term.press("sk-typed-key\r")
		term.expect("openai/mock", "> ")
		term.press("hi\r")
		term.expect("ok\r\n")
		equal(t, h.model.Latest().Header.Get("Authorization"), "Bearer sk-typed-key")
		lacks(t, term.screen.String()+h.read(".pinza/history")+h.read(".pinza/pinza.json"), "sk-typed-key")
	})
}

func TestTheTerminalAsksForApproval(t *testing.T) {
	h := newHome(t, noOffers, `language: "en", tools: {exec: {mode: "ask"}}`)
	h.model.Then(Use("exec", "command", "touch refused"), Use("exec", "command", "touch allowed"), Say("went on"))
	term := h.terminal()
	term.expect("lab/mock", "> ")
	term.press("first\r")
	term.expect("touch refused", "for later: ")
	term.press("d\r")
	term.expect("Denied", "> ")
	term.press("second\r")
	term.expect("touch allowed", "for later: ")
	term.press("o\r")
	term.expect("went on")
	equal(t, h.exists(workspace+"refused"), false)
	equal(t, h.exists(workspace+"allowed"), true)
}
