package ollama

import (
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
)

// Ollama finds which tool a model called by searching its output for each
// tool's name, markup included. Under a template that wraps calls in
// <tool_call>, a tool named tool_call would so be taken for every call.
// Disguises are the names that such tools go by instead.
type disguises map[string]string

func disguisesFor(req model.Request) disguises {
	d := disguises{}
	for _, tool := range req.Tools {
		if strings.Contains(req.Model.Template, "<"+tool.Name) || strings.Contains(req.Model.Template, "|"+tool.Name) {
			words := strings.Split(tool.Name, "_")
			slices.Reverse(words)
			d[tool.Name] = strings.Join(words, "_")
		}
	}
	return d
}

func (d disguises) apply(req model.Request) model.Request {
	for name, disguise := range d {
		req.Tools, req.Entries = slices.Clone(req.Tools), slices.Clone(req.Entries)
		for i := range req.Tools {
			if req.Tools[i].Name == name {
				req.Tools[i].Name = disguise
			}
		}
		for i := range req.Entries {
			e := &req.Entries[i]
			e.Calls = renamed(e.Calls, name, disguise)
			switch e.ToolName {
			case name:
				e.ToolName = disguise
			case "tool_search": // whose results say what to call
				e.Text = strings.ReplaceAll(e.Text, name, disguise)
			}
		}
	}
	return req
}

func (d disguises) remove(resp model.Response) model.Response {
	for name, disguise := range d {
		resp.Calls = renamed(resp.Calls, disguise, name)
	}
	return resp
}

func renamed(calls []chat.Call, from, to string) []chat.Call {
	calls = slices.Clone(calls)
	for i := range calls {
		if calls[i].Name == from {
			calls[i].Name = to
		}
	}
	return calls
}
