package minilm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"pinza/internal/disk"
	"pinza/internal/embed/minilm/hub"
)

// What the model takes, in bytes: to download, and about what to keep.
const (
	DownloadSize = weightsSize + tokenizerSize
	KeptSize     = 127_000_000

	weightsSize   = 470_641_600
	tokenizerSize = 9_081_518
)

func published() (weights, tokenizer hub.File) {
	const repo, revision = "sentence-transformers/" + Name, "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
	weights = hub.File{Repo: repo, Revision: revision, Name: "model.safetensors", Size: weightsSize,
		SHA256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"}
	tokenizer = hub.File{Repo: repo, Revision: revision, Name: "tokenizer.json", Size: tokenizerSize,
		SHA256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"}
	return weights, tokenizer
}

// CacheDir returns the folder of downloaded models.
func CacheDir() (string, error) {
	if dir := os.Getenv("PINZA_CACHE_DIR"); dir != "" {
		return filepath.Abs(disk.Abs("", dir))
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", errors.New("there is no cache folder; set HOME or PINZA_CACHE_DIR")
	}
	return filepath.Join(dir, "pinza"), nil
}

func modelPath(cache string) (_ string, err error) {
	if cache == "" {
		cache, err = CacheDir()
	}
	return filepath.Join(cache, Name, "model.int8"), err
}

// A Pull puts the model into a cache folder.
type Pull struct {
	Cache string // "": the one that CacheDir names
	From  string // a folder with the published files; "": Hub
	Hub   hub.Client
	Note  func(string) // says what is being done; may be nil
}

// Run returns where the model is. It does nothing if a sound one is there
// already, and a file comes into use only once it is whole.
func (p Pull) Run(ctx context.Context) (string, error) {
	path, err := modelPath(p.Cache)
	if err != nil || isSound(path) {
		return path, err
	}
	err = p.install(ctx, path)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		err = fmt.Errorf("there is no room for the encoder, which needs up to %d MB while it is set up; "+
			"free some space, or set PINZA_CACHE_DIR to another disk (%w)", (DownloadSize+KeptSize)/1_000_000+1, err)
	}
	return path, err
}

func isSound(path string) bool {
	f, err := openFile(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return f.tableIsSound()
}

func (p Pull) install(ctx context.Context, path string) error {
	held, err := lock(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer held.Close()
	downloads := filepath.Join(filepath.Dir(path), "download")
	weights, tokenizer := published()
	if tokenizerPath, err := p.obtain(ctx, tokenizer, downloads); err != nil {
		return err
	} else if weightsPath, err := p.obtain(ctx, weights, downloads); err != nil {
		return err
	} else if err := p.convertTo(ctx, path, weightsPath, tokenizerPath); err != nil {
		return err
	}
	return os.RemoveAll(downloads)
}

func (p Pull) obtain(ctx context.Context, f hub.File, downloads string) (string, error) {
	if p.From == "" {
		return p.Hub.Get(ctx, f, downloads)
	}
	path := filepath.Join(p.From, f.Name)
	if err := f.Verify(path); errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("%s has no %s; the folder needs model.safetensors and tokenizer.json from %s", p.From, f.Name, f.Repo)
	} else if err != nil {
		return "", err
	}
	return path, nil
}

func (p Pull) convertTo(ctx context.Context, path, weightsPath, tokenizerPath string) error {
	if p.Note != nil {
		p.Note("Converting to int8.")
	}
	f, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := cmp.Or(convert(ctx, f, weightsPath, tokenizerPath), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// lock creates a folder and keeps other pulls out of it, until held is closed.
func lock(dir string) (held *os.File, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("create the cache folder, which PINZA_CACHE_DIR can move: %w", err)
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// Any other error is a file system without locks, which is no reason to stop.
	if errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil, errors.Join(errors.New("another Pinza is pulling the encoder into "+dir), f.Close())
	}
	return f, nil
}
