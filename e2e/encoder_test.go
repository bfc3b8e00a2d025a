package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pinza/internal/embed"
	"pinza/internal/text"
)

const (
	encoderName   = "paraphrase-multilingual-MiniLM-L12-v2"
	encoderFolder = "cache/" + encoderName
)

// withEncoder gives a home the encoder, already pulled.
func (h *home) withEncoder() *home {
	h.env = append(h.env, "PINZA_CACHE_DIR="+need(h.T, "PINZA_TEST_ENCODER", "the encoder"))
	return h
}

// withHub gives a home an empty cache, and a server in place of Hugging Face.
func (h *home) withHub(hub http.HandlerFunc) (url string) {
	server := httptest.NewServer(hub)
	h.Cleanup(server.Close)
	h.env = append(h.env, "PINZA_CACHE_DIR="+h.path("cache"), "HF_ENDPOINT="+server.URL+"/")
	return server.URL
}

func encoderSource(t *testing.T) string {
	return need(t, "PINZA_TEST_ENCODER_SOURCE", "the encoder's published files")
}

func (h *home) embedding(text string) (e embed.Embedding) {
	h.Helper()
	h.json(&e, "models", "embed", text)
	return e
}

func (h *home) encoderStatus() (status struct {
	Model, State, Reason string
	Loaded               bool
	Texts, Pending       int
}) {
	h.Helper()
	h.json(&struct{ Encoder any }{&status}, "status")
	return status
}

// closestSkill returns its name and how it was found.
func (h *home) closestSkill(text string) string {
	h.Helper()
	r := h.routes(text)[0]
	return r.Skills[0].Name + " by " + r.By
}

func (h *home) skillsToTellApart() {
	h.skill(workspace+"skills", "umbrella", "name: umbrella\ndescription: Says whether it will rain", "")
	h.skill(workspace+"skills", "recipes", "name: recipes\ndescription: Suggests what to cook for dinner", "")
}

func TestTheEncoderUnderstandsThreeLanguages(t *testing.T) {
	h := newHome(t).withEncoder()
	h.skillsToTellApart()
	g := h.gateway()
	equal(t, h.encoderStatus().State, "ready")
	equal(t, h.encoderStatus().Loaded, false)
	equal(t, h.closestSkill("¿va a llover mañana?"), "umbrella by meaning")
	equal(t, h.closestSkill("今晚做什么菜"), "recipes by meaning")
	equal(t, h.encoderStatus().Loaded, true)
	served := h.embedding("hola")
	g.stop()

	var plain embed.Vector
	must(t, json.Unmarshal([]byte(h.ok("models", "embed", "hola")), &plain))
	equal(t, len(plain), 384)
	equal(t, slices.Equal(plain, served.Vector), true)
	equal(t, len(h.embedding(strings.Repeat("word ", 300)).Windows), 3)
	has(t, h.fails(2, "models", "embed"), "--batch")
}

func TestEmbedInBatch(t *testing.T) {
	h := newHome(t).withEncoder()
	batch := func(input string) result {
		p := h.command("models", "embed", "--batch")
		p.Stdin = strings.NewReader(input)
		must(t, p.Start())
		return p.wait()
	}
	clean := batch("mañana\n\nqué tal\n")
	equal(t, strings.Count(clean.stdout, `"vector"`), 3)
	has(t, clean.stdout, h.ok("models", "embed", "qué tal"))
	_, utf16 := text.Decode([]byte("\xff\xfea\x00"))
	for _, saved := range []string{"\ufeffmañana\r\n\r\nqué tal", "ma\xf1ana\n\nqu\xe9 tal\n", string(utf16.Encode("mañana\r\n\r\nqué tal\r\n"))} {
		equal(t, batch(saved) == clean, true)
	}
	long := batch("ok\n" + strings.Repeat("a", 2<<20))
	equal(t, long.code, 1)
	has(t, long.stderr, "line 2", "limit")

	// A program that waits for each answer gets it.
	p := h.command("models", "embed", "--batch")
	p.Stdout = nil
	in, _ := p.StdinPipe()
	out, _ := p.StdoutPipe()
	must(t, p.Start())
	fmt.Fprintln(in, "mañana")
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, cmp.Or(err, in.Close()))
	equal(t, strings.HasPrefix(clean.stdout, line), true)
	equal(t, p.wait().code, 0)
}

