// Package chroma is a client for the few calls of ChromaDB's v2 API that a
// mirror of vectors needs. No text is ever sent: only numbers and scopes.
package chroma

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"pinza/internal/config"
	"pinza/internal/embed"
	"pinza/internal/text"
)

// Config is the `memory.chroma` block.
type Config struct {
	URL      config.URL    `key:"url"`
	Token    config.Secret `key:"token"`
	Tenant   string        `key:"tenant"`
	Database string        `key:"database"`
}

// ErrNotFound means that the server has no such collection.
var ErrNotFound = errors.New("Chroma has no such collection")

const maxAnswerBytes = 16 << 20

// A Client talks to one server.
type Client struct {
	Config
	HTTP *http.Client
}

// A Point is a vector in a collection.
type Point struct {
	Row    uint32
	Scope  string
	Vector embed.Vector
}

type object = map[string]any

// Ping reports whether the server answers.
func (c Client) Ping(ctx context.Context) error {
	return c.call(ctx, http.MethodGet, "/api/v2/heartbeat", nil, nil)
}

// Open returns the id of the named collection, creating it if need be, and its size.
func (c Client) Open(ctx context.Context, name string) (id string, size int, err error) {
	var collection struct{ ID string }
	err = c.call(ctx, http.MethodPost, c.path(""), object{"name": name, "get_or_create": true, "metadata": object{"hnsw:space": "cosine"}}, &collection)
	if err == nil {
		err = c.call(ctx, http.MethodGet, c.path("/"+collection.ID+"/count"), nil, &size)
	}
	return collection.ID, size, err
}

// Drop deletes the named collection, if it exists.
func (c Client) Drop(ctx context.Context, name string) error {
	if err := c.call(ctx, http.MethodDelete, c.path("/"+name), nil, nil); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

// Put adds points or replaces them.
func (c Client) Put(ctx context.Context, id string, points []Point) error {
	if len(points) == 0 {
		return nil
	}
	var body struct {
		IDs        []string       `json:"ids"`
		Embeddings []embed.Vector `json:"embeddings"`
		Metadatas  []object       `json:"metadatas"`
	}
	for _, p := range points {
		body.IDs = append(body.IDs, fmt.Sprint(p.Row))
		body.Embeddings = append(body.Embeddings, p.Vector)
		body.Metadatas = append(body.Metadatas, object{"scope": p.Scope})
	}
	return c.call(ctx, http.MethodPost, c.path("/"+id+"/upsert"), body, nil)
}

// Delete removes points.
func (c Client) Delete(ctx context.Context, id string, rows []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	var ids []string
	for _, row := range rows {
		ids = append(ids, fmt.Sprint(row))
	}
	return c.call(ctx, http.MethodPost, c.path("/"+id+"/delete"), object{"ids": ids}, nil)
}

// Nearest returns the n rows closest to v in the given scopes; nil is all.
func (c Client) Nearest(ctx context.Context, id string, v embed.Vector, n int, scopes []string) (rows []uint32, err error) {
	body := object{"query_embeddings": []embed.Vector{v}, "n_results": n, "include": []string{}}
	if scopes != nil {
		body["where"] = object{"scope": object{"$in": scopes}}
	}
	var answer struct{ IDs [][]string }
	if err := c.call(ctx, http.MethodPost, c.path("/"+id+"/query"), body, &answer); err != nil || len(answer.IDs) == 0 {
		return nil, err
	}
	for _, name := range answer.IDs[0] {
		if row, err := strconv.ParseUint(name, 10, 32); err == nil {
			rows = append(rows, uint32(row))
		}
	}
	return rows, nil
}

func (c Client) path(rest string) string {
	return "/api/v2/tenants/" + url.PathEscape(cmp.Or(c.Tenant, "default_tenant")) +
		"/databases/" + url.PathEscape(cmp.Or(c.Database, "default_database")) + "/collections" + rest
}

func (c Client) call(ctx context.Context, method, path string, in, out any) error {
	var body []byte
	token, err := c.Token.Reveal()
	if err == nil && in != nil {
		body, err = json.Marshal(in)
	}
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, method, string(c.URL)+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("X-Chroma-Token", token)
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return fmt.Errorf("Chroma does not answer: %w", cmp.Or(errors.Unwrap(err), err))
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	switch {
	case err != nil:
		return err
	case resp.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case resp.StatusCode >= 300:
		return fmt.Errorf("Chroma answered %s: %s", resp.Status, text.Line(string(answer), 200))
	case out != nil:
		return json.Unmarshal(answer, out)
	}
	return nil
}
