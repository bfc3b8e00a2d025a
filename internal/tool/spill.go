package tool

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/text"
)

// spillLife is how long the full text of a cut result is kept.
const spillLife = 7 * 24 * time.Hour

// A Spill is the folder for results too long to show a model whole.
type Spill struct {
	Dir string
	Log *slog.Logger
}

// Fit returns a result's text within the scope's room: its head and its tail,
// and between them how much is missing and where all of it is.
func (b *Box) Fit(r Result, scope *Scope) string {
	room := scope.MaxTokens
	if r.Skill != "" {
		room = scope.MaxSkillTokens
	}
	if room == 0 || len(text.HeadTokens(r.Text, room)) == len(r.Text) {
		return r.Text
	}
	head := text.HeadTokens(r.Text, room*3/4)
	tail := text.TailTokens(r.Text[len(head):], room/4)
	where := "They could not be saved"
	if r.File == "" {
		r.File = b.spill.save(r.Text)
	}
	if r.File != "" {
		first := max(r.FirstLine, 1) + strings.Count(head, "\n")
		last := max(r.FirstLine, 1) + strings.Count(r.Text[:len(r.Text)-len(tail)], "\n")
		where = fmt.Sprintf("They are lines %d-%d of %s", first, last, r.File)
	}
	return fmt.Sprintf("%s\n[Truncated: %d of %d bytes are left out here. %s]\n%s",
		head, len(r.Text)-len(head)-len(tail), len(r.Text), where, tail)
}

// save returns the path of a copy of full, or "" if none could be made. The
// name follows from the content, so equal results stay equal.
func (s Spill) save(full string) string {
	old, _ := os.ReadDir(s.Dir)
	for _, entry := range old {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > spillLife {
			_ = os.Remove(filepath.Join(s.Dir, entry.Name()))
		}
	}
	sum := sha256.Sum256([]byte(full))
	path := filepath.Join(s.Dir, fmt.Sprintf("%x.txt", sum[:6]))
	if err := disk.Write(path, []byte(full), 0o600); err != nil {
		s.Log.Warn("a long tool result was not saved", "error", err)
		return ""
	}
	return path
}
