package e2e

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"syscall"

	_ "github.com/ncruces/go-sqlite3/driver"
)

// A gateway is a running `pinza gateway`.
type gateway struct {
	*process
	url string
}

var readyLine = regexp.MustCompile(`gateway ready" address=(\S+) `)

func (h *home) gateway() *gateway {
	h.Helper()
	g := &gateway{process: h.start("gateway", "--port", "0")}
	h.eventually("the gateway is ready", func() bool {
		output := g.stderr.String()
		if strings.Contains(output, "pinza: ") {
			h.Fatal(output)
		}
		if m := readyLine.FindStringSubmatch(output); m != nil {
			g.url = m[1]
		}
		return g.url != ""
	})
	return g
}

// stop is a service manager's polite stop.
func (g *gateway) stop() {
	g.t.Helper()
	must(g.t, g.Process.Signal(syscall.SIGTERM))
	if r := g.wait(); r.code != 0 {
		g.t.Errorf("the gateway exited with %d\n%s", r.code, r.stderr)
	}
}

type object = map[string]any

// A response has status 0 if the connection failed.
type response struct {
	status int
	body   string
}

// send makes a request with the token; headers are name, value, name, value.
func (g *gateway) send(method, path string, body []byte, headers ...string) (*http.Response, error) {
	req, err := http.NewRequest(method, g.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return (&http.Client{Timeout: patience}).Do(req)
}

func (g *gateway) do(method, path string, body []byte, headers ...string) response {
	resp, err := g.send(method, path, body, headers...)
	if err != nil {
		return response{0, err.Error()}
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return response{0, err.Error()}
	}
	return response{resp.StatusCode, string(data)}
}

func (g *gateway) post(request object, headers ...string) response {
	body, _ := json.Marshal(request)
	return g.do("POST", "/v1/chat/completions", body, headers...)
}

func from(user string, content any) object {
	return object{"model": "pinza", "user": user, "messages": []object{{"role": "user", "content": content}}}
}

// text returns a completion's content, streamed or not.
func (r response) text() (text string) {
	for line := range strings.Lines(r.body) {
		var c struct {
			Choices []struct{ Message, Delta struct{ Content string } }
		}
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &c) == nil && len(c.Choices) > 0 {
			text += c.Choices[0].Message.Content + c.Choices[0].Delta.Content
		}
	}
	return text
}

// count runs a query of one number on the database, beside whoever has it open.
func (h *home) count(query string, args ...any) (n int) {
	h.Helper()
	db, err := sql.Open("sqlite3", "file:"+h.path(".pinza/pinza.db"))
	must(h.T, err)
	defer db.Close()
	must(h.T, db.QueryRow(query, args...).Scan(&n))
	return n
}
