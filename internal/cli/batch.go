package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pinza/internal/embed"
	"pinza/internal/text"
)

// eachBatch calls visit with the whole lines that have arrived, so a file goes
// in large batches and a program that waits for each answer gets it.
func eachBatch(r io.Reader, maxLineBytes int, visit func(lines []string) error) error {
	chunks, count := bufio.NewScanner(lineReader(r)), 0
	chunks.Buffer(make([]byte, 64<<10), maxLineBytes+len("\r\n"))
	chunks.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.LastIndexByte(data, '\n') + 1
		if atEOF {
			end = len(data)
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for chunks.Scan() {
		lines := strings.Split(strings.TrimSuffix(text.Clean(chunks.Bytes()), "\n"), "\n")
		if err := visit(lines); err != nil {
			return err
		}
		count += len(lines)
	}
	if errors.Is(chunks.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over the limit of %d bytes", count+1, maxLineBytes)
	}
	return chunks.Err()
}

// lineReader decodes UTF-16, whose lines cannot be found by their bytes, and leaves the rest as it is.
func lineReader(r io.Reader) *bufio.Reader {
	in := bufio.NewReader(r)
	if head, _ := in.Peek(1); len(head) == 1 && head[0] >= 0xFE {
		return bufio.NewReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	}
	return in
}

// A query is a command that answers its arguments or, with --batch, each line of standard input.
type query[Out any] struct {
	batch  bool
	answer func(ctx context.Context, texts []string) ([]Out, error)
	plain  func(Out)
}

func (q *query[Out]) declare(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&q.batch, "batch", false, "take each line of standard input, and print a line of JSON for each")
}

func (q *query[Out]) run(a *app, cmd *cobra.Command, args []string) error {
	switch {
	case q.batch == (len(args) > 0):
		return usagef("%s takes a text, or --batch and lines on standard input", cmd.Name())
	case q.batch:
		return eachBatch(os.Stdin, embed.MaxTextBytes, func(lines []string) error { return q.answerLines(cmd.Context(), lines) })
	}
	answers, err := q.answer(cmd.Context(), []string{text.Clean([]byte(strings.Join(args, " ")))})
	if err != nil {
		return err
	}
	return a.show(answers[0], func() { q.plain(answers[0]) })
}

// maxBatch is how many lines are answered at once.
const maxBatch = 256

func (q *query[Out]) answerLines(ctx context.Context, lines []string) error {
	for batch := range slices.Chunk(lines, maxBatch) {
		answers, err := q.answer(ctx, batch)
		if err != nil {
			return err
		}
		for _, answer := range answers {
			if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
				return err
			}
		}
	}
	return nil
}
