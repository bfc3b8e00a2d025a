package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pinza/internal/config"
	"pinza/internal/embed"
	"pinza/internal/embed/minilm"
	"pinza/internal/memory/vector"
	"pinza/internal/text"
)

const (
	realVectors  = 20_000
	benchQueries = 100
	noiseLength  = 0.5 // added to a real vector, which leaves a cosine of 0.89 to it
)

// A corpus is generated memories, each a real sentence with some words changed
// and that sentence's vector perturbed. It is also the encoder that knows them.
type corpus struct {
	*minilm.Encoder
	sentences, queries []string
	vectors            map[string]embed.Vector
	words              []string
}

func newCorpus(b *testing.B) *corpus {
	c := &corpus{Encoder: &minilm.Encoder{Cache: os.Getenv("PINZA_TEST_ENCODER")}, vectors: map[string]embed.Vector{}}
	prose := regexp.MustCompile(`^\pL[\pL\d ,':;()/"-]{20,200}.$`)
	for _, pattern := range []string{"locomo/*.turns.jsonl", "routing/queries.jsonl", "skills/*.jsonl", "locomo/*.questions.jsonl"} {
		names, _ := filepath.Glob("../../../shared/data/" + pattern)
		for _, name := range names {
			data, _ := os.ReadFile(name)
			for line := range strings.Lines(string(data)) {
				var row struct{ Text, Query, Question string }
				if _ = json.Unmarshal([]byte(line), &row); row.Question != "" {
					c.queries = append(c.queries, row.Question)
				}
				for _, s := range text.Sentences(row.Text + row.Query) {
					s = strings.TrimLeft(s, "-*# ")
					if _, again := c.vectors[s]; !again && len(c.sentences) < realVectors && prose.MatchString(s) && len(strings.Fields(s)) > 3 {
						c.sentences, c.vectors[s] = append(c.sentences, s), nil
					}
				}
			}
		}
	}
	if len(c.sentences) < realVectors/2 || c.Cache == "" {
		b.Skip("this needs PINZA_TEST_ENCODER and ../shared/data")
	}
	for i, n := 0, len(c.sentences); len(c.sentences) < realVectors; i++ { // the rest are two in one
		c.sentences = append(c.sentences, strings.TrimRight(c.sentences[i], ".!?")+", and "+c.sentences[(i+n/3)%n])
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(c.queries), func(i, j int) { c.queries[i], c.queries[j] = c.queries[j], c.queries[i] })
	c.queries, c.words = c.queries[:benchQueries], wordsOf(strings.Join(c.sentences, " "))
	all := slices.Concat(c.sentences, c.queries)
	embeddings, err := c.Encoder.Embed(b.Context(), all)
	must(b, err)
	for i, s := range all {
		c.vectors[s] = embeddings[i].Vector
	}
	c.Unload()
	return c
}

// wordsOf leaves out what ends a sentence, so that each memory has one vector.
func wordsOf(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(" .!?。！？", r) })
}

func (c *corpus) line(i int) string {
	r, sentence := rand.New(rand.NewPCG(2, uint64(i))), c.sentences[i%realVectors]
	words := wordsOf(sentence)
	for range len(words) / 4 {
		words[r.IntN(len(words))] = c.words[r.IntN(len(c.words))]
	}
	at := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i/20) * time.Hour) // in sittings of 20
	data, _ := json.Marshal(map[string]any{"id": i, "time": at, "speaker": [...]string{"Ana", "Luis"}[i%2], "importance": float64(r.IntN(10)) / 10,
		"text": fmt.Sprint(strings.Join(words, " "), " #", i)})
	return string(data)
}

func (c *corpus) vector(i int) embed.Vector {
	r, v := rand.New(rand.NewPCG(3, uint64(i))), slices.Clone(c.vectors[c.sentences[i%realVectors]])
	size := noiseLength / math.Sqrt(float64(len(v)))
	for d := range v {
		v[d] += float32(r.NormFloat64() * size)
	}
	return embed.Unit(v)
}

