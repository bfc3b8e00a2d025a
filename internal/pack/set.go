package pack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"pinza/internal/lang"
)

// A Set is all the commands that there are.
type Set []Command

// ErrOwnerOnly refuses anyone else.
var ErrOwnerOnly = lang.Phrase{EN: "Only the owner can run this.", ES: "Solo el propietario puede ejecutar esto.", ZH: "只有所有者可以运行此命令。"}.Err()

// Run runs the command that a call names, if its caller may.
func (s Set) Run(ctx context.Context, call *Call) (Result, error) {
	i := slices.IndexFunc(s, func(c Command) bool { return c.Name == call.Command })
	if i < 0 {
		return Result{}, fmt.Errorf("there is no command %q", call.Command)
	}
	if s[i].Access == Owner && !call.Caller.Owner {
		return Result{}, ErrOwnerOnly
	}
	var err error
	if call.Args, err = s[i].Bind(call.Args); err != nil {
		return Result{}, err
	}
	return s[i].Run(ctx, call)
}

// Parse reads the words after `pinza` in a skill's declared command. Anyone can
// write a skill, so one that is not bundled gets only what is open to Anyone.
func (s Set) Parse(words []string, bundled bool) (Request, error) {
	for _, c := range s {
		name := strings.Fields(c.Name)
		if len(words) < len(name) || !slices.Equal(words[:len(name)], name) || c.Access != Anyone && !bundled {
			continue
		}
		flags := pflag.NewFlagSet(c.Name, pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		c.Declare(flags)
		err := flags.Parse(words[len(name):])
		return c.Request(flags), err
	}
	return Request{}, fmt.Errorf("a skill may not run `pinza %s`", strings.Join(words[:min(len(words), 2)], " "))
}

// Declare adds the command's flags to a flag set.
func (c Command) Declare(flags *pflag.FlagSet) {
	for _, f := range c.Flags {
		if f.Switch {
			flags.Bool(f.Name, false, f.Help)
		} else {
			flags.String(f.Name, "", f.Help)
		}
		if own := flags.Lookup(f.Name); f.Alias != "" {
			flags.VarPF(own.Value, f.Alias, "", "the same as --"+f.Name).NoOptDefVal = own.NoOptDefVal
		}
	}
}

// Request returns what a flag set has parsed.
func (c Command) Request(flags *pflag.FlagSet) Request {
	r := Request{Command: c.Name, Args: flags.Args(), Flags: map[string]string{}}
	for _, f := range c.Flags {
		r.Flags[f.Name] = flags.Lookup(f.Name).Value.String()
	}
	return r
}

// Bind checks the number of arguments, and joins the words that make the last.
func (c Command) Bind(args []string) ([]string, error) {
	names := strings.Fields(c.Args)
	if last := len(names) - 1; strings.Contains(c.Args, "...") && len(args) > last {
		args = append(slices.Clone(args[:last]), strings.Join(args[last:], " "))
	}
	if len(args) < len(names)-strings.Count(c.Args, "[") || len(args) > len(names) {
		return nil, fmt.Errorf("%s takes %s", c.Name, cmp.Or(c.Args, "no arguments"))
	}
	return args, nil
}
