// Package mcp makes the tools of Model Context Protocol servers an agent's own.
// A server starts when its tools are first looked for, and stops when idle.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pinza/internal/config"
	"pinza/internal/media"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// Config is the `mcp` block.
type Config struct {
	Servers map[string]Server `key:"servers"`
}

// A Server is a program to start, or an address.
type Server struct {
	Command string                   `key:"command"`
	Args    []string                 `key:"args"`
	Env     map[string]config.Secret `key:"env"`
	Dir     string                   `key:"cwd"`

	URL       string                   `key:"url"`
	Transport string                   `key:"transport" enum:"stdio,streamable-http,http,sse"`
	Type      string                   `key:"type" enum:"stdio,streamable-http,http,sse"` // the older spelling
	Headers   map[string]config.Secret `key:"headers"`

	Enabled  *bool          `key:"enabled"` // nil: true
	Disabled bool           `key:"disabled"`
	Timeout  config.Seconds `key:"timeoutSeconds" min:"1"` // of a call; 0: two minutes
	Filter   struct {
		Include []string `key:"include"`
		Exclude []string `key:"exclude"`
	} `key:"toolFilter"`
}

// Validate implements config.Validator.
func (s Server) Validate() error {
	if (s.Command == "") == (s.URL == "") {
		return errors.New("it needs either command or url")
	}
	return nil
}

func (s Server) offers(name string) bool {
	matches := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
	return (s.Filter.Include == nil || slices.ContainsFunc(s.Filter.Include, matches)) && !slices.ContainsFunc(s.Filter.Exclude, matches)
}

// Names returns the servers that are switched on.
func (c Config) Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Servers)), func(name string) bool {
		return c.Servers[name].Disabled || c.Servers[name].Enabled != nil && !*c.Servers[name].Enabled
	})
}

// A Source is the configured servers. It is a tool.Source.
type Source struct {
	Config
	Pool  *Pool
	Env   map[string]string // what every program gets
	Media media.Folder
}

// Tools implements tool.Source. A tool is named SERVER__TOOL.
func (s Source) Tools(ctx context.Context, named string) ([]*tool.Tool, error) {
	names := slices.DeleteFunc(s.Names(), func(server string) bool {
		return named != "" && !strings.HasPrefix(named, strings.ToLower(server)+"__")
	})
	tools, errs := make([][]*tool.Tool, len(names)), make([]error, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() { tools[i], errs[i] = s.ToolsOf(ctx, name) })
	}
	asking.Wait()
	return slices.Concat(tools...), errors.Join(errs...)
}

// ToolsOf returns one server's tools.
func (s Source) ToolsOf(ctx context.Context, name string) (tools []*tool.Tool, err error) {
	link := s.Pool.link(name, s.Servers[name], s.Env)
	listed, err := link.tools(ctx)
	if err != nil {
		return nil, fmt.Errorf("the MCP server %s is unavailable: %w", name, err)
	}
	for _, t := range listed {
		if !s.Servers[name].offers(t.Name) {
			continue
		}
		schema, _ := json.Marshal(t.InputSchema) // it came as JSON
		tools = append(tools, &tool.Tool{
			Name: strings.ToLower(name + "__" + t.Name), Group: "mcp", Rare: true, Description: text.Line(t.Description, 600), Schema: string(schema),
			Run: func(ctx context.Context, _ *tool.Scope, args json.RawMessage) tool.Result {
				ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.Servers[name].Timeout, 120).Duration())
				defer cancel()
				result, err := link.call(ctx, t.Name, args)
				if err != nil {
					return tool.Errorf("the MCP server %s failed: %s.", name, text.Line(err.Error(), 500))
				}
				return s.translate(result)
			},
		})
	}
	return tools, nil
}

func (s Source) translate(from *sdk.CallToolResult) tool.Result {
	result := tool.Result{IsError: from.IsError}
	var parts []string
	for _, content := range from.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			if image, err := s.Media.SaveImage(c.Data); err == nil {
				result.Images = append(result.Images, image)
			}
		case *sdk.ResourceLink:
			parts = append(parts, c.Name+": "+c.URI)
		case *sdk.EmbeddedResource:
			if c.Resource != nil {
				parts = append(parts, cmp.Or(c.Resource.Text, "(the binary resource "+c.Resource.URI+")"))
			}
		default:
			parts = append(parts, "(content that cannot be shown)")
		}
	}
	if parts == nil && from.StructuredContent != nil {
		data, _ := json.Marshal(from.StructuredContent)
		parts = []string{string(data)}
	}
	result.Text = tool.Outside(strings.Join(parts, "\n"))
	return result
}
