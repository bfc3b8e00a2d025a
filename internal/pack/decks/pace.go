package decks

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pinza/internal/pack"
)

const patience = 30 * time.Second // for one answer

// A pacer keeps requests inside a rate limit: its own count, and whatever the
// server says. Its fields are stored, so that a restart does not begin anew.
type pacer struct {
	Sent      []time.Time // the latest, up to the limit
	NotBefore time.Time

	limit  int
	window time.Duration
	save   func(*pacer) error // nil if the window is too short to matter
	client *http.Client
	header http.Header
}

// next returns when another request may go.
func (p *pacer) next() time.Time {
	if over := len(p.Sent) - p.limit; over >= 0 && p.Sent[over].Add(p.window).After(p.NotBefore) {
		return p.Sent[over].Add(p.window)
	}
	return p.NotBefore
}

// get waits its turn, and waits again if it is told that it came too soon.
func (p *pacer) get(ctx context.Context, address string) (body []byte, err error) {
	for range 3 {
		if body, err = p.once(ctx, address); pack.Status(err) != http.StatusTooManyRequests {
			break
		}
	}
	return body, err
}

func (p *pacer) once(ctx context.Context, address string) ([]byte, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(time.Until(p.next())):
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r, err := pack.Get(ctx, p.client, address, p.header)
	p.Sent = append(p.Sent[max(len(p.Sent)-p.limit+1, 0):], time.Now())
	if wait, ok := pause(r.Header, pack.Status(err) == http.StatusTooManyRequests); ok {
		p.NotBefore = time.Now().Add(wait)
	}
	if p.save != nil {
		err = cmp.Or(err, p.save(p))
	}
	return r.Body, err
}

// pause reads Retry-After, and `RateLimit: "50-in-5min"; r=0; t=300`.
func pause(header http.Header, refused bool) (wait time.Duration, needed bool) {
	said := map[string]string{}
	for part := range strings.SplitSeq(header.Get("RateLimit"), ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		said[name] = value
	}
	seconds, err := strconv.Atoi(cmp.Or(header.Get("Retry-After"), said["t"]))
	if err != nil {
		seconds = 300
	}
	return time.Duration(min(seconds, 3600)) * time.Second, refused || said["r"] == "0"
}
