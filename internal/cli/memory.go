package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pinza/internal/control"
	"pinza/internal/gateway"
	"pinza/internal/memory"
)

func (a *app) memoryCommand() *cobra.Command {
	return group("memory", "Search and change what an agent remembers",
		a.memoryAddCommand(), a.memorySearchCommand(), a.memoryListCommand(), a.memoryGraphCommand(), a.memoryCorrectCommand(),
		a.memoryDecayCommand(), a.memoryIndexCommand(), a.memoryImportCommand(), a.memoryExportCommand(),
		memoryByID(a, "show ID", "Show a memory, its source and its history", gateway.MemoryShow, printMemory),
		memoryByID(a, "promote ID", "Bring a faded memory back to its exact text", gateway.MemoryPromote, func(it memory.Item) { printf("%s", it.Text) }),
		memoryByID(a, "forget ID", "Erase a memory for good", gateway.MemoryForget, func(f memory.Forgotten) { printf("%s", f) }),
		&cobra.Command{
			Use: "stats", Aliases: []string{"status"}, Short: "Count the memories", Args: noArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return showMemory(cmd.Context(), a, gateway.MemoryStats, struct{}{}, printMemoryStats)
			},
		},
		&cobra.Command{
			Use: "extract", Short: "Have the extraction model read what waits, now", Args: noArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				n, err := askMemory(cmd.Context(), a, gateway.MemoryExtract, struct{}{})
				if err != nil {
					return err
				}
				return a.show(map[string]int{"extracted": n}, func() { printf("Memories stored or confirmed: %d", n) })
			},
		},
	)
}

func askMemory[In, Out any](ctx context.Context, a *app, op control.Op[gateway.OfAgent[In], Out], in In) (Out, error) {
	return call(ctx, a, op, gateway.OfAgent[In]{Agent: a.agent, Args: in}, nil)
}

func showMemory[In, Out any](ctx context.Context, a *app, op control.Op[gateway.OfAgent[In], Out], in In, plain func(Out)) error {
	return display(ctx, a, op, gateway.OfAgent[In]{Agent: a.agent, Args: in}, plain)
}

func memoryByID[Out any](a *app, use, short string, op control.Op[gateway.OfAgent[string], Out], plain func(Out)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			return showMemory(cmd.Context(), a, op, args[0], plain)
		},
	}
}

const (
	layerHelp = "fact, episode, procedure, graph or vector"
	scopeHelp = "whose memory: owner, shared, or a chat such as telegram:group:-100"
)

func (a *app) memoryAddCommand() *cobra.Command {
	var it memory.Item
	var at string
	cmd := &cobra.Command{
		Use: "add TEXT", Short: "Remember something",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			it.Text = strings.Join(args, " ")
			it.Time, err = memory.ParseTime(at, time.Local)
			switch {
			case err != nil:
				return usageError{err}
			case len(args) == 0 && it.Value == "":
				return usagef("add takes a text, or --entity, --relation and --value")
			case !(it.Importance >= 0 && it.Importance <= 1):
				return usagef("--importance takes a number from 0 to 1")
			}
			return showMemory(cmd.Context(), a, gateway.MemoryAdd, it, func(it memory.Item) { printf("%s", it.ID) })
		},
	}
	flags := cmd.Flags()
	flags.Float64Var(&it.Importance, "importance", memory.Usual, "a `number` from 0 to 1; from 0.8 it never fades")
	flags.StringVar((*string)(&it.Layer), "layer", "", layerHelp+" (default fact)")
	flags.StringVar(&it.Scope, "scope", memory.Owner, scopeHelp)
	flags.StringVar(&at, "time", "", "when it happened, such as 2027-03-14 (default now)")
	flags.StringVar(&it.Entity, "entity", "", "who or what it is about; of a procedure, the task")
	flags.StringVar(&it.Relation, "relation", "", `such as "lives in", or "alias"`)
	flags.StringVar(&it.Value, "value", "", "the relation's value; of a procedure, the method")
	return cmd
}

