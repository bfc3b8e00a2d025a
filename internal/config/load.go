// Package config reads and edits a JSON5 configuration in OpenClaw's dialect:
// $include, ${VAR}, .env files and secret references. It knows no keys but
// those; each feature declares a struct, and Decode fills it.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/text"
)

// Limits on what a configuration may hold.
const (
	MaxFileBytes    = 2 << 20
	MaxIncludeDepth = 10
	MaxIncludes     = 200
)

// A Document is a configuration file with its includes merged in.
type Document struct {
	Path     string
	Root     *json5.Node // with variables replaced
	Raw      *json5.Node // as written
	Env      *Env
	Warnings []string
	// Files are all that was read or looked for, even if loading failed.
	Files disk.Stamps

	includes int
	edited   map[string]string // contents to use in place of the disk's
	unset    map[*json5.Node]string
	sources  secretSources
	secrets  []*secret
}

// Load reads the configuration at path. A missing or blank file is an empty
// configuration. The Document is not nil even on error, so that the caller can
// wait for its Files to change.
func Load(path string) (*Document, error) { return load(path, nil) }

func load(path string, edited map[string]string) (*Document, error) {
	d := &Document{Path: path, edited: edited, unset: map[*json5.Node]string{}}
	raw, err := d.parse(path, nil)
	if errors.Is(err, fs.ErrNotExist) && d.includes == 0 {
		raw, err = &json5.Node{Kind: json5.Object, File: path, Line: 1}, nil
	}
	if err != nil {
		return d, err
	}
	if raw.Kind != json5.Object {
		return d, raw.Errorf("the configuration must be an object in { }, not %s", raw.Kind)
	}
	d.Raw, d.Root = raw, raw.Clone()
	if err := d.loadEnv(); err != nil {
		return d, err
	}
	d.substitute(d.Root)
	return d, d.Decode(d.Root.Take("secrets"), "secrets", &d.sources)
}

// Warnf adds a warning at the line of n.
func (d *Document) Warnf(n *json5.Node, format string, args ...any) {
	d.Warnings = append(d.Warnings, n.Errorf(format, args...).Error())
}

// parse reads one file; parents are the files that led to it.
func (d *Document) parse(path string, parents []string) (*json5.Node, error) {
	src, ok := d.edited[path]
	if !ok {
		d.Files.Add(path)
		data, err := disk.Read(path, MaxFileBytes)
		if err != nil {
			return nil, err
		}
		src, _ = text.Decode(data)
	}
	n, err := json5.Parse(path, src)
	if err != nil {
		return nil, err
	}
	if n == nil {
		return &json5.Node{Kind: json5.Object, File: path, Line: 1}, nil
	}
	return d.expand(n, append(slices.Clip(parents), path))
}

// expand replaces each $include below n by what it names.
func (d *Document) expand(n *json5.Node, files []string) (_ *json5.Node, err error) {
	for i, item := range n.Items {
		if n.Items[i], err = d.expand(item, files); err != nil {
			return nil, err
		}
	}
	include := n.Take("$include")
	d.dropRepeats(n)
	for i, m := range n.Members {
		if n.Members[i].Value, err = d.expand(m.Value, files); err != nil {
			return nil, err
		}
	}
	if include == nil {
		return n, nil
	}
	names := []*json5.Node{include}
	if include.Kind == json5.Array {
		names = include.Items
	}
	var merged *json5.Node
	for _, name := range names {
		included, err := d.include(name, files)
		if err != nil {
			return nil, err
		}
		if merged.Is(json5.Array) && included.Is(json5.Array) {
			merged.Items = append(merged.Items, included.Items...)
			continue
		}
		merged = Merge(merged, included)
	}
	if merged != nil && len(n.Members) == 0 {
		return merged, nil
	}
	return Merge(merged, n), nil
}

