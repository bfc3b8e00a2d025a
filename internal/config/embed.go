package config

import (
	"errors"
	"path/filepath"

	"pinza/internal/disk"
	"pinza/internal/json5"
)

// Embed merges into block[into] the files that block[from] names, which unlike
// an $include may be anywhere. Raw gets them too, and so stands on its own.
func (d *Document) Embed(block, from, into string) error {
	named := d.Root.Get(block).Take(from)
	if named == nil {
		return nil
	}
	d.Raw.Get(block).Take(from)
	names := named.Items
	if named.Kind != json5.Array {
		names = []*json5.Node{named}
	}
	for _, name := range names {
		raw, err := d.parse(disk.Abs(filepath.Dir(d.Path), name.Scalar()), nil)
		if _, located := errors.AsType[*json5.Error](err); located {
			return err
		}
		if err != nil {
			return name.Errorf("%s.%s: %v", block, from, err)
		}
		filled := raw.Clone()
		d.substitute(filled)
		d.Raw.Get(block).Put(into, Merge(d.Raw.Get(block, into), raw))
		d.Root.Get(block).Put(into, Merge(d.Root.Get(block, into), filled))
	}
	return nil
}
