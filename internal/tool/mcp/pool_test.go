package mcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestACallAfterTheServersRestartRunsOnce(t *testing.T) {
	var calls atomic.Int32
	server := sdk.NewServer(&sdk.Implementation{Name: "counter"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "count"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		calls.Add(1)
		return &sdk.CallToolResult{}, nil, nil
	})
	var running atomic.Pointer[sdk.StreamableHTTPHandler]
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { running.Load().ServeHTTP(w, r) }))
	defer remote.Close()
	var pool Pool
	defer pool.Close()
	link := pool.link("counter", Server{URL: remote.URL}, map[string]string{})
	for want := int32(1); want <= 3; want++ {
		running.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
		_, err := link.call(t.Context(), "count", []byte("{}"))
		if err != nil || calls.Load() != want {
			t.Fatalf("call %d: %d were run, %v", want, calls.Load(), err)
		}
	}
}
