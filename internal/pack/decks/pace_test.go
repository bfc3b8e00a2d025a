package decks

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

// A meteredServer allows so many requests in each five minutes.
type meteredServer struct {
	allowed  int
	tells    bool // it sends the RateLimit header
	accepted []time.Time
	refused  int
}

func (s *meteredServer) RoundTrip(req *http.Request) (*http.Response, error) {
	for len(s.accepted) > 0 && time.Since(s.accepted[0]) >= 5*time.Minute {
		s.accepted = s.accepted[1:]
	}
	resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody, Request: req}
	if len(s.accepted) == s.allowed {
		resp.StatusCode = http.StatusTooManyRequests
		s.refused++
	} else if s.accepted = append(s.accepted, time.Now()); s.tells {
		resp.Header.Set("RateLimit", fmt.Sprintf(`"50-in-5min"; r=%d; t=300`, s.allowed-len(s.accepted)))
	}
	return resp, nil
}

func TestRequestsStayInsideTheLimitAcrossRestarts(t *testing.T) {
	for _, c := range []struct {
		server  meteredServer
		refused int
		took    time.Duration
	}{
		{meteredServer{allowed: 50}, 0, 10 * time.Minute},
		{meteredServer{allowed: 20, tells: true}, 0, 25 * time.Minute},
		{meteredServer{allowed: 40}, 2, 10 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			stored, start := []byte("{}"), time.Now()
			for range 120 {
				p := &pacer{limit: 50, window: 5 * time.Minute, client: &http.Client{Transport: &c.server}}
				p.save = func(p *pacer) (err error) { stored, err = json.Marshal(p); return err }
				if err := json.Unmarshal(stored, p); err != nil {
					t.Fatal(err)
				}
				if _, err := p.get(t.Context(), "http://limitless.example/"); err != nil {
					t.Fatal(err)
				}
			}
			if c.server.refused != c.refused || time.Since(start) != c.took {
				t.Errorf("with %d allowed: %d refused in %v", c.server.allowed, c.server.refused, time.Since(start))
			}
		})
	}
}
