package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/text"
)

// fetchTimeout bounds the whole of one download.
const fetchTimeout = 5 * time.Minute

// A parcel is a skill that has been fetched, and is only in memory.
type parcel struct {
	source
	files    filetree.Tree
	version  string // in the registry, or the commit
	archive  []byte
	verdict  json.RawMessage
	warnings []string
}

func (in *Installer) fetch(ctx context.Context, s source, req Request) (p *parcel, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	p = &parcel{source: s}
	switch {
	case s.kind == fromRegistry:
		err = in.Registry.fetch(ctx, p, req.Version, req.Unscanned)
	case req.Version != "":
		return nil, errors.New("--version is for the registry; name a branch or a tag with @")
	case s.kind == fromGit:
		err = fetchGit(ctx, p)
	default:
		p.files, err = readLocal(s.address)
	}
	if err == nil {
		err = p.choose(req.As)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", withoutPassword(s.spec), err)
	}
	// A stranger does not get to say where the skill came from.
	p.files = p.files.Only(func(name string, _ filetree.File) bool {
		return !isBookkeeping(name) && !strings.HasPrefix(name, ".git/")
	})
	return p, p.files.CheckLinks()
}

// Read returns the files of a skill anywhere, without installing it.
func (in *Installer) Read(ctx context.Context, req Request) (name string, files filetree.Tree, err error) {
	s, err := parseSource(req.Source, req.Dir, in.GitHub)
	if err != nil {
		return "", nil, err
	}
	p, err := in.fetch(ctx, s, req)
	if err != nil {
		return "", nil, err
	}
	name, err = p.name(req.As)
	return name, p.files, err
}

// choose narrows the files to one skill's: the only one, or the one that was named.
func (p *parcel) choose(named string) error {
	var folders []string
	for _, name := range p.files.Names() {
		if strings.EqualFold(name, "SKILL.md") {
			return nil
		}
		if strings.EqualFold(path.Base(name), "SKILL.md") {
			folders = append(folders, path.Dir(name))
		}
	}
	i := slices.IndexFunc(folders, func(dir string) bool { return len(folders) == 1 || path.Base(dir) == cmp.Or(p.slug, named) })
	switch {
	case folders == nil:
		return errors.New("it has no SKILL.md")
	case i < 0:
		return fmt.Errorf("it holds several skills; name one's folder with --as: %s", text.Line(strings.Join(folders, ", "), 500))
	}
	p.files, p.slug = p.files.Below(folders[i]), cmp.Or(p.slug, path.Base(folders[i]))
	return nil
}

func readLocal(file string) (filetree.Tree, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return filetree.Read(file, func(_ string, entry fs.DirEntry) bool {
			return slices.Contains([]string{".git", "__pycache__", ".venv", "venv", ".DS_Store"}, entry.Name())
		})
	case strings.EqualFold(path.Base(file), "SKILL.md"):
		return readLocal(path.Dir(file))
	}
	data, err := disk.Read(file, filetree.MaxBytes)
	if err != nil {
		return nil, err
	}
	return filetree.Unzip(data)
}

// fetchGit checks nothing out, so no hook, filter or submodule runs.
func fetchGit(ctx context.Context, p *parcel) error {
	dir, err := os.MkdirTemp("", "pinza-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	git := func(args ...string) (out []byte) {
		if err == nil {
			out, err = runGit(ctx, dir, args)
		}
		return out
	}
	git("init", "--quiet", "--bare", "--template=")
	err = cmp.Or(err, disk.Write(dir+"/info/attributes", []byte("* -filter -export-subst\n"), 0o600))
	git("fetch", "--quiet", "--depth=1", "--no-tags", "--", p.address, cmp.Or(p.ref, "HEAD"))
	p.version = strings.TrimSpace(string(git("rev-parse", "FETCH_HEAD^{commit}")))
	if archive := git("archive", "--format=zip", "FETCH_HEAD"); err == nil {
		p.files, err = filetree.Unzip(archive)
	}
	return err
}

func runGit(ctx context.Context, dir string, args []string) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := []string{"--git-dir", dir, "-c", "core.hooksPath=" + os.DevNull, "-c", "protocol.ext.allow=never"}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	var complaint bytes.Buffer
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	cmd.Stderr = &complaint
	cmd.WaitDelay = time.Second
	pipe, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return nil, fmt.Errorf("git is needed for this source: %w", err)
	}
	out, err := readLimited(pipe)
	if err != nil {
		cancel()
	}
	if failure := cmd.Wait(); err == nil && failure != nil {
		err = fmt.Errorf("git %s: %s", args[0], cmp.Or(text.Line(complaint.String(), 300), failure.Error()))
	}
	return out, err
}

func readLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, filetree.MaxBytes+1))
	if len(data) > filetree.MaxBytes {
		return nil, fmt.Errorf("it holds more than %d MB", filetree.MaxBytes>>20)
	}
	return data, err
}
