package skill

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pinza/internal/disk"
	"pinza/internal/lang"
	"pinza/internal/text"
)

// Limits on a parameter.
const (
	maxValueBytes  = 8 << 10
	maxValuesBytes = 4 << 20 // of a valuesFrom file
)

// An Invocation is a declared command with its arguments.
type Invocation struct {
	Skill *Skill
	Name  string
	Args  map[string]string
}

// Command returns the command's declaration.
func (in Invocation) Command() Command { return in.Skill.Commands[in.Name] }

var (
	missingParam = lang.Phrase{EN: "%s needs a value for %s.", ES: "%s necesita un valor para %s.", ZH: "%s 需要提供 %s。"}
	unknownParam = lang.Phrase{EN: "%s has no parameter %s.", ES: "%s no tiene el parámetro %s.", ZH: "%s 没有参数 %s。"}
	wrongValue   = lang.Phrase{EN: "%s cannot be %q; it takes: %s.", ES: "%s no puede ser %q; admite: %s.", ZH: "%s 不能是 %q，可用的值：%s。"}
	optionValue  = lang.Phrase{EN: "%s cannot start with a dash.", ES: "%s no puede empezar con un guion.", ZH: "%s 不能以短横线开头。"}
	valuesUnread = lang.Phrase{EN: "The list of values for %s cannot be read.", ES: "No se puede leer la lista de valores de %s.", ZH: "无法读取 %s 的取值列表。"}
)

// paramsIn returns the parameters that a word of run holds.
func (c Command) paramsIn(word string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		if strings.Contains(word, "{"+name+"}") {
			names = append(names, name)
		}
	}
	return names
}

// Order returns the parameters as they come in run.
func (c Command) Order() (names []string) {
	for _, word := range c.Run {
		for _, name := range c.paramsIn(word) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Argv checks the arguments and returns the program's. A word whose optional
// parameter has no value is left out, and so is an option just before it.
func (in Invocation) Argv() ([]string, error) {
	c := in.Command()
	values, err := in.values()
	if err != nil {
		return nil, err
	}
	pairs := []string{"{baseDir}", filepath.Dir(in.Skill.Location)}
	for name, value := range values {
		pairs = append(pairs, "{"+name+"}", value)
	}
	fill := strings.NewReplacer(pairs...).Replace // one pass, so a value's own braces stay text

	var argv []string
	for i, word := range c.Run {
		names := c.paramsIn(word)
		switch {
		case slices.ContainsFunc(names, func(name string) bool { return values[name] == "" }):
			if before := c.Run[i-1]; word[0] == '{' && before != "--" && strings.HasPrefix(before, "-") && c.paramsIn(before) == nil {
				argv = argv[:len(argv)-1]
			}
		case names != nil && word[0] != '-' && strings.HasPrefix(fill(word), "-") && !slices.Contains(argv, "--"):
			return nil, optionValue.Err(names[0])
		case strings.HasPrefix(word, "~/"):
			argv = append(argv, disk.Abs("", "~")+fill(word[1:]))
		default:
			argv = append(argv, fill(word))
		}
	}
	return argv, nil
}

func (in Invocation) values() (map[string]string, error) {
	c, values := in.Command(), map[string]string{}
	for name := range in.Args {
		if _, declared := c.Params[name]; !declared {
			return nil, unknownParam.Err(in.Name, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		p := c.Params[name]
		value := cmp.Or(strings.TrimSpace(in.Args[name]), p.Default)
		if value == "" && p.Required {
			return nil, missingParam.Err(in.Name, name)
		}
		if value == "" {
			continue
		}
		var err error
		if values[name], err = p.check(name, value, filepath.Dir(in.Skill.Location)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// check returns a value as it was typed or, if it is one of a list, as the
// list spells it.
func (p Param) check(name, value, dir string) (string, error) {
	listed := p.Enum
	if p.ValuesFrom != "" {
		data, err := disk.Read(disk.Abs(dir, strings.ReplaceAll(p.ValuesFrom, "{baseDir}", dir)), maxValuesBytes)
		if err != nil {
			return "", valuesUnread.Err(name)
		}
		listed = slices.Concat(listed, strings.Split(text.Clean(data), "\n"))
	}
	if spelt := spelling(value, listed); spelt != "" {
		return spelt, nil
	}
	valid := listed == nil && len(value) <= maxValueBytes && !strings.ContainsRune(value, 0)
	switch number, err := strconv.ParseFloat(value, 64); p.Type {
	case "integer":
		_, err := strconv.Atoi(value)
		valid = valid && err == nil
	case "number":
		valid = valid && err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
	case "boolean":
		value = strings.ToLower(value)
		valid = valid && (value == "true" || value == "false")
	}
	if !valid {
		choices := text.Line(strings.Trim(strings.Join(listed, ", "), ", "), 300)
		return "", wrongValue.Err(name, text.Line(value, 60), cmp.Or(choices, p.describe()))
	}
	return value, nil
}

// spelling returns the listed value that has the same words. One with the same
// symbols too goes first, since C++ is not C#.
func spelling(value string, listed []string) (found string) {
	want := text.Tokenize(value)
	for _, each := range listed {
		each = strings.TrimSpace(each)
		switch {
		case strings.EqualFold(each, value):
			return each
		case found != "" || len(want) == 0 || each == "":
		case startsOtherwise(each, want[0].Folded): // most of a long list, cheaply
		case slices.EqualFunc(text.Tokenize(each), want, text.Token.Same):
			found = each
		}
	}
	return found
}

// startsOtherwise reports whether s starts with an ASCII letter that a folded word does not.
func startsOtherwise(s, folded string) bool {
	lower := s[0] | 0x20
	return 'a' <= lower && lower <= 'z' && !strings.HasPrefix(folded, string(rune(lower)))
}

func (p Param) describe() string {
	s := cmp.Or(strings.Join(p.Enum, " or "), p.Description, p.Type, "text")
	if !p.Required {
		s += ", optional"
	}
	return s
}

// Parse reads what follows a skill's slash command: the name of one of its
// commands, and then values, as name=value or in order. The last takes the rest.
func (s *Skill) Parse(input string) (in Invocation, ok bool) {
	word, rest := cutWord(input)
	in = Invocation{Skill: s, Args: map[string]string{}}
	for name, c := range s.Commands {
		if fold(name) == fold(word) || input == "" && len(s.Commands) == 1 && c.Order() == nil {
			in.Name, ok = name, true
		}
	}
	for open := in.Command().Order(); ok && rest != ""; {
		word, after := cutWord(rest)
		var value string
		name, _, named := strings.Cut(word, "=")
		switch {
		case named && slices.Contains(open, name) && strings.HasPrefix(rest, name): // and not in quotes
			value, after = cutWord(rest[len(name)+1:])
		case len(open) == 0:
			return in, false // words that are no argument are a request for the model
		case len(open) == 1 && after != "":
			name, value, after = open[0], rest, ""
		default:
			name, value = open[0], word
		}
		in.Args[name], rest = value, after
		open = slices.DeleteFunc(open, func(each string) bool { return each == name })
	}
	return in, ok
}

// cutWord splits off the first word, which may be a phrase in quotes.
func cutWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	for _, quotes := range [][2]string{{`"`, `"`}, {"“", "”"}} {
		if inner, ok := strings.CutPrefix(s, quotes[0]); ok {
			if word, rest, closed := strings.Cut(inner, quotes[1]); closed {
				return word, strings.TrimSpace(rest)
			}
		}
	}
	end := strings.IndexFunc(s+" ", unicode.IsSpace)
	return s[:end], strings.TrimSpace(s[end:])
}
