package minilm

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/embed"
	"pinza/internal/embed/minilm/kernel"
)

// A reference is what sentence-transformers made of a text.
type reference struct {
	Text   string
	IDs    []int32
	Vector []byte
}

func (r reference) cosine(e embed.Embedding) float32 {
	want := make([]float32, len(r.Vector))
	for i, b := range r.Vector {
		want[i] = float32(int8(b))
	}
	return embed.Unit(want).Dot(append(e.Windows, e.Vector)[0])
}

// references reads the committed ones, or those at PINZA_TEST_REFERENCE.
func references(t testing.TB) (all []reference) {
	path := os.Getenv("PINZA_TEST_REFERENCE")
	if path == "" {
		path = "../testdata/reference.jsonl.gz"
	}
	f, err := os.Open(path)
	must(t, err)
	defer f.Close()
	lines, err := gzip.NewReader(f)
	must(t, err)
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var r reference
		must(t, decoder.Decode(&r))
		all = append(all, r)
	}
	return all
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pulled(t testing.TB) *Encoder {
	e := &Encoder{Cache: os.Getenv("PINZA_TEST_ENCODER")}
	if e.Cache == "" {
		t.Skip("PINZA_TEST_ENCODER is not set: this test needs a cache folder that `pinza models pull` has filled")
	}
	t.Cleanup(e.Unload)
	return e
}

func mustEmbed(t testing.TB, e *Encoder, texts ...string) []embed.Embedding {
	t.Helper()
	embeddings, err := e.Embed(t.Context(), texts)
	must(t, err)
	return embeddings
}

func TestTokensEqualTheReference(t *testing.T) {
	e := pulled(t)
	m, err := e.hold()
	must(t, err)
	defer e.release(m)
	for _, r := range references(t) {
		if got := m.windows(r.Text)[0]; !slices.Equal(got, r.IDs) {
			t.Errorf("%+.80q:\n got %v\nwant %v", r.Text, got, r.IDs)
		}
	}
}

func checkVectors(t *testing.T, kernels kernel.Set, all []reference) {
	e := pulled(t)
	e.Kernels = &kernels
	var texts []string
	for _, r := range all {
		texts = append(texts, r.Text)
	}
	least, sum := float32(1), float32(0)
	for i, embedding := range mustEmbed(t, e, texts...) {
		cosine := all[i].cosine(embedding)
		if least, sum = min(least, cosine), sum+cosine; !(cosine >= 0.99) {
			t.Errorf("%+.80q: the cosine is %.4f", texts[i], cosine)
		}
	}
	t.Logf("%s, %d texts: least cosine %.4f, mean %.4f", kernels.Name, len(all), least, sum/float32(len(all)))
}

func TestVectorsMatchTheReference(t *testing.T) {
	checkVectors(t, kernel.Available()[0], references(t))
}

// This one is short enough for an emulator. Texts of few tokens stray the most.
func TestEverySetOfKernelsMatchesTheReference(t *testing.T) {
	all := references(t)
	sample := slices.DeleteFunc(all, func(r reference) bool { return !slices.Contains([]string{"", "fill <mask> in", "sí"}, r.Text) })
	for _, kernels := range kernel.Available() {
		checkVectors(t, kernels, sample)
	}
}

func TestAVectorDoesNotDependOnItsBatchOrOnOtherCalls(t *testing.T) {
	e := pulled(t)
	texts := []string{"hola", strings.Repeat("明天会下雨吗？", 12), "", "the NAS won't boot", strings.Repeat("word ", 200)}
	batch := mustEmbed(t, e, texts...)
	var calls sync.WaitGroup
	for i, text := range texts {
		calls.Go(func() {
			if alone, err := e.Embed(t.Context(), []string{text}); err != nil || !slices.Equal(alone[0].Vector, batch[i].Vector) {
				t.Errorf("%q differs alone (%v)", text, err)
			}
			e.Unload()
		})
	}
	calls.Wait()
}

func TestTheEndOfALongTextCounts(t *testing.T) {
	const question = "What can my daughter not eat?"
	filler := strings.Repeat("The train left the station on time. ", 28)
	got := mustEmbed(t, pulled(t), question, filler, filler+strings.Repeat("Mi hija es alérgica a los cacahuetes. ", 5))
	query, plain, telling := got[0].Vector, got[1], got[2]
	if first, last := query.Dot(telling.Windows[0]), query.Dot(telling.Windows[len(telling.Windows)-1]); last < first+0.2 {
		t.Errorf("the question is %.2f from the first window and %.2f from the last", first, last)
	}
	if query.Dot(telling.Vector) < query.Dot(plain.Vector)+0.05 {
		t.Error("the whole text's vector ignores its end")
	}
}

func TestTheModelIsInMemoryOnlyWhileInUse(t *testing.T) {
	e := pulled(t)
	synctest.Test(t, func(t *testing.T) {
		if must(t, e.Check(t.Context())); e.Loaded() {
			t.Error("loaded before its first use")
		}
		for range 2 {
			mustEmbed(t, e, "hola")
			time.Sleep(idleTime - time.Second)
		}
		if !e.Loaded() {
			t.Error("unloaded while in use")
		}
		time.Sleep(2 * time.Second)
		maps, _ := os.ReadFile("/proc/self/maps")
		if e.Loaded() || strings.Contains(string(maps), "model.int8") {
			t.Error("still loaded when idle")
		}
		mustEmbed(t, e, "hola")
		e.Unload()
	})
}

func TestADamagedFileIsNeverUsed(t *testing.T) {
	source, _ := modelPath(pulled(t).Cache)
	data, err := os.ReadFile(source)
	must(t, err)
	e := &Encoder{Cache: t.TempDir()}
	if _, err := e.Embed(t.Context(), []string{"hola"}); !errors.Is(err, embed.ErrMissing) {
		t.Errorf("with no file: %v", err)
	}
	path, _ := modelPath(e.Cache)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer f.Close()
	refused := func(what string) {
		if _, err := e.Embed(t.Context(), []string{"hola"}); err == nil || !strings.Contains(err.Error(), "is damaged") || isSound(path) {
			t.Errorf("%s: %v", what, err)
		}
		e.Unload()
	}
	for what, at := range map[string]int{"magic": 0, "size": len(magic), "body": 1 << 20, "word": len(data) - tableSize} {
		_, err = f.WriteAt([]byte{^data[at]}, int64(at))
		refused(what)
		_, restoreErr := f.WriteAt(data[at:at+1], int64(at))
		must(t, errors.Join(err, restoreErr))
	}
	mustEmbed(t, e, "hola")
	must(t, f.Truncate(1000))
	refused("cut short while loaded")
}

func BenchmarkEmbed(b *testing.B) {
	var batch []string
	for _, r := range references(b)[500:564] {
		batch = append(batch, r.Text)
	}
	for _, kernels := range kernel.Available() {
		for name, texts := range map[string][]string{"query": {"¿Va a llover mañana en Querétaro?"}, "batch": batch} {
			b.Run(kernels.Name+"/"+name, func(b *testing.B) {
				e := pulled(b)
				e.Kernels = &kernels
				mustEmbed(b, e, "")
				for b.Loop() {
					mustEmbed(b, e, texts...)
				}
			})
		}
	}
}
