package cli

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"pinza/internal/embed"
	"pinza/internal/gateway"
)

type embedding struct {
	Model string `json:"model"`
	embed.Embedding
}

func (a *app) embedCommand() *cobra.Command {
	q := query[embedding]{answer: a.embed, plain: func(e embedding) { _ = json.NewEncoder(os.Stdout).Encode(e.Vector) }}
	cmd := &cobra.Command{
		Use: "embed TEXT | --batch", Short: "Print a text's vector",
		RunE: func(cmd *cobra.Command, args []string) error { return q.run(a, cmd, args) },
	}
	q.declare(cmd)
	return cmd
}

func (a *app) embed(ctx context.Context, texts []string) (all []embedding, err error) {
	report, err := call(ctx, a, gateway.Embed, texts, nil)
	for _, e := range report.Embeddings {
		all = append(all, embedding{report.Model, e})
	}
	return all, err
}