func (d *Document) dropRepeats(n *json5.Node) {
	last := make(map[string]*json5.Node, len(n.Members))
	for _, m := range n.Members {
		if earlier := last[m.Key]; earlier != nil {
			d.Warnf(earlier, "%s is given again at line %d, which replaces this one", m.Key, m.Value.Line)
		}
		last[m.Key] = m.Value
	}
	n.Members = slices.DeleteFunc(n.Members, func(m json5.Member) bool { return last[m.Key] != m.Value })
}

func (d *Document) include(name *json5.Node, files []string) (*json5.Node, error) {
	if name.Kind != json5.String {
		return nil, name.Errorf("$include takes a path or a list of paths")
	}
	dir := filepath.Dir(d.Path)
	path := disk.Abs(filepath.Dir(name.File), name.Text)
	d.includes++
	switch {
	case !disk.Within(disk.Real(dir), disk.Real(path)):
		return nil, name.Errorf("$include %s lies outside %s", name.Text, dir)
	case slices.Contains(files, path):
		return nil, name.Errorf("$include goes in a circle: %s", strings.Join(append(files, path), " → "))
	case len(files) > MaxIncludeDepth:
		return nil, name.Errorf("$include is nested more than %d levels deep", MaxIncludeDepth)
	case d.includes > MaxIncludes:
		return nil, name.Errorf("more than %d files are included", MaxIncludes)
	}
	n, err := d.parse(path, files)
	if _, located := errors.AsType[*json5.Error](err); err != nil && !located {
		return nil, name.Errorf("$include: %v", err)
	}
	return n, err
}

// Merge lays over on base: objects merge key by key, anything else is replaced.
// Either may be nil, and base is reused.
func Merge(base, over *json5.Node) *json5.Node {
	if over == nil {
		return base
	}
	if !base.Is(json5.Object) || over.Kind != json5.Object {
		return over
	}
	index := make(map[string]int, len(base.Members))
	for i, m := range base.Members {
		index[m.Key] = i
	}
	for _, m := range over.Members {
		if i, ok := index[m.Key]; ok {
			base.Members[i].Value = Merge(base.Members[i].Value, m.Value)
		} else {
			base.Members = append(base.Members, m)
		}
	}
	return base
}

// Move gives the value of an old key its present name. Where both are set, the
// present one wins. Keys are dotted paths below n.
func Move(n *json5.Node, from, to string) {
	source, target := strings.Split(from, "."), strings.Split(to, ".")
	value := n.Get(source[:len(source)-1]...).Take(source[len(source)-1])
	if value == nil {
		return
	}
	for depth := len(source) - 1; depth > 0 && len(n.Get(source[:depth]...).Members) == 0; depth-- {
		n.Get(source[:depth-1]...).Take(source[depth-1]) // or the emptied parent would be warned of
	}
	for _, key := range slices.Backward(target) {
		wrapper := &json5.Node{Kind: json5.Object, File: value.File, Line: value.Line}
		wrapper.Put(key, value)
		value = wrapper
	}
	n.Put(target[0], Merge(value.Get(target[0]), n.Get(target[0])))
}

// SplitKey splits a key such as agents.list[0].id or models["qwen3.5"].alias.
func SplitKey(key string) ([]string, error) {
	var keys []string
	for rest := key; ; {
		var part string
		if inner, ok := strings.CutPrefix(rest, "["); ok {
			if part, rest, ok = strings.Cut(inner, "]"); !ok {
				return nil, fmt.Errorf("key %q has no closing ]", key)
			}
			part = strings.Trim(part, `"'`)
		} else {
			end := strings.IndexAny(rest+".", ".[")
			part, rest = rest[:end], rest[end:]
		}
		if part == "" {
			return nil, fmt.Errorf("key %q has an empty part; write it like agents.defaults.model", key)
		}
		keys = append(keys, part)
		if rest == "" {
			return keys, nil
		}
		rest = strings.TrimPrefix(rest, ".")
	}
}