func (a *app) memorySearchCommand() *cobra.Command {
	var q gateway.MemoryQuery
	var flagged string
	var minScore float64
	search := query[gateway.MemoryResults]{plain: printResults}
	search.answer = func(ctx context.Context, texts []string) ([]gateway.MemoryResults, error) {
		q.Texts = texts
		all, err := askMemory(ctx, a, gateway.MemorySearch, q)
		for i := range all {
			all[i].Results = slices.DeleteFunc(all[i].Results, func(r memory.Result) bool { return r.Score < minScore })
		}
		return all, err
	}
	cmd := &cobra.Command{
		Use: "search QUERY | --batch", Short: "Search all five layers",
		RunE: func(cmd *cobra.Command, args []string) error {
			return search.run(a, cmd, append(args, filled(flagged)...))
		},
	}
	search.declare(cmd)
	flags := cmd.Flags()
	flags.StringVar(&flagged, "query", "", "the query, if it starts with a dash")
	flags.Var(countIn(&q.Limit, 10, 1, memory.MaxResults), "max-results", "how many to list")
	flags.Float64Var(&minScore, "min-score", 0, "leave out what scores less than this `number`")
	flags.StringVar((*string)(&q.Layer), "layer", "", "only one of "+layerHelp)
	flags.StringVar(&q.Scope, "scope", memory.Owner, scopeHelp+"; or all")
	flags.BoolVar(&q.Peek, "peek", false, "count no result as used, and promote none")
	return cmd
}

func (a *app) memoryListCommand() *cobra.Command {
	var f memory.Filter
	cmd := &cobra.Command{
		Use: "list", Short: "List memories, the newest first", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return showMemory(cmd.Context(), a, gateway.MemoryList, f, printMemoryPage)
		},
	}
	cmd.Flags().Var(countIn(&f.Limit, 50, 1, memory.MaxResults), "limit", "how many to list")
	cmd.Flags().Uint32Var(&f.Cursor, "cursor", 0, "the `number` at which the last page ended")
	cmd.Flags().StringVar((*string)(&f.Layer), "layer", "", "only one of "+layerHelp)
	cmd.Flags().StringVar(&f.Scope, "scope", "", scopeHelp+" (default all)")
	cmd.Flags().StringVar((*string)(&f.Fidelity), "fidelity", "", "only full, summary, essence or hash")
	return cmd
}

func (a *app) memoryGraphCommand() *cobra.Command {
	var q gateway.GraphQuery
	cmd := &cobra.Command{
		Use: "graph NAME", Short: "Show who and what is connected to a name", Args: takes(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			q.Entity = strings.Join(args, " ")
			return showMemory(cmd.Context(), a, gateway.MemoryGraph, q, printEdges)
		},
	}
	cmd.Flags().Var(countIn(&q.Hops, 2, 1, unlimited), "hops", "how many relations away to look")
	cmd.Flags().StringVar(&q.Scope, "scope", memory.Owner, scopeHelp+"; or all")
	return cmd
}

func (a *app) memoryCorrectCommand() *cobra.Command {
	var c memory.Correction
	cmd := &cobra.Command{
		Use: "correct ID TEXT", Short: "Replace a memory, and keep it as history", Args: takes(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.ID, c.Text = args[0], strings.Join(args[1:], " ")
			if c.Text+c.Value == "" {
				return usagef("correct takes the new text, or --value")
			}
			return showMemory(cmd.Context(), a, gateway.MemoryCorrect, c, func(it memory.Item) { printf("%s", it.ID) })
		},
	}
	cmd.Flags().StringVar(&c.Value, "value", "", "a fact's new value")
	return cmd
}

func (a *app) memoryDecayCommand() *cobra.Command {
	var at string
	cmd := &cobra.Command{
		Use: "decay", Short: "Fade what has gone unused", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := memory.ParseTime(at, time.Local); err != nil {
				return usageError{err}
			}
			return showMemory(cmd.Context(), a, gateway.MemoryDecay, at, func(n map[memory.Fidelity]int) {
				printf("Faded %d to a summary, %d to an essence and %d to a hash.", n[memory.Summary], n[memory.Essence], n[memory.Hash])
			})
		},
	}
	cmd.Flags().StringVar(&at, "at", "", "as of this time (default now)")
	return cmd
}

func (a *app) memoryIndexCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "index", Short: "Read changed files, embed what waits and bring Chroma up to date", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return showMemory(cmd.Context(), a, gateway.MemoryIndex, force, func(struct{}) { printf("The index is up to date.") })
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "embed everything again, and fill Chroma from nothing")
	return cmd
}
