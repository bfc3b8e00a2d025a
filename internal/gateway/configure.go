package gateway

import (
	"cmp"
	"fmt"
	"strings"

	"pinza/internal/config"
	"pinza/internal/json5"
	"pinza/internal/setup"
)

// Validate loads a state folder's configuration, and returns its warnings and faults.
func Validate(state setup.State) ([]string, error) {
	doc, err := config.Load(state.Config())
	if err == nil {
		err = check(doc)
	}
	return doc.Warnings, err
}

// check builds all that a document describes, which costs little as nothing
// is opened until it is used.
func check(doc *config.Document) error {
	s, err := decodeSettings(doc)
	if err == nil {
		(&Gateway{}).assemble(s)
	}
	return err
}

// EditConfig makes a change in place, unless the result would be invalid.
func EditConfig(state setup.State, change config.Change) (warnings []string, err error) {
	return config.Edit(state.Config(), change, check)
}

// ConfigValue returns what the configuration holds at keys, in the old spelling
// or the new: with variables replaced, or as it was written.
func ConfigValue(state setup.State, keys []string, asWritten bool) (*json5.Node, error) {
	doc, err := config.Load(state.Config())
	if err != nil {
		return nil, err
	}
	value := doc.Raw.Get(keys...)
	if !asWritten {
		spelt := doc.Root.Clone()
		_ = modernize(doc) // a fault elsewhere does not hide this value
		value = cmp.Or(doc.Root.Get(keys...), spelt.Get(keys...), value)
	}
	if value == nil {
		return nil, fmt.Errorf("%s is not set in %s", strings.Join(keys, "."), state.Config())
	}
	return value, nil
}
