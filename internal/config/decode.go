package config

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"pinza/internal/json5"
)

// A Validator checks a struct once its fields are filled.
type Validator interface{ Validate() error }

// Decode fills the struct that v points to from n, which is found at key.
// Fields that n lacks keep their value, so defaults go in first.
//
// A field's `key` tag is its name; `enum`, `min` and `max` bound its value. An
// embedded struct shares its parent's keys. A type with UnmarshalText is given
// plain values, and a *json5.Node takes anything. A key with no field is a
// warning; a wrong value is an error, and all of them are reported.
func (d *Document) Decode(n *json5.Node, key string, v any) error {
	if n == nil {
		return nil
	}
	return d.decode(n, key, reflect.ValueOf(v).Elem(), "")
}

func (d *Document) decode(n *json5.Node, key string, v reflect.Value, tag reflect.StructTag) error {
	if n.Kind == json5.Null {
		return nil
	}
	switch target := v.Addr().Interface().(type) {
	case **json5.Node:
		*target = n
		return nil
	case *Secret:
		return d.decodeSecret(n, key, target)
	case encoding.TextUnmarshaler:
		if n.Kind < json5.Array {
			return located(n, key, target.UnmarshalText([]byte(strings.TrimSpace(n.Text))))
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		// A copy, since what it points to may be shared with the defaults.
		fresh := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			fresh.Elem().Set(v.Elem())
		}
		v.Set(fresh)
		return d.decode(n, key, fresh.Elem(), tag)
	case reflect.Struct:
		return d.decodeStruct(n, key, v)
	case reflect.Map:
		return d.decodeMap(n, key, v, tag)
	case reflect.Slice:
		return d.decodeList(n, key, v, tag)
	}
	return located(n, key, decodeScalar(n, v, tag))
}

func located(n *json5.Node, key string, err error) error {
	if err == nil {
		return nil
	}
	return n.Errorf("%s: %v", key, err)
}

func mismatch(n *json5.Node, want string) error {
	return fmt.Errorf("expected %s, found %s", want, n.Kind)
}

func join(parent, key string) string { return strings.TrimPrefix(parent+"."+key, ".") }

func (d *Document) decodeStruct(n *json5.Node, key string, v reflect.Value) error {
	if n.Kind != json5.Object {
		return located(n, key, mismatch(n, "an object"))
	}
	fields := reflect.VisibleFields(v.Type())
	var errs []error
	for _, m := range n.Members {
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return m.Key != "" && f.Tag.Get("key") == m.Key })
		if i < 0 {
			d.Warnf(m.Value, "%s has no effect in Pinza%s", join(key, m.Key), suggest(m.Key, fields))
			continue
		}
		errs = append(errs, d.decode(m.Value, join(key, m.Key), v.FieldByIndex(fields[i].Index), fields[i].Tag))
	}
	err := errors.Join(errs...)
	if validator, ok := v.Addr().Interface().(Validator); ok && err == nil {
		return located(n, key, validator.Validate())
	}
	return err
}

// suggest names the key that was meant, if only case or separators differ.
func suggest(key string, fields []reflect.StructField) string {
	key = strings.NewReplacer("_", "", "-", "", " ", "").Replace(key)
	for _, f := range fields {
		if name := f.Tag.Get("key"); name != "" && strings.EqualFold(name, key) {
			return "; did you mean " + name + "?"
		}
	}
	return ""
}

func (d *Document) decodeMap(n *json5.Node, key string, v reflect.Value, tag reflect.StructTag) error {
	if n.Kind != json5.Object {
		return located(n, key, mismatch(n, "an object"))
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Members)))
	var errs []error
	for _, m := range n.Members {
		element := reflect.New(v.Type().Elem()).Elem()
		errs = append(errs, d.decode(m.Value, join(key, m.Key), element, tag))
		v.SetMapIndex(reflect.ValueOf(m.Key), element)
	}
	return errors.Join(errs...)
}

// decodeList also takes a lone value, as a list of one.
func (d *Document) decodeList(n *json5.Node, key string, v reflect.Value, tag reflect.StructTag) error {
	items := n.Items
	if n.Kind == json5.Object {
		return located(n, key, mismatch(n, "a list"))
	}
	if n.Kind != json5.Array {
		items = []*json5.Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	var errs []error
	for i, item := range items {
		errs = append(errs, d.decode(item, fmt.Sprintf("%s[%d]", key, i), v.Index(i), tag))
	}
	return errors.Join(errs...)
}

// decodeScalar goes by spelling, not by kind: "${PORT}" is text that holds a
// number, and a chat id is a number that stands for text.
func decodeScalar(n *json5.Node, v reflect.Value, tag reflect.StructTag) error {
	switch v.Kind() {
	case reflect.String:
		if n.Kind >= json5.Array {
			return mismatch(n, "text")
		}
		v.SetString(n.Text)
		if tag.Get("enum") == "" {
			return nil
		}
		words := strings.Split(tag.Get("enum"), ",")
		i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, strings.TrimSpace(n.Text)) })
		if i < 0 {
			return fmt.Errorf("%q is not one of %s", n.Text, strings.Join(words, ", "))
		}
		v.SetString(words[i])
	case reflect.Bool:
		if n.Text != "true" && n.Text != "false" {
			return mismatch(n, "true or false")
		}
		v.SetBool(n.Text == "true")
	default:
		return decodeNumber(n, v, tag)
	}
	return nil
}

func decodeNumber(n *json5.Node, v reflect.Value, tag reflect.StructTag) (err error) {
	number := n.Number
	if n.Kind != json5.Number {
		number, err = strconv.ParseFloat(strings.TrimSpace(n.Text), 64)
	}
	if err != nil {
		return mismatch(n, "a number")
	}
	if math.IsNaN(number) || math.Abs(number) > 1<<53 {
		return fmt.Errorf("%s is not a finite number of at most 15 digits", n.Text)
	}
	if least, err := strconv.ParseFloat(tag.Get("min"), 64); err == nil && number < least {
		return fmt.Errorf("%s is below the minimum, %s", n.Text, tag.Get("min"))
	}
	if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil && number > most {
		return fmt.Errorf("%s is above the maximum, %s", n.Text, tag.Get("max"))
	}
	switch {
	case v.CanFloat():
		v.SetFloat(number)
	case number != math.Trunc(number):
		return fmt.Errorf("%s is not a whole number", n.Text)
	default:
		v.SetInt(int64(number))
	}
	return nil
}
