package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Typed makes a Func of one that takes its arguments as a struct.
func Typed[Args any](run func(context.Context, *Scope, Args) Result) Func {
	return func(ctx context.Context, scope *Scope, raw json.RawMessage) Result {
		var args Args
		if err := Decode(raw, &args); err != nil {
			return Errorf("%v.", err)
		}
		return run(ctx, scope, args)
	}
}

// Decode fills a struct from arguments, forgiving the quotes that small models
// add or forget, as in "true" for true.
func Decode(raw json.RawMessage, args any) error {
	mended := map[string]bool{}
	for {
		err := json.Unmarshal(raw, args)
		wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
		if !ok {
			return err
		}
		var fields map[string]json.RawMessage
		if json.Unmarshal(raw, &fields) != nil || mended[wrong.Field] {
			return fmt.Errorf("%q has the wrong type: it cannot be a JSON %s", strings.ToLower(wrong.Field), wrong.Value)
		}
		mended[wrong.Field] = true
		for name, value := range fields {
			if strings.EqualFold(name, wrong.Field) {
				fields[name] = requote(value, wrong.Type.Kind() == reflect.String)
			}
		}
		raw, _ = json.Marshal(fields)
	}
}

// requote puts a number or a boolean in quotes, or takes a value out of them.
func requote(value json.RawMessage, wantText bool) json.RawMessage {
	var quoted string
	switch {
	case wantText && !strings.ContainsAny(string(value[:1]), `{["`):
		return json.RawMessage(`"` + string(value) + `"`)
	case json.Unmarshal(value, &quoted) != nil:
	case quoted == "":
		return json.RawMessage("null")
	case strings.EqualFold(quoted, "true"), strings.EqualFold(quoted, "false"):
		return json.RawMessage(strings.ToLower(quoted))
	case json.Valid([]byte(quoted)):
		return json.RawMessage(quoted)
	}
	return value
}

// normalize gives arguments their own names, and checks that none is missing.
func (t *Tool) normalize(args string) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(args), &fields); err != nil {
		return nil, errors.New("the arguments must be a JSON object")
	}
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, alias := range slices.Sorted(maps.Keys(t.Aliases)) {
		if name := t.Aliases[alias]; fields[alias] != nil && fields[name] == nil {
			fields[name] = fields[alias]
		}
	}
	var schema struct{ Required []string }
	_ = json.Unmarshal([]byte(t.Schema), &schema) // without a schema nothing is required
	for _, name := range schema.Required {
		if fields[name] == nil {
			return nil, fmt.Errorf("%s needs the argument %q", t.Name, name)
		}
	}
	return json.Marshal(fields)
}
