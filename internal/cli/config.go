package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/config"
	"pinza/internal/gateway"
	"pinza/internal/json5"
)

func (a *app) configCommand() *cobra.Command {
	var raw bool
	get := &cobra.Command{
		Use: "get KEY", Short: "Print a value", Args: oneArg,
		RunE: func(_ *cobra.Command, args []string) error { return a.configGet(args[0], raw) },
	}
	get.Flags().BoolVar(&raw, "raw", false, "print it as written, with ${VAR} left in place")
	set := &cobra.Command{
		Use: "set KEY VALUE", Short: "Change one value, leaving the rest of the file as it is",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 3 && (args[2] == "--json" || args[2] == "--strict-json") {
				args = args[:2] // OpenClaw's way to say what is always tried here
			}
			return takes(2, 2)(cmd, args)
		},
		Long: "Change one value, leaving the rest of the file as it is. VALUE is JSON5 or plain text.\n" +
			`A part of KEY that has dots goes in brackets: agents.defaults.models["ollama/qwen3.5:9b"].alias`,
		Example: "  pinza config set agents.defaults.model ollama/qwen3.5:9b\n  pinza config set tools.deny '[\"exec\"]'",
		RunE: func(_ *cobra.Command, args []string) error {
			literal, err := config.Literal(args[1])
			if err != nil {
				return err
			}
			return a.configEdit(args[0], literal)
		},
	}
	set.Flags().SetInterspersed(false) // a value may start with a dash, as a group's id does
	return group("config", "Read, change and check the configuration", get, set,
		&cobra.Command{
			Use: "unset KEY", Short: "Remove a key", Args: oneArg,
			RunE: func(_ *cobra.Command, args []string) error { return a.configEdit(args[0], "") },
		},
		&cobra.Command{
			Use: "validate", Short: "Report faults and keys that have no effect", Args: noArgs,
			RunE: func(*cobra.Command, []string) error { return a.configValidate() },
		})
}

func (a *app) configKeys(key string) ([]string, error) {
	keys, err := config.SplitKey(key)
	if err != nil {
		return nil, usageError{err}
	}
	return keys, a.state.Create()
}

func (a *app) configGet(key string, raw bool) error {
	keys, err := a.configKeys(key)
	if err != nil {
		return err
	}
	value, err := gateway.ConfigValue(a.state, keys, raw)
	if err != nil {
		return err
	}
	return a.show(value, func() {
		if value.Kind == json5.String {
			printf("%s", value.Text)
			return
		}
		compact, _ := value.MarshalJSON()
		var indented bytes.Buffer
		_ = json.Indent(&indented, compact, "", "  ")
		printf("%s", &indented)
	})
}

func (a *app) configEdit(key, literal string) error {
	keys, err := a.configKeys(key)
	if err != nil {
		return err
	}
	warnings, err := gateway.EditConfig(a.state, config.Change{Keys: keys, Literal: literal})
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	printWarnings(warnings)
	return nil
}

func (a *app) configValidate() error {
	warnings, err := gateway.Validate(a.state)
	printWarnings(warnings)
	report := struct {
		Valid    bool     `json:"valid"`
		Path     string   `json:"path"`
		Errors   []string `json:"errors"`
		Warnings []string `json:"warnings"`
	}{err == nil, a.state.Config(), []string{}, append([]string{}, warnings...)}
	if err != nil {
		report.Errors = strings.Split(err.Error(), "\n")
	}
	return errors.Join(err, a.show(report, func() {
		if report.Valid {
			printf("%s is valid.", report.Path)
		}
	}))
}
