// Package hub gets files of known content from Hugging Face, or from the
// cache that its other clients keep.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pinza/internal/disk"
)

// A File is one file of a model, at one commit.
type File struct {
	Repo, Revision, Name string
	Size                 int64
	SHA256               string
}

// Verify reports how the file at path differs from f.
func (f File) Verify(path string) error {
	const pointerSize = 200 // Git LFS leaves a file this small in place of a large one
	file, err := os.OpenFile(path, disk.ReadFlags, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return err
	case info.Size() != f.Size && 0 < info.Size() && info.Size() < pointerSize:
		return fmt.Errorf("%s has %d bytes, not %d; if it is from a Git clone, run `git lfs pull` there", path, info.Size(), f.Size)
	case info.Size() != f.Size:
		return fmt.Errorf("%s has %d bytes, not %d, so it is incomplete or not from %s", path, info.Size(), f.Size, f.Repo)
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != f.SHA256 {
		return fmt.Errorf("%s is damaged: its SHA-256 is %s, not %s", path, got, f.SHA256)
	}
	return nil
}

// A Client downloads from one server.
type Client struct {
	Endpoint string
	Cache    string // Hugging Face's own, which is only read
	HTTP     *http.Client
	Patience time.Duration // the longest silence from the server
	Pause    time.Duration // before another try
	// Progress, unless it is nil, is told how much of a file has arrived.
	Progress func(f File, have int64)
}

// FromEnvironment returns a client that heeds the variables that Hugging
// Face's own does, and the usual ones for proxies.
func FromEnvironment(getenv func(string) string) Client {
	home := cmp.Or(getenv("HF_HOME"), filepath.Join(cmp.Or(getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	endpoint := strings.TrimRight(cmp.Or(strings.TrimSpace(getenv("HF_ENDPOINT")), "https://huggingface.co"), "/")
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	return Client{
		Endpoint: endpoint,
		Cache:    disk.Abs("", cmp.Or(getenv("HF_HUB_CACHE"), getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub"))),
		HTTP:     http.DefaultClient, Patience: 2 * time.Minute, Pause: time.Second,
	}
}

// Get returns the path of a sound copy of f: in the cache if there is one, or
// else downloaded into dir, going on from what an earlier try left there.
func (c Client) Get(ctx context.Context, f File, dir string) (string, error) {
	snapshots := filepath.Join(c.Cache, "models--"+strings.ReplaceAll(f.Repo, "/", "--"), "snapshots")
	revisions, _ := os.ReadDir(snapshots) // any revision with the same content will do
	for _, revision := range revisions {
		if path := filepath.Join(snapshots, revision.Name(), f.Name); f.Verify(path) == nil {
			return path, nil
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(dir, f.Name)
	if err := c.download(ctx, f, path); err != nil {
		return "", fmt.Errorf("download %s: %w", f.Name, err)
	}
	if err := f.Verify(path); err != nil {
		return "", cmp.Or(os.Remove(path), fmt.Errorf("%w; it was deleted, so pull again", err))
	}
	return path, nil
}
