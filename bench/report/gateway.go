package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	token         = "a-token-for-this-benchmark"
	startPatience = 5 * time.Minute
)

// A gateway is a subject that runs in a scratch home.
type gateway struct {
	home, url string
	client    *http.Client
	cmd       *exec.Cmd
}

func (b bench) start(s subject) (*gateway, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "h")
	if err := errors.Join(err, free.Close()); err != nil {
		return nil, err
	}
	g := &gateway{home: home, url: "http://" + free.Addr().String(), client: &http.Client{Timeout: b.patience}, cmd: exec.Command(s.program, "gateway")}
	g.cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "PINZA_CACHE_DIR=" + os.Getenv("PINZA_CACHE_DIR")}
	g.cmd.Stdout = os.Stderr
	g.cmd.Stderr = os.Stderr
	g.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	state := filepath.Join(home, "."+s.folder)
	config := strings.NewReplacer("$URL", b.model.url, "$PORT", strconv.Itoa(free.Addr().(*net.TCPAddr).Port),
		"$MODEL", b.model.id, "$WINDOW", strconv.Itoa(window), "$TOKEN", token).Replace(s.config)
	err = errors.Join(
		os.CopyFS(filepath.Join(state, "workspace", "skills"), os.DirFS(b.skills)),
		os.MkdirAll(filepath.Join(state, "workspace", "memory"), 0o700),
		os.WriteFile(filepath.Join(state, "workspace", noteFile), []byte(note), 0o600),
		os.WriteFile(filepath.Join(state, s.folder+".json"), []byte(config), 0o600))
	if err == nil {
		err = g.launch()
	}
	if err != nil {
		g.stop()
		return nil, err
	}
	return g, nil
}

func (g *gateway) launch() error {
	if err := g.cmd.Start(); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < startPatience; time.Sleep(100 * time.Millisecond) {
		if resp, err := g.client.Get(g.url + "/readyz"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return nil
		}
	}
	return errors.New("it never became ready")
}

func (g *gateway) stop() {
	if g.cmd.Process != nil {
		_ = syscall.Kill(-g.cmd.Process.Pid, syscall.SIGKILL)
		_ = g.cmd.Wait()
	}
	_ = os.RemoveAll(g.home)
}

// ask returns the reply to a message. A gateway's error is its reply too.
func (g *gateway) ask(session, message string) (string, error) {
	body := fmt.Appendf(nil, `{"model": "openclaw", "user": %q, "messages": [{"role": "user", "content": %q}]}`, session, message)
	req, err := http.NewRequest(http.MethodPost, g.url+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := g.client.Do(req)
	if err != nil {
		return "", err
	}
	body, err = bodyOf(resp)
	var completion struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if err = errors.Join(err, json.Unmarshal(body, &completion)); err == nil && len(completion.Choices) > 0 {
		return completion.Choices[0].Message.Content, nil
	}
	return string(body), nil
}
