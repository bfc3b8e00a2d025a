package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"
)

// maxFruitless is how many tries in a row may get no further than those before.
const maxFruitless = 3

// A refusal is an answer that another try would not change.
type refusal struct{ error }

// A transfer is a file on its way to the disk.
type transfer struct {
	Client
	want    File
	file    *os.File
	have    int64
	silence *time.Timer
}

func (c Client) download(ctx context.Context, f File, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	t := &transfer{Client: c, want: f, file: file}
	if t.have, err = file.Seek(0, io.SeekEnd); err == nil {
		err = t.finish(ctx)
	}
	return cmp.Or(err, file.Close())
}

func (t *transfer) finish(ctx context.Context) error {
	for furthest, fruitless := t.have, 0; t.have < t.want.Size; {
		err := t.try(ctx)
		fruitless++
		if t.have > furthest {
			furthest, fruitless = t.have, 0
		}
		_, onDisk := errors.AsType[*fs.PathError](err)
		switch {
		case err == nil, onDisk, errors.As(err, new(refusal)):
			return err
		case fruitless == maxFruitless:
			return fmt.Errorf("%w; pull again to go on, or set HF_ENDPOINT to a mirror", err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(t.Pause << fruitless / 2):
		}
	}
	return nil
}

// try asks for the rest of the file, and appends what arrives.
func (t *transfer) try(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.silence = time.AfterFunc(t.Patience, func() { cancel(fmt.Errorf("nothing arrived for %s", t.Patience)) })
	defer t.silence.Stop()

	address := strings.Join([]string{t.Endpoint, t.want.Repo, "resolve", t.want.Revision, t.want.Name}, "/")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return refusal{fmt.Errorf("HF_ENDPOINT: %w", err)}
	}
	req.Header.Set("User-Agent", "pinza")
	if t.have > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.have))
	}
	resp, err := t.HTTP.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := t.accept(resp, req.URL.Host); err != nil {
		return err
	}
	if _, err = io.CopyN(t, resp.Body, t.want.Size-t.have); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s stopped after %d of %d bytes", req.URL.Host, t.have, t.want.Size)
	}
	return err
}

// accept makes the file ready for an answer's body, or says what is wrong with it.
func (t *transfer) accept(resp *http.Response, host string) error {
	switch status := resp.StatusCode; {
	case status == http.StatusPartialContent && strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.have)):
		return nil
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return fmt.Errorf("%s answered %s", host, resp.Status)
	case status != http.StatusOK:
		return refusal{fmt.Errorf("%s answered %s; check HF_ENDPOINT and any proxy, or use --from", host, resp.Status)}
	case resp.ContentLength >= 0 && resp.ContentLength != t.want.Size, strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		return refusal{fmt.Errorf("%s sent something else, such as a network's sign-in page; check HF_ENDPOINT and any proxy", host)}
	case t.have == 0:
		return nil
	}
	t.have = 0 // the server cannot resume
	return t.file.Truncate(0)
}

func (t *transfer) Write(p []byte) (int, error) {
	n, err := t.file.Write(p)
	t.have += int64(n)
	t.silence.Reset(t.Patience)
	if t.Progress != nil {
		t.Progress(t.want, t.have)
	}
	return n, err
}