func (c *corpus) Embed(_ context.Context, texts []string) (all []embed.Embedding, _ error) {
	for _, s := range texts {
		v := c.vectors[s]
		if i, err := strconv.Atoi(s[strings.LastIndex(s, "#")+1:]); err == nil {
			v = c.vector(i)
		}
		all = append(all, embed.Embedding{Vector: v})
	}
	return all, nil
}

// exact returns each query's ten closest rows, by float32 over every vector.
func (c *corpus) exact(n int) (rows [benchQueries][]uint32) {
	var best [benchQueries]*vector.Best
	var queries [benchQueries]embed.Vector
	for q := range best {
		best[q], queries[q] = vector.NewBest(10), c.vectors[c.queries[q]]
	}
	for i := range n {
		v := c.vector(i)
		for q := range best {
			if cosine := v.Dot(queries[q]); best[q].Wants(cosine) {
				best[q].Add(uint32(i+1), cosine)
			}
		}
	}
	for q := range best {
		rows[q] = best[q].Rows()
	}
	return rows
}

// timed runs each query, and says how long they took and how many of the exact rows they gave.
func (c *corpus) timed(exact [benchQueries][]uint32, run func(query string) []uint32) string {
	var times []time.Duration
	found := 0
	for q, query := range c.queries {
		start := time.Now()
		rows := run(query)
		times = append(times, time.Since(start).Round(10*time.Microsecond))
		found += len(slices.DeleteFunc(rows[:min(len(rows), 10)], func(row uint32) bool { return !slices.Contains(exact[q], row) }))
	}
	slices.Sort(times)
	s := fmt.Sprintf("median %v, 95th percentile %v", times[len(times)/2], times[len(times)*95/100])
	if found > 0 {
		s += fmt.Sprintf(", %.3f of the exact top 10", float64(found)/10/benchQueries)
	}
	return s
}

// BenchmarkScale prints the figures in docs/memory.md. Run it with -benchtime 1x.
func BenchmarkScale(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			c, state, ctx := newCorpus(b), b.TempDir(), b.Context()
			settings := Settings{Workspace: state, Zone: time.UTC, Encoder: c, HTTP: http.DefaultClient}
			settings.Extraction.Quiet = 1e6
			open := func() *Store {
				return &Store{Path: filepath.Join(state, "memory", "main.db"), Log: slog.Default(), Settings: func() Settings { return settings }}
			}
			s, exact := open(), c.exact(n)
			stage("import", func() { c.fill(b, s, n) })
			search := func(query string) []uint32 {
				_, err := s.Search(ctx, Query{Text: query, View: View{Owner}, Limit: 10, Peek: true})
				must(b, err)
				return nil
			}
			stage("first search, which loads the index", func() { search(c.queries[0]) })
			fmt.Println("hybrid search:", c.timed(exact, search))
			fmt.Println("its vector search:", c.timed(exact, func(query string) []uint32 { return nearest(b, s, c.vectors[query]) }))
			report(b, s)
			must(b, s.Close())
			fmt.Println("a gateway after the queries:", gatewayMemory(b, state, c.queries))

			s = open()
			defer s.Close()
			if program := os.Getenv("PINZA_TEST_CHROMA_BIN"); program != "" {
				server := startChroma(b, program, &settings)
				stage("fill Chroma", func() { must(b, s.Reindex(ctx, false)) })
				client, _ := s.chroma()
				collection, _ := s.mirror.state()
				for _, k := range []int{10, shortlist} {
					fmt.Printf("Chroma, asked for %d: %s\n", k, c.timed(exact, func(query string) []uint32 {
						rows, err := client.Nearest(ctx, collection, c.vectors[query], k, nil)
						must(b, err)
						return rows
					}))
				}
				search(c.queries[0])
				fmt.Println("hybrid search through Chroma:", c.timed(exact, search), "; its server:", resident(server.Process.Pid))
				settings.Chroma.URL = ""
				_ = server.Process.Kill()
			}
			stage("decay as of three years on", func() {
				_, err := s.Decay(ctx, time.Now().AddDate(3, 0, 0))
				must(b, err)
			})
			stage("forget one", func() {
				_, err := s.Forget(ctx, nil, "0", false)
				must(b, err)
			})
			report(b, s)
		})
	}
}

