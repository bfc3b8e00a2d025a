package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// chromium returns the real browser's path, or skips the test.
func chromium(t *testing.T) string { return need(t, "PINZA_TEST_CHROMIUM", "Chromium") }

// withBrowser is the settings for the real browser, with the given sites allowed.
// Call it before starting anything, since the test's last act is to wait for its browsers to end.
func withBrowser(t *testing.T, sites ...*site) string {
	// A killed gateway's browser still writes its profile, so the folder must wait for it.
	homes := &home{T: t, dir: filepath.Dir(t.TempDir())}
	t.Cleanup(func() {
		homes.eventually("the browsers have ended", func() bool { return homes.browserProcesses() == 0 })
	})
	var hosts []string
	for _, s := range sites {
		hosts = append(hosts, strconv.Quote(s.Listener.Addr().String()))
	}
	return fmt.Sprintf(`browser: {executablePath: %q, noSandbox: true, timeoutSeconds: 80},
		tools: {web: {fetch: {timeoutSeconds: 80, ssrfPolicy: {allowedHostnames: [%s]}}}}`, chromium(t), strings.Join(hosts, ","))
}

// A site is a local web site whose pages can be changed, and which counts its visits.
type site struct {
	*httptest.Server
	mu     sync.Mutex
	pages  map[string]http.HandlerFunc // by path; one that ends in * takes all below it
	visits []string
}

func newSite(t testing.TB) *site {
	s := &site{pages: map[string]http.HandlerFunc{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.find(r)(w, r) }))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func (s *site) find(r *http.Request) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visits = append(s.visits, r.URL.RequestURI())
	page := s.pages[r.URL.Path]
	for n := len(r.URL.Path); page == nil && n >= 0; n-- {
		page = s.pages[r.URL.Path[:n]+"*"]
	}
	if page == nil {
		return http.NotFound
	}
	return page
}

// handle sets a page, and returns its address.
func (s *site) handle(path string, page http.HandlerFunc) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = page
	return s.URL + path
}

func (s *site) serve(path, body string) string {
	return s.handle(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
}

func (s *site) refuse(path string, status int) string {
	return s.handle(path, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, http.StatusText(status), status) })
}

func (s *site) hang(path string) string {
	return s.handle(path, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
}

// visited counts the requests whose path and query hold part.
func (s *site) visited(part string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, visit := range s.visits {
		if strings.Contains(visit, part) {
			n++
		}
	}
	return n
}

// browserProcesses counts the processes that use a profile in this home.
func (h *home) browserProcesses() (n int) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range lines {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), "--user-data-dir="+h.dir) {
			n++
		}
	}
	return n
}

// captured returns what a real service once sent, or skips the test.
func captured(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("../../shared/data/services", name))
	if err != nil {
		t.Skipf("the outside test data is absent: %v", err)
	}
	return string(data)
}

func (s *site) replay(t testing.TB, path, name string) string {
	return s.serve(path, captured(t, name))
}
