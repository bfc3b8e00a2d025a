package cli

import (
	"bufio"
	"context"
	"os"
	"slices"

	"pinza/internal/text"
)

// askLine reads one line at the terminal.
func askLine(ctx context.Context, question string) (string, error) {
	return ask(ctx, func(question string) (string, error) {
		write(os.Stderr, question)
		return bufio.NewReader(os.Stdin).ReadString('\n')
	}, question)
}

// confirm asks a yes-or-no question. Without a terminal the answer is no.
func confirm(ctx context.Context, question string) bool {
	if !interactive() {
		return false
	}
	typed, err := askLine(ctx, question+" [y/N] ")
	return err == nil && isYes(typed)
}

func isYes(typed string) bool {
	return slices.Contains([]string{"y", "yes", "s", "si", "是", "好", "允许"}, text.Fold(typed))
}