func stage(name string, work func()) {
	start := time.Now()
	work()
	fmt.Printf("%s: %v\n", name, time.Since(start).Round(time.Millisecond))
}

func (c *corpus) fill(b *testing.B, s *Store, n int) {
	for from := 0; from < n; from += 2000 {
		in := Import{Name: "bench"}
		for i := from; i < from+2000; i++ {
			in.Lines = append(in.Lines, c.line(i))
		}
		if out, err := s.Import(b.Context(), in); err != nil || out.Imported != 2000 {
			b.Fatal(out, err)
		}
	}
	must(b, s.Embed(b.Context()))
}

// nearest is the vector part of a search alone.
func nearest(b *testing.B, s *Store, v embed.Vector) (rows []uint32) {
	must(b, s.withIndex(b.Context(), func(x *index) error {
		r := x.newRanking(Query{}, question{}, time.Now())
		err := r.compare(b.Context(), s.db, v, nil, nil, false)
		rows = slices.SortedFunc(maps.Keys(r.meaning.cosines), func(a, b uint32) int { return cmp.Compare(r.meaning.cosines[b], r.meaning.cosines[a]) })
		return err
	}))
	return rows
}

func report(b *testing.B, s *Store) {
	stats, err := s.Stats(b.Context())
	must(b, err)
	fmt.Printf("%v: %.1f MiB at hand, %.1f MiB archived, a file of %.1f MiB\n", stats.Fidelities,
		float64(stats.Bytes.Hot)/(1<<20), float64(stats.Bytes.Archive)/(1<<20), float64(stats.Bytes.File)/(1<<20))
}

func resident(pid int) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	var now, peak int
	_, after, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscanf(after, "%d kB\nVmRSS: %d", &peak, &now)
	return fmt.Sprintf("%d MiB resident, %d MiB at its peak", now>>10, peak>>10)
}

func start(b *testing.B, cmd *exec.Cmd, readyURL string) {
	must(b, cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if resp, err := http.Get(readyURL); err == nil {
			resp.Body.Close()
			return
		}
	}
	b.Fatal(cmd, " did not start")
}

func freePort(b *testing.B) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	defer l.Close()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

// gatewayMemory has the real program answer the queries, with the real encoder.
func gatewayMemory(b *testing.B, state string, queries []string) string {
	binary, port := filepath.Join(state, "pinza"), freePort(b)
	must(b, exec.Command("go", "build", "-o", binary, "../../cmd/pinza").Run())
	must(b, os.WriteFile(filepath.Join(state, "pinza.json"), []byte(`{agents: {defaults: {model: "none/none"}}, memory: {decay: {enabled: false}}}`), 0o600))
	gateway, search := exec.Command(binary, "gateway", "--port", port), exec.Command(binary, "memory", "search", "--batch", "--peek")
	gateway.Env = []string{"HOME=" + state, "PINZA_STATE_DIR=" + state, "PINZA_CACHE_DIR=" + os.Getenv("PINZA_TEST_ENCODER")}
	search.Env, search.Stdin = gateway.Env, strings.NewReader(strings.Repeat(strings.Join(queries, "\n")+"\n", 3))
	start(b, gateway, "http://127.0.0.1:"+port+"/readyz")
	defer func() { _ = gateway.Process.Kill() }()
	must(b, search.Run())
	return resident(gateway.Process.Pid)
}

func startChroma(b *testing.B, program string, settings *Settings) *exec.Cmd {
	port := freePort(b)
	server := exec.Command(program, "run", "--path", b.TempDir(), "--host", "127.0.0.1", "--port", port)
	server.Env, settings.Chroma.URL = append(os.Environ(), "ANONYMIZED_TELEMETRY=False"), config.URL("http://127.0.0.1:"+port)
	start(b, server, string(settings.Chroma.URL)+"/api/v2/heartbeat")
	return server
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
