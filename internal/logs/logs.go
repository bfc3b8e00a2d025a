// Package logs keeps Pinza's log: JSON lines in a file of bounded size, with
// secrets removed.
package logs

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// maxBytes is the size at which the file is rotated. One older file is kept.
const maxBytes = 5 << 20

// minSecretLen keeps placeholders such as "x" from blanking half the log.
const minSecretLen = 8

// A File is the log on disk.
type File struct {
	path string

	mu   sync.Mutex
	f    *os.File
	size int64
}

// Open opens the log for appending.
func Open(path string) (*File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	l := &File{path: path}
	return l, l.open()
}

func (l *File) open() error {
	f, err := os.OpenFile(l.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	l.f = f
	l.size, err = f.Seek(0, io.SeekEnd)
	return err
}

func (l *File) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size > maxBytes {
		_ = l.f.Close()
		_ = os.Rename(l.path, l.path+".1") // if someone removed it, start anew all the same
		if err := l.open(); err != nil {
			return 0, err
		}
	}
	l.size += int64(len(line))
	return l.f.Write(line)
}

// Close closes the file.
func (l *File) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.f.Close()
}

// New returns a logger that writes JSON to file and, unless it is nil, text to
// console. The values that secrets returns reach neither.
func New(file, console io.Writer, level slog.Leveler, secrets func() []string) *slog.Logger {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); a.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
			a.Value = slog.StringValue(Redact(a.Value.String(), secrets))
		}
		return a
	}}
	if console == nil {
		return slog.New(slog.NewJSONHandler(file, options))
	}
	return slog.New(slog.NewMultiHandler(slog.NewJSONHandler(file, options), slog.NewTextHandler(console, options)))
}

// Redact removes secrets from s.
func Redact(s string, secrets func() []string) string {
	if len(s) < minSecretLen {
		return s
	}
	for _, secret := range secrets() {
		if len(secret) >= minSecretLen {
			s = strings.ReplaceAll(s, secret, "[secret]")
		}
	}
	return s
}
