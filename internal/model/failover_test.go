package model

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"pinza/internal/chat"
)

type providerFunc func(Request) error

func (f providerFunc) Chat(_ context.Context, req Request, onText func(string)) (Response, error) {
	onText("ok")
	return Response{}, f(req)
}

// schedule makes a call at each of the given times, while model a fails in the
// given way, and returns when each model was called.
func schedule(t *testing.T, failure Error, choice Choice, times ...time.Duration) (calls string) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		pool := NewPool(Options{
			Config: Config{Mode: "replace", Providers: map[string]ProviderConfig{"p": {BaseURL: "unused"}, "q": {BaseURL: "unused"}}},
			Log:    slog.New(slog.DiscardHandler),
			Protocols: map[string]func(Endpoint) Provider{"openai-completions": func(Endpoint) Provider {
				return providerFunc(func(req Request) error {
					if calls += fmt.Sprint(req.Model.ID, "@", time.Since(start), " "); req.Model.ID == "a" {
						return new(failure)
					}
					return nil
				})
			}},
		})
		for _, at := range times {
			time.Sleep(time.Until(start.Add(at)))
			_, _ = pool.Chat(t.Context(), Call{Choice: choice, Request: Request{Entries: []chat.Entry{{Role: chat.User, Text: "hi"}}}})
		}
	})
	return calls
}

func TestWhenAFailingModelIsCalledAgain(t *testing.T) {
	alone, paired := Choice{Primary: "p/a"}, Choice{"p/a", []string{"p/b", "q/c"}}
	const s = time.Second
	for _, c := range [][2]string{
		{schedule(t, Error{Kind: Unavailable}, alone, 0), "a@0s a@400ms a@1.2s "},
		{schedule(t, Error{Kind: RateLimited, RetryAfter: 20 * s}, alone, 0), "a@0s a@20s a@40s "},
		{schedule(t, Error{Kind: RateLimited, RetryAfter: 600 * s}, alone, 0, 10*s, 590*s), "a@0s a@10m0s "},
		{schedule(t, Error{Kind: RateLimited, RetryAfter: 20 * s}, paired, 0, 19*s, 21*s), "a@0s b@0s b@19s a@21s b@21s "},
		{schedule(t, Error{Kind: Billing}, paired, 0, 60*s, 601*s), "a@0s c@0s c@1m0s a@10m1s c@10m1s "},
		{schedule(t, Error{Kind: BadRequest}, paired, 0, s), "a@0s b@0s a@1s b@1s "},
		{schedule(t, Error{Kind: Overflow}, paired, 0), "a@0s "},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
