package telegramtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A definition is a method or a type in the machine-readable specification of
// github.com/PaulSonOfLars/telegram-bot-api-spec.
type definition struct {
	Fields   []field
	Subtypes []string
}

type field struct {
	Name     string
	Types    []string
	Required bool
}

type specification struct{ Methods, Types map[string]definition }

// spec is nil if the file is in no shared folder above the working one.
var spec = sync.OnceValue(func() *specification {
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		var s specification
		data, err := os.ReadFile(filepath.Join(dir, "..", "shared", "data", "services", "telegram", "api.json"))
		if err == nil && json.Unmarshal(data, &s) == nil {
			return &s
		}
	}
	return nil
})

// HasSpec reports whether Validate has the specification to go by.
func HasSpec() bool { return spec() != nil }

// Validate checks a call's method, and its parameters' names, types and presence.
func Validate(call Call) error {
	if !HasSpec() {
		return nil
	}
	method, ok := spec().Methods[call.Method]
	if !ok {
		return fmt.Errorf("there is no method %s", call.Method)
	}
	return spec().check(method, call.Params)
}

func (s *specification) check(d definition, o Object) error {
	for name, value := range o {
		i := slices.IndexFunc(d.Fields, func(f field) bool { return f.Name == name })
		if i < 0 {
			return fmt.Errorf("there is no field %s", name)
		}
		if !slices.ContainsFunc(d.Fields[i].Types, func(t string) bool { return s.is(t, value) }) {
			return fmt.Errorf("%s: %v is not %s", name, value, strings.Join(d.Fields[i].Types, " or "))
		}
	}
	for _, f := range d.Fields {
		if f.Required && o[f.Name] == nil {
			return fmt.Errorf("%s is required", f.Name)
		}
	}
	return nil
}

func (s *specification) is(typ string, value any) bool {
	switch value := value.(type) {
	case string:
		return typ == "String"
	case bool:
		return typ == "Boolean"
	case File:
		return typ == "InputFile"
	case json.Number:
		_, err := value.Int64()
		return typ == "Float" || typ == "Integer" && err == nil
	case []any:
		item, ok := strings.CutPrefix(typ, "Array of ")
		return ok && !slices.ContainsFunc(value, func(v any) bool { return !s.is(item, v) })
	case Object:
		d, ok := s.Types[typ]
		return ok && (s.check(d, value) == nil || slices.ContainsFunc(d.Subtypes, func(t string) bool { return s.is(t, value) }))
	}
	return false
}
