package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// maxSchemaNodes bounds a schema with its references written out, which can
// grow exponentially.
const maxSchemaNodes = 2000

// A Schema is the part of JSON Schema that every provider takes: no reference,
// no union, and a type for everything.
type Schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Nullable    bool               `json:"nullable,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
}

// PlainSchema rewrites a tool's parameters as a Schema.
func PlainSchema(parameters json.RawMessage) *Schema {
	var f flattener
	_ = json.Unmarshal(parameters, &f.root) // what is no schema takes anything
	s := f.flatten(f.root, []string{"#"})
	s.Type, s.Nullable = "object", false
	s.complete()
	return s
}

type flattener struct {
	root  any
	nodes int
}

func as[T any](v any) T {
	t, _ := v.(T)
	return t
}

// flatten leaves the type empty if nothing tells it. within holds the
// references that led here.
func (f *flattener) flatten(v any, within []string) *Schema {
	node := as[map[string]any](v)
	s := plainOf(node)
	f.nodes++
	if f.nodes > maxSchemaNodes {
		return s
	}
	properties := as[map[string]any](node["properties"])
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		s.Properties[name] = f.flatten(properties[name], within)
	}
	if items := node["items"]; items != nil {
		s.Items = f.flatten(append(as[[]any](items), items)[0], within) // a tuple is a list of its first
	}
	if ref := as[string](node["$ref"]); slices.Contains(within, ref) {
		s.Type = cmp.Or(s.Type, "object")
	} else if ref != "" {
		s.add(f.flatten(f.resolve(ref), append(slices.Clip(within), ref)))
	}
	for _, part := range as[[]any](node["allOf"]) {
		s.add(f.flatten(part, within))
	}
	var union *Schema
	for _, option := range slices.Concat(as[[]any](node["anyOf"]), as[[]any](node["oneOf"])) {
		if o := f.flatten(option, within); o.Nullable && o.Type == "" {
			s.Nullable = true
		} else if union == nil {
			union = o
		} else {
			union.admit(o)
		}
	}
	if union != nil {
		s.add(union)
	}
	return s
}

// plainOf reads what a node says of itself.
func plainOf(node map[string]any) *Schema {
	s := &Schema{Description: as[string](node["description"]), Nullable: as[bool](node["nullable"]), Properties: map[string]*Schema{}}
	for _, name := range append(as[[]any](node["type"]), node["type"]) {
		if name == "null" {
			s.Nullable = true
		} else {
			s.Type = cmp.Or(s.Type, as[string](name))
		}
	}
	for _, value := range append(as[[]any](node["enum"]), node["const"]) {
		switch value := value.(type) {
		case string:
			s.Type, s.Enum = cmp.Or(s.Type, "string"), append(s.Enum, value)
		case float64:
			s.Type = cmp.Or(s.Type, "number")
		case bool:
			s.Type = cmp.Or(s.Type, "boolean")
		}
	}
	for key, bound := range map[string]**float64{"minimum": &s.Minimum, "maximum": &s.Maximum} {
		if n, ok := node[key].(float64); ok {
			*bound = &n
		}
	}
	for _, name := range as[[]any](node["required"]) {
		s.Required = append(s.Required, as[string](name))
	}
	return s
}

func (f *flattener) resolve(ref string) any {
	v := f.root
	for _, key := range strings.Split(ref, "/")[1:] {
		v = as[map[string]any](v)[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
	}
	return v
}

// add makes s also demand what o does.
func (s *Schema) add(o *Schema) {
	s.Type = cmp.Or(s.Type, o.Type)
	s.Description = cmp.Or(s.Description, o.Description)
	s.Nullable = s.Nullable || o.Nullable
	s.Minimum, s.Maximum = cmp.Or(s.Minimum, o.Minimum), cmp.Or(s.Maximum, o.Maximum)
	s.Items = cmp.Or(s.Items, o.Items)
	s.Required = append(s.Required, o.Required...)
	if s.Enum == nil {
		s.Enum = o.Enum
	}
	for name, property := range o.Properties {
		s.Properties[name] = cmp.Or(s.Properties[name], property)
	}
}

// admit makes s also take what o does, if they are of one type.
func (s *Schema) admit(o *Schema) {
	if s.Type != o.Type {
		return
	}
	if s.Enum != nil && o.Enum != nil {
		s.Enum = append(s.Enum, o.Enum...)
	} else {
		s.Enum = nil
	}
	s.Minimum, s.Maximum = nil, nil
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return !slices.Contains(o.Required, name) })
	for name, property := range o.Properties {
		if own := s.Properties[name]; own != nil {
			own.admit(property)
		} else {
			s.Properties[name] = property
		}
	}
}

// complete gives everything a type, and drops what does not go with it.
func (s *Schema) complete() {
	switch {
	case s.Type != "":
	case len(s.Properties) > 0:
		s.Type = "object"
	case s.Items != nil:
		s.Type = "array"
	default:
		s.Type = "string"
	}
	if s.Type != "string" {
		s.Enum = nil
	}
	if s.Type != "object" {
		s.Properties = nil
	}
	if s.Type == "array" {
		s.Items = cmp.Or(s.Items, &Schema{})
		s.Items.complete()
	} else {
		s.Items = nil
	}
	slices.Sort(s.Required)
	s.Required = slices.DeleteFunc(slices.Compact(s.Required), func(name string) bool { return s.Properties[name] == nil })
	for _, property := range s.Properties {
		property.complete()
	}
}
