package council

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/agent"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/store"
)

// slowModels each take the time that is their name.
type slowModels struct{}

func (slowModels) Chat(ctx context.Context, req model.Request, onText func(string)) (model.Response, error) {
	delay, _ := time.ParseDuration(req.Model.ID)
	select {
	case <-ctx.Done():
		return model.Response{}, context.Cause(ctx)
	case <-time.After(delay):
		onText("Yes.")
		return model.Response{Text: "Yes."}, nil
	}
}

func TestMembersWorkAtOnceAndASilentOneIsWaitedForOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := slog.New(slog.DiscardHandler)
		db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), log)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		models := model.NewPool(model.Options{
			Config:    model.Config{Mode: "replace", Providers: map[string]model.ProviderConfig{"lab": {BaseURL: "unused"}}},
			Log:       log,
			Protocols: map[string]func(model.Endpoint) model.Provider{"openai-completions": func(model.Endpoint) model.Provider { return slowModels{} }},
		})
		s := Sitting{Config: Config{Members: []string{"lab/1s", "lab/2s", "lab/24h"}, Timeout: 60}, Agent: &agent.Agent{Models: models}, Progress: func(string) {}}
		start := time.Now()
		r, err := (&Hall{DB: db}).Run(t.Context(), s, Request{Turn: "one", Question: "Tea?"})
		if err != nil {
			t.Fatal(err)
		}
		const want = (60 + 2 + 2 + 1) * time.Second // doubts, answers, reviews and the synthesis
		if took := time.Since(start); took != want || r.Status != Done || r.absences() != "lab/24h (no answer in 1m0s)" {
			t.Errorf("after %s: %s", took, r.Report(lang.English))
		}
	})
}
