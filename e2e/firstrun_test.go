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
	for line, want := range map[string]string{
		"statsu":                            `there is no command "statsu"; did you mean status?`,
		"skills lsit":                       `there is no command "skills lsit"; did you mean list?`,
		"help nope":                         `there is no command "nope"`,
		"completion nope":                   `there is no command "completion nope"`,
		"config":                            "config needs a subcommand: get, set, unset, validate",
		"config get":                        "config get needs KEY",
		"config zzzzzz":                     "there is no command \"config zzzzzz\"\n",
		"gateway stop":                      "there is no command \"gateway stop\"; `pinza status`",
		"config get a b":                    `config get takes only KEY, and was also given "b"`,
		"status now":                        `status takes no argument, and was given "now"`,
		"status --nope":                     "there is no flag --nope",
		"agent":                             "give --message",
		"skills grant x --revoke --network": "--show and --revoke take no other flag",
		"agent -m":                          "--message needs a value",
		"gateway --port 70000":              `--port takes a whole number from 0 to 65535, not "70000"`,
		"why --limit 0":                     `--limit takes a whole number from 1 up, not "0"`,
		"memory add x --importance high":    `--importance takes a number, not "high"`,
		"approvals approve x deny --always": "give deny or --always, not both",
		"cron add --at 1h --no-deliver --steps [{name:'a',text:'b'}]": "--no-deliver belongs in each of the steps",
	} {
		has(t, h.fails(2, strings.Fields(line)...), "pinza: "+want, "--help")
	}
}

func TestServiceInstallNamesOnlyTheSecretsThatItLeavesBehind(t *testing.T) {
	h := newHome(t)
	h.standIn("systemctl", "")
	h.standIn("loginctl", "")
	h.write(".pinza/.env", "KEPT_API_KEY=in-the-file\n")
	h.env = append(h.env, "SHELL_API_KEY=in-the-shell")
	has(t, h.run("service", "install", "--manager", "systemd").stderr, ".env: SHELL_API_KEY\n")
}
