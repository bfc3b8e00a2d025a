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
	"pinza/internal/gateway"
	"pinza/internal/text"
)

// embedBatch is how many lines go to the encoder at once.
const embedBatch = 256

type embedding struct {
	Model string `json:"model"`
	embed.Embedding
}

func (a *app) embedCommand() *cobra.Command {
	var batch bool
	cmd := &cobra.Command{
		Use: "embed TEXT", Short: "Print a text's vector",
		RunE: func(cmd *cobra.Command, args []string) error {
			if batch == (len(args) > 0) {
				return usageError{errors.New("embed takes a text, or --batch and lines on standard input")}
			} else if batch {
				return eachBatch(os.Stdin, func(lines []string) error { return a.embedLines(cmd.Context(), lines) })
			}
			report, err := call(cmd.Context(), a, gateway.Embed, []string{text.Clean([]byte(strings.Join(args, " ")))}, nil)
			if err != nil {
				return err
			}
			e := report.Embeddings[0]
			return a.show(embedding{report.Model, e}, func() { _ = json.NewEncoder(os.Stdout).Encode(e.Vector) })
		},
	}
	cmd.Flags().BoolVar(&batch, "batch", false, "embed each line of standard input, and print a line of JSON for each")
	return cmd
}

func (a *app) embedLines(ctx context.Context, lines []string) error {
	for batch := range slices.Chunk(lines, embedBatch) {
		report, err := call(ctx, a, gateway.Embed, batch, nil)
		if err != nil {
			return err
		}
		for _, e := range report.Embeddings {
			if err := json.NewEncoder(os.Stdout).Encode(embedding{report.Model, e}); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachBatch calls visit with the whole lines that have arrived, so a file goes
// in large batches and a program that waits for each answer gets it.
func eachBatch(r io.Reader, visit func(lines []string) error) error {
	in := bufio.NewReader(r)
	if head, _ := in.Peek(1); len(head) == 1 && head[0] >= 0xFE {
		in = fromUTF16(in)
	}
	chunks, count := bufio.NewScanner(in), 0
	chunks.Buffer(make([]byte, 64<<10), embed.MaxTextBytes+len("\r\n"))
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
		return fmt.Errorf("line %d is over the limit of %d bytes", count+1, embed.MaxTextBytes)
	}
	return chunks.Err()
}

// fromUTF16 decodes what starts with a byte order mark, since its lines cannot
// be found by their bytes.
func fromUTF16(r io.Reader) *bufio.Reader {
	return bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}
