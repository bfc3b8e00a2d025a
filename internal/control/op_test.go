package control

import (
	"context"
	"net/http"
	"sync"
	"testing"

	"pinza/internal/chat"
)

func TestACallGetsAllProgressAndAnEmptyResult(t *testing.T) {
	const list Op[int, []string] = "list"
	mux := http.NewServeMux()
	list.Stream(mux, func(_ context.Context, n int, emit func(chat.Event)) ([]string, error) {
		var workers sync.WaitGroup
		for range n {
			workers.Go(func() { emit(chat.Event{Text: "at work"}) })
		}
		workers.Wait()
		return nil, nil
	})
	dir := t.TempDir()
	host, err := Acquire(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = host.Release() }()
	if err := host.Serve(mux, false); err != nil {
		t.Fatal(err)
	}
	defer host.Shutdown(t.Context())

	owner, _ := Find(dir)
	events := 0
	if got, err := list.Call(t.Context(), owner, 50, func(chat.Event) { events++ }); got != nil || err != nil || events != 50 {
		t.Errorf("got %q and %v, after %d events", got, err, events)
	}
}
