// Command release builds what is published: an archive for each target, a
// Debian package for those of Linux, and their checksums. It needs only Go and
// git, runs in the repository's root, and gives the same bytes for the same commit.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// A release is one run.
type release struct {
	revision
	out, tags string
	trim      bool
	work      string // a scratch folder
	sums      strings.Builder
}

// A target is a GOOS and a GOARCH.
type target struct{ os, arch string }

func main() {
	log.SetFlags(0)
	var r release
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "what to build for")
	flag.StringVar(&r.out, "out", "dist", "the `folder` to write into")
	flag.StringVar(&r.tags, "tags", "", "build tags, such as nowhatsapp")
	flag.BoolVar(&r.trim, "trimpath", true, "leave this machine's paths out; false shares the cache of ordinary builds")
	flag.Parse()
	if err := r.run(strings.Split(*targets, ",")); err != nil {
		log.Fatal("release: ", err)
	}
}

func (r *release) run(targets []string) (err error) {
	if r.revision, err = describe(); err != nil {
		return err
	}
	if r.work, err = os.MkdirTemp("", "pinza-release"); err != nil {
		return err
	}
	defer os.RemoveAll(r.work)
	common, err := r.commonFiles()
	if err != nil {
		return err
	}
	for _, name := range targets {
		system, arch, ok := strings.Cut(name, "/")
		if !ok {
			return fmt.Errorf("a target is such as linux/arm64, not %q", name)
		}
		if err := r.pack(target{system, arch}, common); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return r.write("SHA256SUMS", []byte(r.sums.String()))
}

// commonFiles returns what every target's archive holds.
func (r *release) commonFiles() (files, error) {
	listed, err := output(exec.Command("git", "ls-files", "-z", "README.md", "LICENSE", "docs", "examples"))
	if err != nil {
		return nil, err
	}
	common := files{}
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		if common[name], err = os.ReadFile(name); err != nil {
			return nil, err
		}
	}
	program, err := r.build(target{runtime.GOOS, runtime.GOARCH})
	if err != nil {
		return nil, err
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		script, err := output(exec.Command(program, "completion", shell))
		if err != nil {
			return nil, err
		}
		common["completions/pinza."+shell] = []byte(script + "\n")
	}
	return common, nil
}

func (r *release) goCommand(t target, verb string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", append([]string{verb, "-tags", r.tags, "-buildvcs=false"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch)
	return cmd
}

// build returns the path of a target's program.
func (r *release) build(t target) (string, error) {
	path := filepath.Join(r.work, "pinza-"+t.os+"-"+t.arch)
	args := []string{"-o", path, "-ldflags", fmt.Sprintf("-s -w -X 'pinza/internal/gateway.release=%s (%s)'", r.version, r.commit), "./cmd/pinza"}
	if r.trim {
		args = append([]string{"-trimpath"}, args...)
	}
	_, err := output(r.goCommand(t, "build", args...))
	return path, err
}

func (r *release) pack(t target, common files) error {
	program, err := r.build(t)
	if err != nil {
		return err
	}
	contents := common.under("")
	var errs [2]error
	contents["pinza"], errs[0] = os.ReadFile(program)
	contents[noticesFile], errs[1] = r.notices(t)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	name := fmt.Sprintf("pinza_%s_%s_%s", r.version, t.os, t.arch)
	archive, err := contents.under(name + "/").tarball(r.time)
	if err == nil {
		err = r.write(name+".tar.gz", archive)
	}
	if err != nil || t.os != "linux" {
		return err
	}
	deb, err := r.debian(t, contents)
	if err != nil {
		return err
	}
	return r.write(fmt.Sprintf("pinza_%s_%s.deb", r.version, t.arch), deb)
}

func (r *release) write(name string, data []byte) error {
	path := filepath.Join(r.out, name)
	fmt.Fprintf(&r.sums, "%x  %s\n", sha256.Sum256(data), name)
	fmt.Println(path)
	return errors.Join(os.MkdirAll(r.out, 0o755), os.WriteFile(path, data, 0o644))
}

// output runs a command, and returns what it printed, trimmed.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, failure.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}
