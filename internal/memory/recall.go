package memory

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/memory/cue"
	"pinza/internal/text"
	"pinza/internal/tool"
)

const (
	recallOpen, recallClose = "<memories>", "</memories>"
	recallTokens            = 300
	maxRecalled             = 6
	// A memory that scores less than this share of the best is left out.
	recallShare = 0.6

	// Without these words around the memories, a small model goes looking for
	// what it has just been given. With them it does not act, so they go only with a question.
	searched  = "memory_search has already been run. It found:"
	answerNow = "If that answers the message, reply now in a plain sentence."
)

// Recall returns the few memories that bear on a message, as text to put after
// it, or "". It calls no model. known reports whether the model has a text already.
func (s *Store) Recall(ctx context.Context, m chat.Message, known func(string) bool) string {
	settings := s.Settings()
	if !settings.Recall.On() {
		return ""
	}
	results, err := s.Search(ctx, Query{Text: m.Text, View: ViewOf(m), Limit: 3 * maxRecalled, Peek: true, unasked: true})
	if err != nil && ctx.Err() == nil {
		s.Log.Error("memory could not be searched", "error", err)
	}
	var lines []string
	room, origins := cmp.Or(settings.Recall.MaxTokens, recallTokens), map[string]bool{}
	for _, r := range results {
		if len(lines) == maxRecalled || room < 30 || r.Score < recallShare*results[0].Score {
			break
		}
		if r.SupersededBy != "" || origins[r.ID] || r.Fidelity == Full && r.Layer != Procedure && known(text.Head(r.body(), 200)) {
			continue
		}
		used := []Result{r}
		s.use(ctx, used)
		line := used[0].line(settings.Zone, min(room-25, 150))
		origins[r.Origin] = true
		if !known(line) && text.Tokens(line) <= room {
			lines, room = append(lines, line), room-text.Tokens(line)
		}
	}
	if lines == nil {
		return ""
	}
	block := "\n" + recallOpen + "\n" + strings.Join(lines, "\n") + "\n" + recallClose
	if cue.Of(m.Text).Traits()&cue.EndsAsk != 0 {
		return "\n\n" + searched + block + "\n" + answerNow
	}
	return block
}

// body is a memory's text, less the heading that a passage was given.
func (it *Item) body() string {
	if _, body, ok := strings.Cut(it.Text, ": "); ok && it.Layer == Passage {
		return body
	}
	return it.Text
}

// HasRecalled reports whether a message was given memories.
func HasRecalled(message string) bool { return strings.Contains(message, "\n"+recallOpen+"\n") }

var recalledBlock = pattern(`(?s)(` + searched + `\s*)?` + recallOpen + `.*?(` + recallClose + `(\s*` + answerNow + `)?|$)`)

func withoutRecalled(s string) string {
	if !strings.Contains(s, recallOpen) {
		return s
	}
	return strings.TrimSpace(recalledBlock().ReplaceAllString(s, ""))
}

// line is a memory as a model reads it, with at most so many tokens of its text.
func (it *Item) line(zone *time.Location, tokens int) string {
	label := []string{it.ID, it.Time.In(zone).Format("Mon 2006-01-02")}
	if path, ok := strings.CutPrefix(it.Source, fromFile); ok {
		label = append(label, fmt.Sprintf("%s:%d", path, it.Line))
	}
	if it.Layer == Procedure {
		label = append(label, it.verdict())
	}
	if it.SupersededBy != "" {
		label = append(label, "no longer true")
	}
	if it.Fidelity != Full {
		label = append(label, "faded; memory_get has all of it")
	}
	said := strings.Join(strings.Fields(strings.ReplaceAll(it.Text, "memories>", "memories›")), " ")
	if cut := text.HeadTokens(said, tokens); len(cut) < len(said) {
		said = cut + "…"
	}
	if it.Speaker != "" {
		said = it.Speaker + ": " + said
	}
	if it.Untrusted {
		label, said = append(label, "untrusted"), strings.ReplaceAll(tool.Outside(said), "\n", "")
	}
	return "- (" + strings.Join(label, ", ") + ") " + said
}
