package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const patience = 2 * time.Minute

// A rig is one subject in a scratch home, with a model and a Telegram of its own.
type rig struct {
	subject
	conditions
	home     string
	port     int
	model    *model
	telegram *telegram
	services *httptest.Server
	client   *http.Client
	cmd      *exec.Cmd
}

// conditions are the same for every subject of a run.
type conditions struct {
	message string
	skills  int
	encoder string // Pinza's cache folder, if the encoder is to be used
	warmUp  time.Duration
}

// addSkills fills the workspace with skills of the size that published ones have.
func (r *rig) addSkills() error {
	for i := range r.skills {
		dir := filepath.Join(r.home, filepath.Dir(r.configFile), "workspace", "skills", fmt.Sprint("skill-", i))
		text := fmt.Sprintf("---\nname: skill-%d\ndescription: Looks after item%[1]d. %s\nmetadata: {\"openclaw\": {\"emoji\": \"x\"}}\n---\n%s",
			i, strings.Repeat("It reads records, checks them and writes a report. ", 5), strings.Repeat("A line of the instructions.\n", 250))
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func newRig(s subject, c conditions) (*rig, error) {
	r := &rig{subject: s, conditions: c, model: &model{}, telegram: newTelegram(),
		client: &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: parallelism}}}
	mux := http.NewServeMux()
	mux.Handle("/v1/", r.model)
	mux.Handle("/", r.telegram)
	r.services = httptest.NewServer(mux)

	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r.port = free.Addr().(*net.TCPAddr).Port
	r.home, err = os.MkdirTemp("", "bench")
	path := filepath.Join(r.home, s.configFile)
	config := strings.NewReplacer("$URL", r.services.URL, "$PORT", strconv.Itoa(r.port), "$HOME", r.home).Replace(s.config)
	if err := errors.Join(err, free.Close(), os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(config), 0o600)); err != nil {
		return nil, err
	}
	for _, args := range s.prepare {
		if out, err := r.command(args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", args, err, out)
		}
	}
	return r, errors.Join(r.addSkills(), os.WriteFile(path, []byte(config), 0o600)) // preparing may have replaced it
}

func (r *rig) command(args ...string) *exec.Cmd {
	binary, _ := filepath.Abs(r.binary)
	cmd := exec.Command(binary, args...)
	cmd.Dir = r.home
	cmd.Env = []string{"HOME=" + r.home, "PATH=" + os.Getenv("PATH"), "PINZA_CACHE_DIR=" + r.encoder}
	return cmd
}

func (r *rig) url(path string) string { return fmt.Sprintf("http://127.0.0.1:%d%s", r.port, path) }

// start returns the time from exec until the readiness probe answers 200.
func (r *rig) start() (time.Duration, error) {
	r.cmd = r.command("gateway")
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	start := time.Now()
	if err := r.cmd.Start(); err != nil {
		return 0, err
	}
	for time.Since(start) < patience {
		if resp, err := r.client.Get(r.url(r.readyPath)); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return time.Since(start), nil
		}
		time.Sleep(max(250*time.Microsecond, time.Since(start)/100))
	}
	return 0, errors.New("it never became ready")
}

func (r *rig) stop() {
	if r.cmd == nil || r.cmd.Process == nil {
		return
	}
	_ = r.cmd.Process.Signal(syscall.SIGTERM)
	impatience := time.AfterFunc(500*time.Millisecond, func() { _ = r.cmd.Process.Kill() })
	_ = r.cmd.Wait()
	impatience.Stop()
}

func (r *rig) kill() {
	if r.cmd != nil && r.cmd.Process != nil {
		_ = syscall.Kill(-r.cmd.Process.Pid, syscall.SIGKILL)
		_ = r.cmd.Wait()
	}
}

func (r *rig) close() {
	r.kill()
	r.services.CloseClientConnections()
	r.services.Close()
	_ = os.RemoveAll(r.home)
}

// procFields returns the fields of a file in /proc that follow its last marker.
func (r *rig) procFields(name, marker string) ([]string, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", r.cmd.Process.Pid, name))
	return strings.Fields(string(data[strings.LastIndex(string(data), marker)+1:])), err
}

func (r *rig) memoryMiB(field string) (float64, error) {
	fields, err := r.procFields("status", field)
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(fields[1], 64)
	return kib / 1024, err
}

func (r *rig) cpuTime() (time.Duration, error) {
	fields, err := r.procFields("stat", ")")
	if err != nil {
		return 0, err
	}
	user, err1 := strconv.Atoi(fields[11])
	system, err2 := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond, errors.Join(err1, err2)
}
