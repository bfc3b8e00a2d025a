// Skills counts how often a real model turns a request into the report of the
// right script skill. See docs/performance.md.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// The web tools stay on offer, as they compete with skills. Run this in a
// network namespace if the model is not to reach the internet through them.
const config = `{
	models: { providers: { real: { api: %q, baseUrl: %q } } },
	agents: { defaults: { model: "real/%s", maxToolSteps: 6,
		models: { "real/%[3]s": { params: { temperature: %s, maxTokens: 200, num_ctx: 4096 } } } } },
}`

type request struct{ Text, Skill string }

func main() {
	pinza := flag.String("pinza", "./pinza", "Pinza's binary")
	api := flag.String("api", "ollama", "ollama or openai-completions")
	url := flag.String("url", "http://127.0.0.1:11434", "the server's baseUrl")
	model := flag.String("model", "", "the model's id")
	temperature := flag.String("temperature", "0", "a number, or null for the server's own")
	requests := flag.String("requests", "bench/skills/testdata/held-out.json", "the requests, beside a folder of skills")
	flag.Parse()
	if err := run(*pinza, fmt.Sprintf(config, *api, *url, *model, *temperature), *requests); err != nil {
		log.Fatal(err)
	}
}

func run(pinza, config, requestsPath string) error {
	var requests []request
	data, err := os.ReadFile(requestsPath)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &requests); err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "h")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	skills := filepath.Join(home, ".pinza", "workspace", "skills")
	if err := os.CopyFS(skills, os.DirFS(filepath.Join(filepath.Dir(requestsPath), "skills"))); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(home, ".pinza", "pinza.json"), []byte(config), 0o600); err != nil {
		return err
	}
	returned, atOnce := 0, 0
	for i, r := range requests {
		report, err := exec.Command("sh", filepath.Join(skills, r.Skill, "report.sh")).Output()
		if err != nil {
			return err
		}
		turn := exec.Command(pinza, "agent", "--json", "--message", r.Text, "--session-id", fmt.Sprint(i))
		turn.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "PINZA_CACHE_DIR=" + os.Getenv("PINZA_CACHE_DIR")}
		start := time.Now()
		var got struct {
			Reply      string
			ModelCalls int
		}
		if out, err := turn.Output(); json.Unmarshal(out, &got) != nil {
			got.Reply = fmt.Sprint(err) // a failed turn is a miss
		}
		whole := strings.Contains(got.Reply, strings.TrimSpace(string(report)))
		if whole {
			returned++
		}
		if whole && got.ModelCalls == 1 {
			atOnce++
		}
		fmt.Printf("%-5t %d calls %5.1fs  %s → %.80q\n", whole, got.ModelCalls, time.Since(start).Seconds(), r.Text, got.Reply)
	}
	fmt.Printf("%d of %d requests returned the whole report, %d of them in one call\n", returned, len(requests), atOnce)
	return nil
}
