package logs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// Read calls visit with the last n lines of the log at path. With follow it
// then goes on with new lines until ctx ends.
func Read(ctx context.Context, path string, n int, follow bool, visit func(line []byte)) error {
	older, _, err := readFrom(path+".1", 0)
	if err != nil {
		return err
	}
	lines, offset, err := readFrom(path, 0)
	lines = append(older, lines...)
	lines = lines[max(0, len(lines)-n):]
	for err == nil {
		for _, line := range lines {
			visit(line)
		}
		if !follow {
			break
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(250 * time.Millisecond):
			lines, offset, err = readFrom(path, offset)
		}
	}
	return err
}

// readFrom returns the whole lines after offset, and the offset after them.
func readFrom(path string, offset int64) (lines [][]byte, next int64, err error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() < offset {
		offset = 0 // it was rotated
	}
	data, err := io.ReadAll(io.NewSectionReader(f, offset, 2*maxBytes))
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		lines = append(lines, bytes.TrimSpace(line))
	}
	return lines, offset + int64(len(data)), err
}
