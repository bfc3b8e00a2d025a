// Package e2e tests Pinza as its users meet it: the real binary, real SQLite
// and real processes, in a scratch home, in front of a scripted model.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pinza/internal/model/modeltest"
)

// patience bounds every wait. It only ends a test that has hung.
const patience = 90 * time.Second

// binary is the program under test. PINZA_TEST_RACE, a build flag, adds the race detector.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "pinza-e2e")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "pinza")
	build := exec.Command("go", "build", "-o", binary, "../cmd/pinza")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if flag := os.Getenv("PINZA_TEST_RACE"); flag != "" {
		build = exec.Command("go", "build", "-race", flag, "-o", binary, "../cmd/pinza")
	}
	code := 1
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Printf("build: %v\n%s", err, out)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

// A home is one user's machine.
type home struct {
	*testing.T
	dir   string
	env   []string
	model *modeltest.Server

	attributes *syscall.SysProcAttr // of its commands
}

// bareHome has no configuration, and no model that set-up could find.
func bareHome(t *testing.T) *home {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	nothing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nothing.Close)
	h := &home{T: t, dir: dir, model: modeltest.NewServer(t)}
	h.env = []string{"HOME=" + dir, "PATH=" + h.path("bin") + ":" + os.Getenv("PATH"), "TERM=xterm", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"OLLAMA_HOST=" + nothing.URL, "LLAMA_ARG_PORT=" + port(nothing.URL)}
	return h
}

// newHome is set up for the scripted model. Each of settings is merged over
// that, as the JSON5 between an object's braces.
func newHome(t *testing.T, settings ...string) *home {
	h := bareHome(t)
	h.configure(settings...)
	return h
}

const token = "test-token-0123456789"

// configure replaces the configuration. The daily audit is off, or it would call the model in any test that ran at its minute.
func (h *home) configure(settings ...string) {
	base := fmt.Sprintf(`gateway: {auth: {token: %q}}, agents: {defaults: {model: "lab/mock"}}, audit: {enabled: false},
		models: {providers: {lab: {baseUrl: "%s/v1"}, ollama: {baseUrl: %[2]q}}}`, token, h.model.URL)
	var names []string
	for i, part := range append([]string{base}, settings...) {
		names = append(names, fmt.Sprintf(`"part%d.json"`, i))
		h.write(fmt.Sprintf(".pinza/part%d.json", i), "{"+part+"}")
	}
	h.write(".pinza/pinza.json", "{$include: ["+strings.Join(names, ",")+"]}")
}

// unusedAddress returns one that refuses connections, and that no other test can come to listen on.
// This test may, and it is dead again when that listener closes.
func unusedAddress(t *testing.T) string {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	must(t, err)
	t.Cleanup(func() { _ = syscall.Close(fd) })
	must(t, syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	must(t, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(fd)
	must(t, err)
	return fmt.Sprint("127.0.0.1:", bound.(*syscall.SockaddrInet4).Port)
}

func port(address string) string {
	u, _ := url.Parse(address)
	return u.Port()
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

// workspace is the default agent's, relative to the home.
const workspace = ".pinza/workspace/"

func (h *home) write(name, content string) {
	h.Helper()
	must(h.T, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	must(h.T, os.WriteFile(h.path(name)+".tmp", []byte(content), 0o755))
	must(h.T, os.Rename(h.path(name)+".tmp", h.path(name)))
}

// read returns a file, or "" if there is none.
func (h *home) read(name string) string {
	data, _ := os.ReadFile(h.path(name))
	return string(data)
}

func (h *home) exists(name string) bool {
	_, err := os.Lstat(h.path(name))
	return err == nil
}

// skill writes a SKILL.md into dir/name.
func (h *home) skill(dir, name, frontmatter, body string) {
	h.write(filepath.Join(dir, name, "SKILL.md"), "---\n"+frontmatter+"\n---\n"+body+"\n")
}

// A buffer may be read while a process writes to it.
type buffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}

// A process is a running pinza.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr buffer
}

type result struct {
	stdout, stderr string
	code           int
}

func (h *home) command(args ...string) *process {
	ctx, cancel := context.WithTimeout(context.Background(), 5*patience)
	p := &process{Cmd: exec.CommandContext(ctx, binary, args...), t: h.T}
	p.Dir, p.Env, p.Stdout, p.Stderr = h.dir, h.env, &p.stdout, &p.stderr
	p.SysProcAttr = h.attributes
	h.Cleanup(func() {
		cancel()
		if p.Process != nil && p.ProcessState == nil {
			p.wait()
		}
	})
	return p
}

func (h *home) start(args ...string) *process {
	h.Helper()
	p := h.command(args...)
	must(h.T, p.Start())
	return p
}

func (p *process) wait() result {
	p.t.Helper()
	_ = p.Wait()
	r := result{p.stdout.String(), p.stderr.String(), p.ProcessState.ExitCode()}
	lacks(p.t, r.stderr, "DATA RACE", "panic:")
	return r
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.Process.Kill()
	p.wait()
}

func (h *home) run(args ...string) result {
	h.Helper()
	return h.start(args...).wait()
}

// ok runs a command that must succeed, and returns its output.
func (h *home) ok(args ...string) string {
	h.Helper()
	r := h.run(args...)
	if r.code != 0 {
		h.Fatalf("pinza %q: exit %d\n%s%s", args, r.code, r.stdout, r.stderr)
	}
	return strings.TrimSuffix(r.stdout, "\n")
}

// fails runs a command that must exit with code, and returns what it said.
func (h *home) fails(code int, args ...string) string {
	h.Helper()
	r := h.run(args...)
	if r.code != code {
		h.Fatalf("pinza %q: exit %d, want %d\n%s%s", args, r.code, code, r.stdout, r.stderr)
	}
	return r.stderr
}

// json runs a command with --json and decodes its output into v.
func (h *home) json(v any, args ...string) {
	h.Helper()
	must(h.T, json.Unmarshal([]byte(h.ok(append(args, "--json")...)), v))
}

// say runs one turn and returns the reply.
func (h *home) say(text string, flags ...string) string {
	h.Helper()
	return h.ok(append([]string{"agent", "--message", text}, flags...)...)
}

// use has the model make the given calls, and returns the last one's result.
func (h *home) use(calls modeltest.Reply, flags ...string) string {
	h.Helper()
	h.model.Then(calls, modeltest.Say("done"))
	h.say("go", flags...)
	return h.model.Latest().Last()
}

func (h *home) eventually(what string, met func() bool) {
	h.Helper()
	for deadline := time.Now().Add(patience); !met(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("gave up waiting until %s\n%s", what, h.read(".pinza/logs/pinza.log"))
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func has(t testing.TB, s string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(s, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, s)
		}
	}
}

func lacks(t testing.TB, s string, unwanted ...string) {
	t.Helper()
	for _, each := range unwanted {
		if strings.Contains(s, each) {
			t.Errorf("%q should not be in:\n%.3000s", each, s)
		}
	}
}

// need returns what the variable names, or skips the test. scripts/test sets
// every such variable, and fails on a skip.
func need(t *testing.T, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Skipf("%s is not set: this test needs %s", variable, what)
	}
	return value
}

// letFilesAge waits until the files just written are too old to be mistaken for
// still changing, which makes Pinza read them again.
func letFilesAge() { time.Sleep(100 * time.Millisecond) }
