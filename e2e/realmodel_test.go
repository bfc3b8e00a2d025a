package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"pinza/internal/tool"
)

// startServer runs a model server until the test ends, and waits for it.
func (h *home) startServer(readyURL string, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.SysProcAttr = h.env, &syscall.SysProcAttr{Setpgid: true}
	must(h.T, cmd.Start())
	h.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	h.eventually(program+" is ready", func() bool {
		resp, err := http.Get(readyURL)
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
}

func TestRealModelOnOllama(t *testing.T) {
	ollama, weights := need(t, "PINZA_TEST_OLLAMA_BIN", "Ollama"), need(t, "PINZA_TEST_MODEL", "a GGUF model")
	h, address := bareHome(t), unusedAddress(t)
	h.env = append(h.env, "OLLAMA_HOST="+address, "OLLAMA_NO_CLOUD=1")
	h.startServer("http://"+address, ollama, "serve")
	template, err := os.ReadFile("testdata/granite.tmpl")
	must(t, err)
	h.write("Modelfile", fmt.Sprintf("FROM %s\nTEMPLATE \"\"\"%s\"\"\"\n", weights, strings.TrimSpace(string(template))))
	create := exec.Command(ollama, "create", "granite", "-f", h.path("Modelfile"))
	create.Env = h.env
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	h.useRealModel("ollama/granite:latest")
}

func TestRealModelOnLlamaCpp(t *testing.T) {
	server, weights := need(t, "PINZA_TEST_LLAMA_BIN", "llama.cpp"), need(t, "PINZA_TEST_MODEL", "a GGUF model")
	h, address := bareHome(t), unusedAddress(t)
	h.env = append(h.env, "LLAMA_ARG_PORT="+port("http://"+address))
	h.startServer("http://"+address+"/health", server, "--model", weights, "--alias", "granite", "--jinja", "--ctx-size", "4096", "--parallel", "1")
	h.useRealModel("llamacpp/granite")
	h.holdCouncil("llamacpp/granite")
}

// holdCouncil seats the model three times.
func (h *home) holdCouncil(ref string) {
	h.ok("config", "set", "council", fmt.Sprintf(`{members: [%q, %[1]q, %[1]q]}`, ref))
	var report struct {
		ID, Synthesis string
		Absent        []string
	}
	h.json(&report, "council", "--no-questions", "Should a home server use an SSD or a hard disk?")
	h.Log(h.ok("council", "show", report.ID))
	if !strings.Contains(report.Synthesis, "SSD") || tool.HasOutside(report.Synthesis) || len(report.Absent) > 0 {
		h.Errorf("the council ended with %+v", report)
	}
}

// useRealModel has set-up find the server, and the model return a script's report.
func (h *home) useRealModel(ref string) {
	// Few tools keep the prompt short, and the model off the network. How often
	// it copes with all of them is for bench/skills to say.
	h.write(".pinza/pinza.json", `{tools: {allow: ["read", "exec"]}, agents: {defaults: {maxToolSteps: 2}}}`)
	h.skill(workspace+"skills", "news", "description: Today's local news headlines.", "Run `sh news.sh`.")
	h.write(workspace+"news.sh", "echo The library adds 7300 books")
	has(h.T, h.say("/status"), ref)
	h.ok("config", "set", "agents.defaults.models", fmt.Sprintf(`{%q: {params: {temperature: 0, maxTokens: 60, num_ctx: 4096}}}`, ref))

	// Arithmetic differs between processors, and with it a small model's choices.
	var reply string
	requests := []string{
		"Give me the local headlines",
		"Use the exec tool to run `sh news.sh`, with \"reply\": true.",
		`Call exec with exactly {"command": "sh news.sh", "reply": true}`,
		"/news", "What is in the local news today?",
		"/news and set \"reply\": true",
		"Call exec with the command `sh news.sh`, and tell me what it prints.",
		"Run `sh " + h.path(workspace+"news.sh") + "` with \"reply\": true.",
	}
	for i, request := range requests {
		r := h.run("agent", "-m", request, "--session-id", fmt.Sprint(i))
		if reply = r.stdout; strings.Contains(reply, "7300") {
			break
		}
		h.Logf("%s → %s%s", request, reply, r.stderr)
	}
	has(h.T, reply, "7300")
	equal(h.T, h.count("SELECT count(*) FROM usage WHERE error = '' AND (estimated OR input < 200)"), 0)

	// Short in our estimate and long in tokens, so that the server itself refuses it.
	has(h.T, h.fails(1, "agent", "-m", strings.Repeat("x q z j ", 1200), "--session-id", "long"), "does not fit")
	equal(h.T, h.count("SELECT count(*) FROM usage WHERE error = 'overflow'"), 1)
}
