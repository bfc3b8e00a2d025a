package council

import (
	"crypto/rand"
	"log/slog"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"pinza/internal/agent"
	"pinza/internal/config"
	"pinza/internal/model"
	"pinza/internal/model/modeltest"
	"pinza/internal/model/openai"
	"pinza/internal/store"
)

// BenchmarkPhases has five members who take 100 to 500 ms. A phase should take
// the slowest one's time, not the 1,500 ms of them all.
func BenchmarkPhases(b *testing.B) {
	log, server := slog.New(slog.DiscardHandler), modeltest.NewServer(b)
	server.Script(func(r modeltest.Request) modeltest.Reply {
		delay, _ := time.ParseDuration(r.Model)
		time.Sleep(delay)
		return modeltest.Say("Yes.")
	})
	db, err := store.Open(b.Context(), filepath.Join(b.TempDir(), "db"), log)
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	models := model.NewPool(model.Options{Config: model.Config{Providers: map[string]model.ProviderConfig{"lab": {BaseURL: config.URL(server.URL + "/v1")}}},
		Getenv: func(string) string { return "" }, Client: http.DefaultClient, Log: log,
		Protocols: map[string]func(model.Endpoint) model.Provider{"openai-completions": openai.New}})
	s := Sitting{Config: Config{Members: []string{"lab/100ms", "lab/200ms", "lab/300ms", "lab/400ms", "lab/500ms"}, Chair: "lab/0s"},
		Agent: &agent.Agent{Models: models}, Progress: func(string) {}}
	hall := &Hall{DB: db}
	for b.Loop() {
		if _, err := hall.Run(b.Context(), s, Request{Turn: rand.Text(), Question: "Tea?"}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Milliseconds())/float64(3*b.N), "ms/phase")
}
