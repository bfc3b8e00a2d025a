package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pinza/internal/model"
)

func post(ctx context.Context, endpoint model.Endpoint, address string, request, answer any) error {
	body, err := model.Marshal(request)
	if err != nil {
		return err
	}
	return endpoint.JSON(ctx, address, body, answer)
}

type ollama struct {
	endpoint model.Endpoint
	model    string
}

func (o ollama) address(path string) string {
	return strings.TrimSuffix(string(o.endpoint.Config.BaseURL), "/v1") + path
}

func (o ollama) vectors(ctx context.Context, inputs []string) ([][]float32, error) {
	request := struct {
		Model    string   `json:"model"`
		Input    []string `json:"input"`
		Truncate bool     `json:"truncate"` // by default it cuts, and does not say so
	}{o.model, inputs, false}
	var answer struct{ Embeddings [][]float32 }
	err := post(ctx, o.endpoint, o.address("/api/embed"), request, &answer)
	return answer.Embeddings, err
}

// check does not embed, since loading this model could evict the one for chat.
func (o ollama) check(ctx context.Context) error {
	return post(ctx, o.endpoint, o.address("/api/show"), map[string]string{"model": o.model}, new(struct{}))
}

type openAI struct {
	endpoint model.Endpoint
	model    string
}

func (o openAI) vectors(ctx context.Context, inputs []string) ([][]float32, error) {
	request := struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{o.model, inputs}
	type datum struct {
		Index     int
		Embedding []float32
	}
	var answer struct{ Data []datum }
	if err := post(ctx, o.endpoint, string(o.endpoint.Config.BaseURL)+"/embeddings", request, &answer); err != nil {
		return nil, err
	}
	slices.SortStableFunc(answer.Data, func(a, b datum) int { return cmp.Compare(a.Index, b.Index) })
	vectors := make([][]float32, len(answer.Data))
	for i, d := range answer.Data {
		vectors[i] = d.Embedding
	}
	return vectors, nil
}

func (o openAI) check(ctx context.Context) error {
	_, err := o.vectors(ctx, []string{"ok"})
	return err
}
