package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// A chroma is a real server, behind a proxy that counts queries and can be cut.
type chroma struct {
	*home
	url, proxy string
	queries    atomic.Int32
	down       atomic.Bool
}

func (h *home) chroma() *chroma {
	program, address := need(h.T, "PINZA_TEST_CHROMA_BIN", "a Chroma server"), unusedAddress(h.T)
	c := &chroma{home: h, url: "http://" + address}
	h.env = append(h.env, "ANONYMIZED_TELEMETRY=False")
	h.startServer(c.url+"/api/v2/heartbeat", program, "run", "--path", h.path("chroma"), "--host", "127.0.0.1", "--port", port(c.url))
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.down.Load() {
			panic(http.ErrAbortHandler)
		} else if strings.HasSuffix(r.URL.Path, "/query") {
			c.queries.Add(1)
		}
		forward.ServeHTTP(w, r)
	}))
	h.Cleanup(proxy.Close)
	c.proxy = proxy.URL
	return c
}

func (c *chroma) call(method, path string, v any) {
	req, err := http.NewRequest(method, c.url+"/api/v2/tenants/default_tenant/databases/default_database/collections"+path, nil)
	must(c.T, err)
	resp, err := http.DefaultClient.Do(req)
	must(c.T, err)
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	if err := json.Unmarshal(body, v); err != nil || resp.StatusCode != http.StatusOK {
		c.Fatalf("%s: %s", resp.Status, body)
	}
}

func (c *chroma) collection() (name string, size int) {
	var all []struct{ ID, Name string }
	c.call("GET", "", &all)
	equal(c.T, len(all), 1)
	c.call("GET", "/"+all[0].ID+"/count", &size)
	return all[0].Name, size
}

func TestMemoryInChroma(t *testing.T) {
	h := bareHome(t).withEncoder()
	c := h.chroma()
	h.configure(fmt.Sprintf(`memory: {chroma: {url: %q}}, agents: {entries: {main: {default: true}}}`, c.proxy))
	h.gateway()
	memoryScenes(h, func() { h.ok("memory", "index") })
	equal(t, c.queries.Load() > 0, true)

	size := func() int {
		_, n := c.collection()
		return n
	}
	served := func(query, want string) {
		t.Helper()
		before := c.queries.Load()
		equal(t, h.bestMemory(query).ID, want)
		equal(t, c.queries.Load(), before+1)
	}
	bicycle := h.remember("The bicycle has a flat tyre")
	h.remember("La bicicleta está pinchada", "--scope", "telegram:direct:222")
	served("自行车", bicycle)
	had := size()

	c.down.Store(true)
	violin := h.remember("The violin needs new strings")
	equal(t, h.bestMemory("小提琴").ID, violin)
	has(t, h.ok("memory", "forget", bicycle), "Not finished yet", "Chroma")
	has(t, h.memoryStats().Chroma.Error, "Chroma does not answer")
	has(t, h.fails(1, "memory", "index"), "Chroma")
	c.down.Store(false)
	h.ok("memory", "index")
	served("小提琴", violin)
	equal(t, size(), had) // one came, and one went

	name, _ := c.collection()
	c.call("DELETE", "/"+name, new(any))
	equal(t, h.bestMemory("小提琴").ID, violin)
	h.ok("memory", "index")
	equal(t, size(), had)
	h.ok("memory", "forget", violin)
	equal(t, size(), had-1)
	equal(t, h.memoryStats().Chroma.Serving, true)
}
