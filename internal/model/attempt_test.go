package model

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"pinza/internal/chat"
)

// breaksOff is a provider whose stream fails after so much of an answer.
type breaksOff Response

func (b breaksOff) Chat(context.Context, Request, func(string)) (Response, error) {
	return Response(b), &Error{Kind: Silent}
}

func TestAnAnswerThatBreaksOffIsCounted(t *testing.T) {
	long := strings.Repeat("word ", 1000)
	for name, partial := range map[string]breaksOff{
		"in its reasoning":    {Reasoning: &chat.Reasoning{Text: long}},
		"in a call":           {Calls: []chat.Call{{Name: "write", Args: long}}},
		"after a first count": {Text: long, Usage: chat.Usage{Input: 50, Output: 1}},
	} {
		pool := NewPool(Options{
			Config:    Config{Mode: "replace", Providers: map[string]ProviderConfig{"p": {Hosts: oneHost}}},
			Log:       slog.New(slog.DiscardHandler),
			Protocols: map[string]func(Endpoint) Provider{"openai-completions": func(Endpoint) Provider { return partial }},
		})
		result, err := pool.Chat(t.Context(), Call{Choice: Choice{Primary: "p/m"}})
		if spent := result.Spent; err == nil || spent.Input == 0 || spent.Output < 1000 || !spent.Estimated {
			t.Errorf("%s: spent %+v, with the error %v", name, spent, err)
		}
	}
}
