package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"pinza/internal/chat"
)

// maxRequestBytes fits a message with all the images that it may have.
const maxRequestBytes = 128 << 20

// ErrGone means that the owner left, or has not arrived yet. Operations are
// safe to repeat, so the caller asks whoever owns the folder next.
var ErrGone = errors.New("the process that held the state folder is not answering")

// An Op names an operation, and fixes what it takes and gives.
type Op[In, Out any] string

// An answer is lines of JSON: any number of events, and then one of the rest.
type frame[Out any] struct {
	Event  *chat.Event `json:"event,omitempty"`
	Result *Out        `json:"result,omitempty"`
	Error  string      `json:"error,omitempty"`
	Gone   bool        `json:"gone,omitempty"`
}

// Handle makes run the implementation of the operation.
func (op Op[In, Out]) Handle(mux *http.ServeMux, run func(context.Context, In) (Out, error)) {
	op.Stream(mux, func(ctx context.Context, in In, _ func(chat.Event)) (Out, error) { return run(ctx, in) })
}

// Stream is Handle for an operation that reports progress.
func (op Op[In, Out]) Stream(mux *http.ServeMux, run func(context.Context, In, func(chat.Event)) (Out, error)) {
	mux.HandleFunc("POST /"+string(op), func(w http.ResponseWriter, r *http.Request) {
		var sending sync.Mutex // progress may come from several goroutines
		// If the caller has left, the request's context says so.
		send := func(f frame[Out]) {
			sending.Lock()
			defer sending.Unlock()
			_ = json.NewEncoder(w).Encode(f)
			_ = http.NewResponseController(w).Flush()
		}
		var in In
		var out Out
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			out, err = run(r.Context(), in, func(e chat.Event) { send(frame[Out]{Event: &e}) })
		}
		if err != nil {
			send(frame[Out]{Error: cmp.Or(err.Error(), "it failed"), Gone: errors.Is(err, chat.ErrShutdown)})
			return
		}
		send(frame[Out]{Result: &out})
	})
}

// Call asks the owner. watch, unless it is nil, gets the progress.
func (op Op[In, Out]) Call(ctx context.Context, owner Owner, in In, watch func(chat.Event)) (out Out, err error) {
	resp, err := post(ctx, owner, string(op), in)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound {
		return out, fmt.Errorf("the running Pinza (process %d) is too old for this command; restart it", owner.PID)
	}
	for frames := json.NewDecoder(resp.Body); ; {
		var f frame[Out]
		switch err := frames.Decode(&f); {
		case err != nil, f.Gone:
			return out, cmp.Or(context.Cause(ctx), ErrGone)
		case f.Error != "":
			return out, errors.New(f.Error)
		case f.Event == nil:
			return *cmp.Or(f.Result, &out), nil // a nil list or map comes as null
		case watch != nil:
			watch(*f.Event)
		}
	}
}

func post(ctx context.Context, owner Owner, path string, in any) (*http.Response, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://pinza/"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+owner.Secret)
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", owner.Socket)
	}}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), ErrGone)
	}
	return resp, nil
}
