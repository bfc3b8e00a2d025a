package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestFirstRunFindsAModel(t *testing.T) {
	for want, env := range map[string]func(url string) []string{
		"ollama/mock":   func(url string) []string { return []string{"OLLAMA_HOST=" + strings.TrimPrefix(url, "http://")} },
		"llamacpp/mock": func(url string) []string { return []string{"LLAMA_ARG_PORT=" + port(url)} },
		"groq/mock":     func(url string) []string { return []string{"GROQ_API_KEY=gsk-secret", "GROQ_BASE_URL=" + url + "/v1"} },
	} {
		t.Run(want, func(t *testing.T) {
			h := bareHome(t)
			h.env = append(h.env, env(h.model.URL)...)
			p := h.command()
			p.Stdin = strings.NewReader("hi\n")
			must(t, p.Start())
			equal(t, p.wait(), result{stdout: "ok\n"})

			equal(t, h.ok("config", "get", "agents.defaults.model"), want)
			equal(t, len(h.ok("config", "get", "gateway.auth.token")), 52)
			lacks(t, h.read(".pinza/pinza.json"), "gsk-secret")
			has(t, h.model.Latest().System(), "### AGENTS.md", "### BOOTSTRAP.md")
			for _, name := range []string{".pinza", ".pinza/pinza.json", ".pinza/pinza.db"} {
				info, err := os.Stat(h.path(name))
				must(t, err)
				equal(t, info.Mode().Perm()&0o077, 0)
			}
		})
	}
}

func TestFirstRunWithNoModelAndNoTerminalSaysWhatToSet(t *testing.T) {
	h := bareHome(t)
	has(t, h.fails(1), "Ollama", "OPENAI_API_KEY", "pinza config set agents.defaults.model")
	has(t, h.fails(1, "agent", "-m", "hola, ¿qué tal?"), "No hay ningún modelo")
	has(t, h.say("/help"), "/status")
}

func TestAnExistingWorkspaceIsLeftAlone(t *testing.T) {
	h := newHome(t)
	h.write(workspace+"SOUL.md", "Mine.")
	h.say("hi")
	entries, err := os.ReadDir(h.path(workspace))
	must(t, err)
	equal(t, len(entries), 1)
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	h := newHome(t)
	for _, args := range [][]string{{"nope"}, {"agent"}, {"agent", "-m", " "}, {"config"}, {"config", "nope"}, {"config", "get"},
		{"skills", "nope"}, {"status", "--nope"}, {"gateway", "--port", "70000"}} {
		has(t, h.fails(2, args...), "--help")
	}
}
