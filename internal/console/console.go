// Package console serves the web console: its pages, its sign-in, and a guarded
// way from them to the operations that the command line calls.
package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/store"
)

// Anyone may have what is in public. The assets are for those who have signed in.
var (
	//go:embed public
	public embed.FS
	//go:embed assets
	assets embed.FS
)

// Config is the `gateway.controlUi` block.
type Config struct {
	Enabled *bool `key:"enabled"` // nil: true
	// AllowedOrigins are the console's addresses by a name other than this machine's, as behind a proxy.
	AllowedOrigins []string `key:"allowedOrigins"`
}

// A Console holds nothing in memory but the count of failed sign-ins.
type Console struct {
	DB         *store.DB
	Settings   func() (c Config, secret, language string)
	Operations http.Handler
	Offered    []string // the operations that the pages use
	MediaDir   string

	attempts attempts
}

// Handler returns the console's routes.
func (c *Console) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", c.front)
	mux.HandleFunc("GET /signin", c.signInByTicket)
	mux.HandleFunc("POST /signin", c.signInBySecret)
	mux.HandleFunc("POST /signout", c.signOut)
	mux.HandleFunc("GET /public/", func(w http.ResponseWriter, r *http.Request) { serveEmbedded(w, r, public, r.URL.Path[1:]) })
	mux.Handle("GET /assets/", c.signedIn(func(w http.ResponseWriter, r *http.Request) { serveEmbedded(w, r, assets, r.URL.Path[1:]) }))
	mux.Handle("GET /media/{name...}", c.signedIn(c.media))
	mux.Handle("POST /api/{op}", c.signedIn(c.operate))
	return c.guard(mux)
}

func (c *Console) front(w http.ResponseWriter, r *http.Request) {
	if !c.knows(r) {
		c.showSignIn(w, r, http.StatusOK, nil)
		return
	}
	page, _ := assets.ReadFile("assets/index.html")
	writePage(w, http.StatusOK, strings.Replace(string(page), `lang="en"`, `lang="`+string(c.language(r))+`"`, 1))
}

func writePage(w http.ResponseWriter, status int, page string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(page))
}

func serveEmbedded(w http.ResponseWriter, r *http.Request, files fs.FS, name string) {
	// Go's own table would read the system's, and keep it in memory.
	kind := map[string]string{".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}[path.Ext(name)]
	data, err := fs.ReadFile(files, name)
	if err != nil || kind == "" {
		http.NotFound(w, r)
		return
	}
	tag := fmt.Sprintf(`"%.8x"`, sha256.Sum256(data))
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	w.Header().Set("Cache-Control", "private, no-cache")
	w.Header().Set("ETag", tag)
	if r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	_, _ = w.Write(data)
}

func (c *Console) operate(w http.ResponseWriter, r *http.Request) {
	op := r.PathValue("op")
	if !slices.Contains(c.Offered, op) {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds a stream back
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/"+op, ""
	c.Operations.ServeHTTP(w, r)
}

// media shows a picture, and offers any other file only for download.
func (c *Console) media(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	file, err := os.OpenInRoot(c.MediaDir, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	head := make([]byte, 512)
	n, _ := file.ReadAt(head, 0)
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		http.NotFound(w, r)
		return
	}
	kind := http.DetectContentType(head[:n])
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		kind = "application/octet-stream"
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(name)}))
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Cache-Control", "private, max-age=86400") // a file's name comes from its content
	http.ServeContent(w, r, "", info.ModTime(), file)
}
