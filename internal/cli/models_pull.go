package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/disk"
	"pinza/internal/embed/minilm"
	"pinza/internal/embed/minilm/hub"
	"pinza/internal/gateway"
)

const megabyte = 1_000_000

// The pull runs in this process and not in the state folder's owner: it touches
// only the cache, and the mirror and the proxy are this shell's.
func (a *app) pullCommand() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use: "pull", Short: "Download the built-in encoder", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("from") {
				if from == "" {
					return usagef("--from needs a folder")
				}
				from = disk.Abs("", from)
			}
			path, err := pullEncoder(cmd.Context(), from)
			if err != nil {
				return err
			}
			return a.show(map[string]string{"model": minilm.Name, "path": path}, func() { printf("The encoder is ready, in %s", path) })
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "a `folder` with the model's model.safetensors and tokenizer.json, instead of a download")
	return cmd
}

func pullEncoder(ctx context.Context, from string) (string, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	bar := progressBar{redraw: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb"}
	defer bar.end()
	pull := minilm.Pull{From: from, Hub: hub.FromEnvironment(os.Getenv), Note: func(note string) { aside("%s", note) }}
	pull.Hub.Progress = bar.show
	path, err := pull.Run(ctx)
	if err != nil && ctx.Err() != nil {
		err = errors.New("stopped; `pinza models pull` goes on from here")
	}
	return path, err
}

// A progressBar is redrawn in a terminal, and elsewhere printed at each quarter.
type progressBar struct {
	redraw  bool
	file    string
	step    int64
	midLine bool
}

func (b *progressBar) show(f hub.File, have int64) {
	const cells = 25
	step := have * 4 / f.Size
	if b.redraw {
		step = have * 1000 / f.Size
	}
	if f.Name == b.file && step == b.step {
		return
	}
	b.file, b.step = f.Name, step
	done := strings.Repeat("=", int(have*cells/f.Size))
	line := fmt.Sprintf("%-17s [%-*s] %3d%% of %d MB", f.Name, cells, done, have*100/f.Size, (f.Size+megabyte/2)/megabyte)
	if b.redraw {
		line = "\r" + line
	}
	fmt.Fprint(os.Stderr, line)
	b.midLine = true
	if !b.redraw || have == f.Size {
		b.end()
	}
}

func (b *progressBar) end() {
	if b.midLine {
		fmt.Fprintln(os.Stderr)
		b.midLine = false
	}
}

// offerEncoder asks, once for a state folder, whether to download the encoder.
// The chat goes on whatever comes of it.
func (a *app) offerEncoder(ctx context.Context, e *editor) {
	offered := a.state.Path("encoder-offered")
	if _, err := os.Stat(offered); err == nil {
		return
	}
	if wanted, _ := call(ctx, a, gateway.WantsEncoder, struct{}{}, nil); !wanted || disk.Write(offered, nil, 0o600) != nil {
		return
	}
	printf("With a small model of its own, Pinza searches by meaning in any of 50 languages.")
	printf("It is a %d MB download from Hugging Face, and takes %d MB once set up.", (minilm.DownloadSize+megabyte/2)/megabyte, minilm.KeptSize/megabyte)
	answer, _ := ask(ctx, e.Prompt, "Download it now? [y/N] ")
	if !isYes(answer) {
		aside("Searches use keywords. `pinza models pull` downloads it at any time.")
	} else if _, err := pullEncoder(ctx, ""); err != nil {
		warnf("%v\nSearches use keywords until `pinza models pull` succeeds.", err)
	}
}