func TestPullResumesAfterAKillThroughAProxy(t *testing.T) {
	h, source := newHome(t), encoderSource(t)
	var resumed atomic.Value
	proxy := h.withHub(func(w http.ResponseWriter, r *http.Request) {
		name := filepath.Join(source, path.Base(r.URL.Path))
		if r.URL.Host != "hub.invalid" || !strings.HasPrefix(r.URL.Path, "/sentence-transformers/"+encoderName+"/resolve/") {
			http.NotFound(w, r)
		} else if from := r.Header.Get("Range"); from != "" || strings.HasSuffix(name, ".json") {
			resumed.Store(from)
			http.ServeFile(w, r, name)
		} else if f, err := os.Open(name); err == nil {
			defer f.Close()
			_, _ = io.CopyN(w, f, 1<<20)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	h.env = append(h.env, "HF_ENDPOINT=http://hub.invalid", "HTTP_PROXY="+proxy)
	first := h.start("models", "pull")
	h.eventually("a megabyte has arrived", func() bool { return len(h.read(encoderFolder+"/download/model.safetensors")) == 1<<20 })
	has(t, h.fails(1, "models", "pull"), "another Pinza is pulling")
	first.kill()

	h.gateway()
	equal(t, h.encoderStatus().State, "missing")
	has(t, h.run("models", "pull").stderr, "model.safetensors", "100%")
	equal(t, resumed.Load(), "bytes=1048576-")
	equal(t, h.exists(encoderFolder+"/download"), false)
	equal(t, len(h.embedding("the gateway needs no restart").Vector), 384)
	equal(t, h.run("models", "pull").stderr, "")
}

func TestPullFromLocalCopiesMendsADamagedEncoder(t *testing.T) {
	h, source := newHome(t), encoderSource(t)
	h.withHub(func(http.ResponseWriter, *http.Request) { t.Error("something was downloaded") })
	h.skillsToTellApart()
	h.write(encoderFolder+"/model.int8", "half a file")
	has(t, h.ok("status"), "keywords only", "is damaged", "pinza models pull")
	equal(t, h.closestSkill("rain"), "umbrella by keywords")

	has(t, h.fails(1, "models", "pull", "--from", "nowhere"), "has no tokenizer.json")
	h.write("clone/tokenizer.json", "version https://git-lfs.github.com/spec/v1\n")
	has(t, h.fails(1, "models", "pull", "--from", "clone"), "git lfs pull")

	// A limit on the size of files stands in for a full disk.
	full := exec.Command("sh", "-c", `ulimit -f 2000; exec "$0" models pull --from "$1"`, binary, source)
	full.Env = h.env
	out, _ := full.CombinedOutput()
	has(t, string(out), "no room for the encoder", "PINZA_CACHE_DIR")
	equal(t, h.exists(encoderFolder+"/model.int8.partial"), false)

	snapshot := h.path(".cache/huggingface/hub/models--sentence-transformers--" + encoderName + "/snapshots/any")
	must(t, os.MkdirAll(snapshot, 0o755))
	for _, name := range []string{"model.safetensors", "tokenizer.json"} {
		must(t, os.Symlink(filepath.Join(source, name), filepath.Join(snapshot, name)))
	}
	h.ok("models", "pull")
	equal(t, h.closestSkill("lluvia"), "umbrella by meaning")
}

func TestWithoutAnEncoderNothingIsDownloadedAndKeywordsWork(t *testing.T) {
	h := newHome(t)
	h.withHub(func(http.ResponseWriter, *http.Request) { t.Error("something was downloaded") })
	h.skillsToTellApart()
	has(t, h.fails(1, "models", "embed", "hola"), "pinza models pull")
	for search, want := range map[string]string{
		`{}`: "missing", `{provider: "local", model: "hf:a/b.gguf"}`: "missing", `{provider: "auto"}`: "missing",
		`{provider: "none"}`: "off", `{provider: "openai", enabled: false}`: "off",
		`{provider: "gemini"}`: "failing", `{provider: "voyage", model: "voyage-4"}`: "failing", `{provider: "lab"}`: "failing",
	} {
		h.configure("memory: {search: " + search + "}")
		equal(t, h.run("config", "validate").stderr, "")
		equal(t, h.encoderStatus().State, want)
		has(t, h.ok("status"), "keywords only")
		equal(t, h.closestSkill("will it RAIN?"), "umbrella by keywords")
	}
	equal(t, h.say("hi"), "ok")
}

func TestAChangeOfModelEmbedsAgainInTheBackground(t *testing.T) {
	var broken atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer key" || broken.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		var data []object
		for i, input := range slices.Backward(request.Input) {
			data = append(data, object{"index": i, "embedding": []int{strings.Count(input, "rain"), 1}})
		}
		_ = json.NewEncoder(w).Encode(object{"data": data})
	}))
	defer server.Close()
	h := newHome(t).withEncoder()
	h.skillsToTellApart()
	h.gateway()
	equal(t, h.closestSkill("lluvia"), "umbrella by meaning")

	h.configure(fmt.Sprintf(`models: {providers: {other: {baseUrl: "%s/v1", apiKey: "key"}}}, memory: {search: {provider: "other", model: "tiny"}}`, server.URL))
	h.eventually("every text is in the new space", func() bool { return h.count("SELECT count(*) FROM vectors WHERE model != 'other/tiny'") == 0 })
	equal(t, h.closestSkill("rain"), "umbrella by meaning")

	broken.Store(true)
	equal(t, h.closestSkill("rain"), "umbrella by keywords")
	has(t, h.ok("status"), "keywords only", "other/tiny", "503")
	broken.Store(false)
	equal(t, h.closestSkill("rain"), "umbrella by meaning")
	equal(t, h.encoderStatus().State, "ready")
}

func TestModelsList(t *testing.T) {
	h := newHome(t, `agents: {defaults: {model: {primary: "fast", fallbacks: ["openai/gpt-5"]}, models: {"lab/mock": {alias: "fast"}, "lab/spare": {}}}}`)
	var list struct {
		Models []struct{ ID, Alias, Role string }
	}
	h.json(&list, "models", "list")
	equal(t, fmt.Sprint(list.Models), "[{lab/mock fast primary} {openai/gpt-5  fallback} {lab/spare  }]")
	has(t, h.ok("models", "list"), "OPENAI_API_KEY is not set", "pinza models pull")
}
