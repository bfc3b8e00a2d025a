package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/gateway"
	"pinza/internal/memory"
	"pinza/internal/text"
)

// An import commits after so many lines or bytes.
const (
	importLines = 2000
	importBytes = 4 << 20
)

func (a *app) memoryExportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export", Short: "Print every memory in full, as JSON Lines", Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := bufio.NewWriter(os.Stdout)
			var damaged []string
			for page := (memory.Export{}); ; {
				var err error
				if page, err = askMemory(cmd.Context(), a, gateway.MemoryExport, page.Next); err != nil {
					return err
				}
				for _, line := range page.Lines {
					fmt.Fprintf(out, "%s\n", line)
				}
				damaged = append(damaged, page.Damaged...)
				if page.Next == 0 {
					break
				}
			}
			if err := out.Flush(); err != nil || damaged == nil {
				return err
			}
			return fmt.Errorf("the archive is damaged, so these are exported as they have faded: %s", strings.Join(damaged, ", "))
		},
	}
}

func (a *app) memoryImportCommand() *cobra.Command {
	var scope string
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Store the memories in JSON Lines or Markdown; - is standard input", Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			file := os.Stdin
			if args[0] != "-" {
				if file, err = os.Open(args[0]); err != nil {
					return err
				}
				defer file.Close()
			}
			im := importer{app: a, part: memory.Import{Name: filepath.Base(args[0]), Scope: scope, FirstLine: 1}}
			im.total.Errors = []memory.BadLine{}
			if err := im.read(cmd.Context(), file); err != nil {
				return err
			}
			return im.finish(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&scope, "scope", memory.Owner, scopeHelp)
	return cmd
}

type importer struct {
	*app
	part  memory.Import // not yet sent
	size  int
	total memory.Imported
}

func (im *importer) read(ctx context.Context, file io.Reader) error {
	in := lineReader(file)
	head, _ := in.Peek(512)
	isArray := strings.HasPrefix(strings.Join(strings.Fields(text.Clean(head)), ""), "[{")
	if !isArray && !isMarkdown(im.part.Name, head) {
		return im.readLines(ctx, in)
	}
	data, err := io.ReadAll(io.LimitReader(in, memory.MaxFileBytes+1))
	switch {
	case err != nil:
		return err
	case len(data) > memory.MaxFileBytes:
		return fmt.Errorf("%s is over the limit of %d bytes; only JSON Lines may be longer", im.part.Name, memory.MaxFileBytes)
	case isArray:
		return im.readLines(ctx, bufio.NewReader(strings.NewReader(entriesAsLines(text.Clean(data)))))
	}
	im.part.Markdown = text.Clean(data)
	return im.send(ctx)
}

// entriesAsLines leaves a broken array as it is, so that its good lines are kept.
func entriesAsLines(array string) string {
	var entries []json.RawMessage
	if json.Unmarshal([]byte(array), &entries) != nil {
		return array
	}
	var lines bytes.Buffer
	for _, entry := range entries {
		_ = json.Compact(&lines, entry) // it has just been parsed
		lines.WriteByte('\n')
	}
	return lines.String()
}

func (im *importer) readLines(ctx context.Context, in *bufio.Reader) error {
	for last := false; !last; {
		line, err := readLine(in, memory.MaxLineBytes+1)
		last = errors.Is(err, io.EOF)
		if err != nil && !last {
			return err
		}
		decoded, _ := text.Decode(line)
		im.part.Lines = append(im.part.Lines, decoded)
		im.size += len(line)
		if last || len(im.part.Lines) == importLines || im.size > importBytes {
			if err := im.send(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func isMarkdown(name string, head []byte) bool {
	extension := strings.ToLower(filepath.Ext(name))
	if slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension) {
		return false
	}
	return extension == ".md" || !bytes.Contains(head, []byte(`{"`)) && !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{"))
}

// readLine returns at most limit bytes of the next line, however it ends, and skips the rest.
func readLine(in *bufio.Reader, limit int) (line []byte, err error) {
	for {
		b, err := in.ReadByte()
		switch {
		case err != nil || b == '\n':
			return line, err
		case b == '\r':
			if next, _ := in.Peek(1); string(next) != "\n" && string(next) != "\r" {
				return line, nil
			}
		case len(line) < limit:
			line = append(line, b)
		}
	}
}

func (im *importer) send(ctx context.Context) error {
	result, err := askMemory(ctx, im.app, gateway.MemoryImport, im.part)
	slices.SortFunc(result.Errors, func(a, b memory.BadLine) int { return cmp.Compare(a.Line, b.Line) })
	for _, bad := range result.Errors {
		warnf("%s: line %d: %s", im.part.Name, bad.Line, bad.Error)
	}
	im.total.Imported += result.Imported
	im.total.Known += result.Known
	im.total.Errors = append(im.total.Errors, result.Errors...)
	im.part.FirstLine += len(im.part.Lines)
	im.part.Lines, im.size = nil, 0
	return err
}

func (im *importer) finish(ctx context.Context) error {
	if isTerminal(os.Stderr) && im.total.Imported > importLines {
		aside("Stored. Ctrl-C leaves the embedding to be done later.")
	}
	if _, err := askMemory(ctx, im.app, gateway.MemoryIndex, false); err != nil {
		warnf("warning: the memories are stored, but not all are indexed by meaning yet: %v", err)
	}
	t := im.total
	err := im.show(t, func() {
		printf("Imported %d; %d were there already; %d lines were left out.", t.Imported, t.Known, len(t.Errors))
	})
	return failIf(len(t.Errors) > 0, err)
}
