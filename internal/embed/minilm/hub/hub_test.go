package hub

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var (
	content = bytes.Repeat([]byte("weights "), 1000)
	file    = File{"org/model", "abc", "w.bin", int64(len(content)), fmt.Sprintf("%x", sha256.Sum256(content))}
)

func whole(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "w.bin", time.Time{}, bytes.NewReader(content))
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func sends(body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }
}

func breaksOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	_, _ = w.Write(content[:3000])
}

func resumes(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Range") != "bytes=3000-" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	whole(w, r)
}

// client's server gives each answer in turn, and then repeats the last.
func client(t *testing.T, answers ...http.HandlerFunc) Client {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(asked.Add(1)), len(answers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return Client{Endpoint: server.URL, Cache: t.TempDir(), HTTP: server.Client(), Patience: time.Minute}
}

func TestADownloadEndsWholeOrSaysWhy(t *testing.T) {
	type answers = []http.HandlerFunc
	redirects := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/cdn", http.StatusFound) }
	for name, c := range map[string]struct {
		answers answers
		fault   string
	}{
		"resumed through a redirect": {answers{breaksOff, redirects, resumes}, ""},
		"a server without ranges":    {answers{breaksOff, sends(content)}, ""},
		"busy for a while":           {answers{status(503), status(429), whole}, ""},
		"always busy":                {answers{status(503)}, "503"},
		"never further":              {answers{breaksOff}, "stopped after 3000 of 8000 bytes"},
		"not there":                  {answers{status(404), whole}, "404"},
		"a sign-in page":             {answers{sends([]byte("<html>Sign in"))}, "sign-in page"},
		"damaged":                    {answers{sends(bytes.ToUpper(content))}, "SHA-256"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			_, err := client(t, c.answers...).Get(t.Context(), file, dir)
			if (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
				t.Errorf("got %v, want %q", err, c.fault)
			}
			path, err := client(t, whole).Get(t.Context(), file, dir)
			if got, _ := os.ReadFile(path); !bytes.Equal(got, content) {
				t.Errorf("the next try did not mend it: %v", err)
			}
		})
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	c := client(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	c.Patience = 10 * time.Millisecond
	if _, err := c.Get(t.Context(), file, t.TempDir()); !strings.Contains(fmt.Sprint(err), "nothing arrived") {
		t.Error(err)
	}
}

func TestAFullDiskIsNotTriedAgain(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this test needs /dev/full")
	}
	err := client(t, whole, status(404)).download(t.Context(), file, "/dev/full")
	if !strings.Contains(fmt.Sprint(err), "no space left") {
		t.Error(err)
	}
}

func TestADamagedCopyInTheCacheIsPassedOverAndLeftAlone(t *testing.T) {
	c := client(t, whole)
	cached := filepath.Join(c.Cache, "models--org--model", "snapshots", "abc", "w.bin")
	if err := os.MkdirAll(filepath.Dir(cached), 0o755); err != nil || os.WriteFile(cached, bytes.ToUpper(content), 0o644) != nil {
		t.Fatal("cannot fill the cache")
	}
	path, err := c.Get(t.Context(), file, t.TempDir())
	if _, gone := os.Stat(cached); err != nil || path == cached || gone != nil {
		t.Error(path, err, gone)
	}
}
