package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A usageError is a command line that parses but makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// unlimited is the upper bound of what has none.
const unlimited = math.MaxInt32

var noArgs, oneArg = takes(0, 0), takes(1, 1)

// takes checks the number of a command's arguments, and names them as its help does.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		_, names, _ := strings.Cut(cmd.Use, " ")
		switch {
		case len(args) < least:
			return fmt.Errorf("%s needs %s", nameOf(cmd), names)
		case len(args) <= most:
			return nil
		case cmd.HasSubCommands():
			return noSuchCommand(cmd, args[0])
		case most == 0:
			return fmt.Errorf("%s takes no argument, and was given %q", nameOf(cmd), args[0])
		}
		return fmt.Errorf("%s takes only %s, and was also given %q", nameOf(cmd), names, args[most])
	}
}

// nameOf returns a command's words, such as "cron add".
func nameOf(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "pinza ") }

func noSuchCommand(parent *cobra.Command, typed string) error {
	full := strings.TrimPrefix(parent.CommandPath()+" "+typed, "pinza ")
	parent.SuggestionsMinimumDistance = 2
	if near := parent.SuggestionsFor(typed); len(near) > 0 {
		return fmt.Errorf("there is no command %q; did you mean %s?", full, strings.Join(near, " or "))
	}
	return fmt.Errorf("there is no command %q", full)
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	cmd.AddCommand(commands...)
	needSubcommand(cmd)
	return cmd
}

// needSubcommand replaces Cobra's answer to a missing or mistyped one, which is help and success.
func needSubcommand(cmd *cobra.Command) {
	cmd.Args = noArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return usagef("%s needs a subcommand: %s", nameOf(cmd), strings.Join(names, ", "))
	}
}

// A count is a flag's whole number, within bounds.
type count struct {
	n           *int
	least, most int
}

// countIn gives n its default, and returns the flag's value that sets it.
func countIn(n *int, preset, least, most int) pflag.Value {
	*n = preset
	return count{n, least, most}
}

// limitFlag adds the --limit of a list.
func limitFlag(cmd *cobra.Command, n *int, preset int) {
	cmd.Flags().Var(countIn(n, preset, 1, unlimited), "limit", "how many to list")
}

func (c count) Type() string   { return "int" }
func (c count) String() string { return strconv.Itoa(*c.n) }

func (c count) Set(typed string) error {
	n, err := strconv.Atoi(typed)
	switch {
	case err == nil && c.least <= n && n <= c.most:
		*c.n = n
		return nil
	case c.most == unlimited && n <= c.most:
		return fmt.Errorf("a whole number from %d up", c.least)
	}
	return fmt.Errorf("a whole number from %d to %d", c.least, c.most)
}

// explainFlag rewords the flag parser's errors, which name Go's functions.
func explainFlag(_ *cobra.Command, err error) error {
	if wrong, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s takes %s, not %q", wrong.GetFlag().Name, expected(wrong), wrong.GetValue())
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("--%s needs a value", bare.GetFlag().Name)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if unknown.GetSpecifiedShortnames() != "" {
			return fmt.Errorf("there is no flag -%s; put -- before text that starts with a dash", unknown.GetSpecifiedName())
		}
		return fmt.Errorf("there is no flag --%s", unknown.GetSpecifiedName())
	}
	return err
}

func expected(wrong *pflag.InvalidValueError) string {
	value := wrong.GetFlag().Value
	if _, bounded := value.(count); bounded {
		return wrong.Unwrap().Error()
	}
	switch value.Type() {
	case "bool":
		return "true or false"
	case "float64":
		return "a number"
	case "stringSlice":
		return "names with commas between them"
	}
	return "a whole number"
}
