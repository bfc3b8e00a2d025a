package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestSetUpOffersTheEncoderOnce(t *testing.T) {
	for answer, want := range map[string]string{"": "missing", "Sí": "ready"} {
		t.Run(want, func(t *testing.T) {
			h, source := newHome(t), encoderSource(t)
			h.withHub(func(w http.ResponseWriter, r *http.Request) {
				http.ServeFile(w, r, filepath.Join(source, path.Base(r.URL.Path)))
			})
			piped := h.command()
			piped.Stdin = strings.NewReader("y\n")
			must(t, piped.Start())
			equal(t, piped.wait(), result{stdout: "ok\n"})

			first := h.terminal()
			first.expect("480 MB", "[y/N] ")
			first.press(answer + "\r")
			first.expect("lab/mock", "> ")
			first.press(ctrlD)
			first.wait()
			equal(t, h.encoderStatus().State, want)

			second := h.terminal()
			second.expect("lab/mock", "> ")
			lacks(t, second.screen.String(), "Download")
		})
	}
}

func TestRealModelEmbedsOnOllama(t *testing.T) {
	ollama, weights := need(t, "PINZA_TEST_OLLAMA_BIN", "Ollama"), need(t, "PINZA_TEST_ENCODER_GGUF", "the encoder as a GGUF")
	h, address := bareHome(t).withEncoder(), unusedAddress(t)
	h.env = append(h.env, "OLLAMA_HOST="+address, "OLLAMA_NO_CLOUD=1")
	h.startServer("http://"+address, ollama, "serve")
	h.write("Modelfile", "FROM "+weights+"\n")
	create := exec.Command(ollama, "create", "minilm", "-f", h.path("Modelfile"))
	create.Env = h.env
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	h.embedOnServer("ollama")

	h.ok("config", "set", "memory.search.model", "absent")
	has(t, h.ok("status"), "keywords only", "ollama/absent", "not found")
}

func TestRealModelEmbedsOnLlamaCpp(t *testing.T) {
	server, weights := need(t, "PINZA_TEST_LLAMA_BIN", "llama.cpp"), need(t, "PINZA_TEST_ENCODER_GGUF", "the encoder as a GGUF")
	h, address := bareHome(t).withEncoder(), unusedAddress(t)
	h.env = append(h.env, "LLAMA_ARG_PORT="+port("http://"+address))
	h.startServer("http://"+address+"/health", server, "--model", weights, "--embeddings", "--parallel", "1")
	h.embedOnServer("llamacpp")
}

// embedOnServer moves from the built-in encoder to a server that has the same model.
func (h *home) embedOnServer(provider string) {
	const question = "¿Va a llover mañana en 上海?"
	h.skillsToTellApart()
	equal(h.T, h.closestSkill(question), "umbrella by meaning")
	builtin := h.embedding(question).Vector

	h.ok("config", "set", "memory.search", fmt.Sprintf(`{provider: %q, model: "minilm"}`, provider))
	status := h.encoderStatus()
	equal(h.T, status.State, "ready")
	equal(h.T, status.Pending, status.Texts)
	cosine := h.embedding(question).Vector.Dot(builtin)
	if h.Logf("the cosine to the built-in encoder is %.4f", cosine); cosine < 0.99 {
		h.Fail()
	}
	equal(h.T, h.closestSkill(question), "umbrella by meaning")
	equal(h.T, h.encoderStatus().Pending, 0)
	equal(h.T, len(h.embedding("").Vector), 384)

	// One window by our estimate, and over the 128 tokens that this server reads.
	long := h.embedding(strings.Repeat("The train left on time. ", 30) + strings.Repeat(question, 8))
	if n := len(long.Windows); n < 2 || long.Windows[n-1].Dot(builtin) < long.Windows[0].Dot(builtin)+0.2 {
		h.Errorf("the text's end is not in the last of %d windows", n)
	}
}
