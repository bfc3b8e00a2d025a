package cli

import (
	"bufio"
	"context"
	"os"

	"pinza/internal/approval"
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
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return false
	}
	typed, err := askLine(ctx, question+" [y/N] ")
	decision, _ := approval.ParseDecision(typed)
	return err == nil && typed != "" && decision == approval.Once
}
