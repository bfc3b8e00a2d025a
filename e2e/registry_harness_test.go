package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A release is one version's files. A content that starts with "-> " is a link.
type release map[string]string

func (r release) zip() []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(r)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		content, link := strings.CutPrefix(r[name], "-> ")
		if link {
			header.SetMode(0o777 | 1<<27)
		}
		f, _ := w.CreateHeader(header)
		_, _ = f.Write([]byte(content))
	}
	_ = w.Close()
	return packed.Bytes()
}

// A registry has ClawHub's routes. All its skills are @ana's, and version N is N.0.0.
type registry struct {
	*httptest.Server
	mu     sync.Mutex
	skills map[string][]release
}

func (g *registry) publish(slug string, files release) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.skills[slug] = append(g.skills[slug], files)
}

func newRegistry(t *testing.T) *registry {
	g, mux := &registry{skills: map[string][]release{}}, http.NewServeMux()
	route := func(pattern string, answer func(slug, version string, files release) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			g.mu.Lock()
			defer g.mu.Unlock()
			var posted struct{ Items []struct{ Slug string } }
			_ = json.NewDecoder(r.Body).Decode(&posted)
			slug := cmp.Or(r.PathValue("slug"), r.FormValue("slug"), r.FormValue("q"))
			if posted.Items != nil {
				slug = posted.Items[0].Slug
			}
			n := len(g.skills[slug])
			_, _ = fmt.Sscan(strings.Split(r.FormValue("version"), ".")[0], &n)
			if n == 0 || n > len(g.skills[slug]) {
				http.Error(w, "Skill not found", http.StatusNotFound)
			} else if data, raw := answer(slug, fmt.Sprint(n, ".0.0"), g.skills[slug][n-1]).([]byte); raw {
				_, _ = w.Write(data)
			} else {
				_ = json.NewEncoder(w).Encode(answer(slug, fmt.Sprint(n, ".0.0"), g.skills[slug][n-1]))
			}
		})
	}
	route("GET /api/v1/search", func(slug, version string, _ release) any {
		return object{"results": []object{{"slug": slug, "summary": "A summary.", "version": version, "ownerHandle": "ana", "source": "clawhub"}}}
	})
	route("GET /api/v1/skills/{slug}", func(slug, version string, _ release) any {
		return object{"skill": object{"slug": slug, "displayName": slug, "tags": object{}, "stats": object{}, "createdAt": 1, "updatedAt": 1},
			"latestVersion": object{"version": version, "createdAt": 1, "changelog": ""}, "owner": object{"handle": "ana"}}
	})
	route("GET /api/v1/skills/{slug}/install", func(slug, version string, _ release) any {
		return object{"ok": true, "slug": slug, "installKind": "archive", "archive": object{"version": version, "downloadUrl": g.URL + "/api/v1/download?slug=" + slug + "&version=" + version}}
	})
	route("POST /api/v1/skills/-/security-verdicts", func(slug, _ string, _ release) any {
		return object{"items": []object{{"security": object{"status": map[bool]string{true: "malicious", false: "clean"}[slug == "flagged"]}}}}
	})
	route("GET /api/v1/download", func(slug, _ string, files release) any {
		files = maps.Clone(files)
		if files["_meta.json"] = "{}"; slug == "tampered" {
			files["SKILL.md"] += "More."
		}
		return files.zip()
	})
	route("GET /api/v1/skills/{slug}/card", func(slug, _ string, _ release) any { return []byte("# The card of " + slug) })
	route("GET /api/v1/skills/{slug}/verify", func(slug, version string, files release) any {
		var listed []object
		for name, content := range files {
			listed = append(listed, object{"path": name, "sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
		}
		return object{"schema": "clawhub.skill.verify.v1", "ok": slug != "cardless", "reasons": []string{"card.missing"}, "version": version, "artifact": object{"files": listed}}
	})
	g.Server = httptest.NewServer(mux)
	t.Cleanup(g.Close)
	return g
}

// registryHome can reach no registry and no repository but the test's own.
func registryHome(t *testing.T, settings ...string) (*home, *registry) {
	h, g := bareHome(t), newRegistry(t)
	h.env = append(h.env, "GIT_ALLOW_PROTOCOL=file")
	h.configure(append(settings, fmt.Sprintf(`services: {clawhub: {baseUrl: %q}, github: {baseUrl: %[1]q}, codeload: {baseUrl: %[1]q}}`, g.URL))...)
	return h, g
}

func skillFile(name, frontmatter, body string) string {
	return "---\nname: " + name + "\ndescription: A test skill.\n" + frontmatter + "\n---\n" + body + "\n"
}
