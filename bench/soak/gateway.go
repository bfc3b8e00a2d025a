package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// The small window has every session compacted again and again.
const config = `{
	gateway: { port: %d, auth: { token: "soak" } },
	models: { providers: { lab: { baseUrl: "%s/v1" } } },
	agents: { defaults: { model: "lab/mock", contextTokens: 8000, compaction: { keepRecentTokens: 1000 } } },
	channels: { telegram: { botToken: %q, apiRoot: %[2]q, dmPolicy: "open", allowFrom: ["*"], replyToMode: "first", rateLimit: false } },
	commands: { ownerAllowFrom: ["telegram:1"%[4]s] },
	session: { dmScope: "per-channel-peer" },
	memory: { episodes: { enabled: %[5]t } },
	audit: { enabled: false },
	cron: { jobs: {
		command: { every: "2s", run: "echo report $(date +%%s%%N)", retries: 3, to: "owner" },
		turn: { every: "2s", message: "Is there any news?", to: "none" },
	} },
}`

// A gateway is Pinza in a home of its own, through its restarts.
type gateway struct {
	home, url string
	command   func(args ...string) *exec.Cmd
	client    http.Client

	mu      sync.Mutex
	process *exec.Cmd
}

func startGateway(o options, home, services string) (*gateway, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	g := &gateway{home: home, url: "http://" + free.Addr().String(),
		client: http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: parallelism}}}
	g.command = func(args ...string) *exec.Cmd {
		cmd := exec.Command(o.binary, args...)
		cmd.Env = []string{"HOME=" + home, "PINZA_STATE_DIR=" + home, "PINZA_CACHE_DIR=" + o.encoder, "PATH=" + os.Getenv("PATH")}
		return cmd
	}
	var owners strings.Builder
	for chat := 4; chat <= o.sessions; chat += 4 { // the other half of Telegram's are guests
		fmt.Fprintf(&owners, `, "telegram:%d"`, chat)
	}
	text := fmt.Appendf(nil, config, free.Addr().(*net.TCPAddr).Port, services, botToken, &owners, o.episodes)
	memories := filepath.Join(home, "past.jsonl")
	if err := errors.Join(free.Close(), os.WriteFile(filepath.Join(home, "pinza.json"), text, 0o600), os.WriteFile(memories, past(), 0o600)); err != nil {
		return nil, err
	}
	if out, err := g.command("memory", "import", memories).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	return g, g.restart()
}

// kill is kill -9.
func (g *gateway) kill() {
	if g.process != nil {
		_ = g.process.Process.Kill()
		_ = g.process.Wait()
	}
}

func (g *gateway) restart() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.kill()
	output, err := os.Create(filepath.Join(g.home, "stderr"))
	if err != nil {
		return err
	}
	defer output.Close()
	next := g.command("gateway")
	next.Stderr = output
	if err := next.Start(); err != nil {
		return err
	}
	g.process = next
	_, err = g.request(http.MethodGet, "/readyz", "", "")
	return err
}

// request tries until there is a response, as a client that must not lose a message would.
func (g *gateway) request(method, path, key, body string) (response []byte, err error) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		req, _ := http.NewRequest(method, g.url+path, strings.NewReader(body))
		req.Header.Set("Authorization", "Bearer soak")
		req.Header.Set("Idempotency-Key", key)
		var resp *http.Response
		if resp, err = g.client.Do(req); err != nil {
			continue
		}
		response, err = io.ReadAll(resp.Body)
		if err = errors.Join(err, resp.Body.Close()); err == nil {
			return response, nil
		}
	}
	return nil, err
}

// ask returns the answer over HTTP, or the explanation of a failure.
func (g *gateway) ask(session int, id int64, text string) (string, error) {
	body, err := g.request(http.MethodPost, "/v1/chat/completions", fmt.Sprint(id),
		fmt.Sprintf(`{"model":"pinza","user":"%d","messages":[{"role":"user","content":%q}]}`, session, text))
	var completion struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 {
		return string(body), err
	}
	return completion.Choices[0].Message.Content, nil
}
