package agent

import (
	"context"
	"encoding/json"

	"pinza/internal/chat"
	"pinza/internal/model"
	"pinza/internal/text"
)

// An Errand is a short exchange with a model that belongs to no conversation,
// and leaves no transcript.
type Errand struct {
	model.Call
	// Use runs one of the request's tools.
	Use   func(context.Context, chat.Call) string
	Steps int // with tools; then the model must answer
}

// Run returns the model's last answer, with what all of its calls have spent.
func (e Errand) Run(ctx context.Context, models *model.Pool) (total model.Result, err error) {
	for step := 0; ; step++ {
		result, err := models.Chat(ctx, e.Call)
		result.Spent.Add(total.Spent)
		result.Attempts += total.Attempts
		total = result
		if err != nil || len(result.Calls) == 0 || e.Use == nil || step > e.Steps {
			return total, err
		}
		for i, call := range result.Calls {
			if !json.Valid([]byte(call.Args)) {
				result.Calls[i].Args = "{}"
			}
		}
		entries := append(e.Request.Entries, chat.Entry{Role: chat.Assistant, Text: result.Text, Calls: result.Calls, Reasoning: result.Reasoning})
		room := max((result.Model.Window*3/4-e.Request.Tokens())/2/len(result.Calls), 100)
		for _, call := range result.Calls {
			said := "That is all the tool use there is time for. Answer now."
			if step < e.Steps {
				said = text.HeadTokens(e.Use(ctx, call), room)
			}
			entries = append(entries, chat.Entry{Role: chat.Tool, CallID: call.ID, ToolName: call.Name, Text: said})
		}
		e.Request.Entries = entries
	}
}
