// Command console fills a state folder with a month of messages and memories,
// and times what each page of the web console asks for.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

var (
	binary = flag.String("pinza", "./pinza", "the program")
	size   = flag.Int("size", 100_000, "how many messages, and how many memories")
	linger = flag.Bool("linger", false, "then print a link to the console, and wait for a line of input")
)

// pages lists each page's operations with their inputs, which a browser sends at once.
var pages = []struct {
	name  string
	calls []string
}{
	{"Chat", []string{`sessions.page {}`, `approvals.list {}`}},
	{"Chat: conversations", []string{`sessions.list {"limit":30}`}},
	{"Overview", []string{`status {}`, `trends {"days":14}`, `usage {"days":1}`, `approvals.list {}`, `health.incidents 6`}},
	{"Activity", []string{`why {"limit":30,"noRuns":true}`}},
	{"Activity: one message", []string{`why.trace "50"`, `prompt.sizes {}`}},
	{"Skills", []string{`skills.list {}`, `workshop.list {}`}},
	{"Memory", []string{`memory.list {"args":{"limit":30}}`}},
	{"Memory: a search", []string{`memory.search {"args":{"texts":["garden ticket"],"scope":"all","limit":30,"peek":true}}`}},
	{"Jobs", []string{`cron.list {"limit":30}`}},
	{"Councils", []string{`council.list {}`}},
	{"Channels", []string{`status {}`, `pairing.list {}`}},
}

func main() {
	flag.Parse()
	home, err := os.MkdirTemp("", "pinza-bench")
	if err == nil {
		err = errors.Join(run(home), os.RemoveAll(home))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func pinza(home string, args ...string) *exec.Cmd {
	cmd := exec.Command(*binary, args...)
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

func run(home string) error {
	if err := fill(home, filepath.Join(home, ".pinza")); err != nil {
		return err
	}
	gateway := pinza(home, "gateway", "--port", "0")
	said, err := gateway.StderrPipe()
	if err = cmp.Or(err, gateway.Start()); err != nil {
		return err
	}
	defer gateway.Wait()                          //nolint:errcheck // it is stopped
	defer gateway.Process.Signal(syscall.SIGTERM) //nolint:errcheck // it may have ended
	for lines := bufio.NewScanner(said); lines.Scan() && !strings.Contains(lines.Text(), "gateway ready"); {
		continue
	}
	link, err := pinza(home, "dashboard").Output()
	if err != nil {
		return err
	}
	jar, _ := cookiejar.New(nil)
	origin, _, _ := strings.Cut(string(link), "/signin")
	b := browser{&http.Client{Jar: jar}, origin}
	if _, err := b.fetch(http.MethodGet, strings.TrimSpace(string(link[len(origin):])), ""); err != nil {
		return err
	}
	if err := errors.Join(b.weigh(), b.timePages()); err != nil || !*linger {
		return err
	}
	link, err = pinza(home, "dashboard").Output()
	fmt.Print(string(link))
	_, _ = fmt.Scanln()
	return err
}

type browser struct {
	client *http.Client
	origin string
}

func (b browser) fetch(method, path, body string) ([]byte, error) {
	req, err := http.NewRequest(method, b.origin+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Origin", b.origin)
	resp, err := b.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK || bytes.HasPrefix(data, []byte(`{"error"`)) {
		return nil, fmt.Errorf("%s: %d %s", path, resp.StatusCode, data)
	}
	return data, err
}

// weigh adds up every file of the console, which is more than any first load.
func (b browser) weigh() error {
	names, _ := filepath.Glob("internal/console/*/*.[jcs]*")
	more, _ := filepath.Glob("internal/console/assets/pages/*.js")
	total := 0
	for _, name := range slices.Concat(names, more, []string{"internal/console/"}) {
		data, err := b.fetch(http.MethodGet, strings.TrimPrefix(name, "internal/console"), "")
		total += len(data)
		if err != nil {
			return err
		}
	}
	fmt.Printf("%d files of all pages, in both languages: %d bytes\n", len(names)+len(more)+1, total)
	return nil
}

func (b browser) timePages() error {
	fmt.Printf("%-24s %9s %9s\n", "", "first", "median")
	for _, page := range pages {
		times, errs := make([]time.Duration, 12), make([]error, len(page.calls))
		for round := range times {
			start := time.Now()
			var calls sync.WaitGroup
			for i, call := range page.calls {
				op, input, _ := strings.Cut(call, " ")
				calls.Go(func() { _, errs[i] = b.fetch(http.MethodPost, "/api/"+op, input) })
			}
			calls.Wait()
			times[round] = time.Since(start)
			if errors.Join(errs...) != nil {
				return errors.Join(errs...)
			}
		}
		fmt.Printf("%-24s %6.1f ms %6.1f ms\n", page.name, times[0].Seconds()*1000, slices.Sorted(slices.Values(times[1:]))[5].Seconds()*1000)
	}
	return nil
}
