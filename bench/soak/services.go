package main

import (
	"net/http"
	"net/http/httptest"
	"sync"

	"pinza/bench/internal/botapi"
)

// services are the gateway's model and its Telegram. Unlike those of the tests
// they keep no request, so they cost the same at the last turn as at the first.
type services struct {
	*httptest.Server
	faults  float64
	events  *tally
	updates *botapi.Updates

	mu      sync.Mutex
	refused map[int64]int    // the model's faults, by turn
	waiting map[int64]waiter // by turn
	reports map[string]bool  // what jobs have sent
}

func newServices(faults float64, events *tally) *services {
	s := &services{faults: faults, events: events, updates: botapi.NewUpdates(),
		refused: map[int64]int{}, waiting: map[int64]waiter{}, reports: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.chat)
	mux.HandleFunc("/bot"+botToken+"/{method}", s.telegram)
	s.Server = httptest.NewServer(mux)
	return s
}

func (s *services) close() {
	s.CloseClientConnections()
	s.Close()
}
