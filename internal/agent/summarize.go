package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/model"
	"pinza/internal/text"
)

const summaryPrompt = "You keep notes on a conversation, for an assistant that will no longer see it. " +
	"Write one summary of the notes so far and the new part: what the user wants, facts, names, numbers, paths, " +
	"decisions and what is still open. Use the conversation's language and at most %d words. Write only the summary."

// Sizes in tokens.
const (
	minPiece         = 200
	maxResultInNotes = 600
)

// summarize folds entries into the session's summary, in as many pieces as the
// summariser's window needs. The result has at most size tokens.
func (r *run) summarize(ctx context.Context, entries []chat.Entry, focus string, size int) (string, error) {
	choice := r.Choice(r.Turn).With(r.Config.Compaction.Model)
	info, err := r.Models.First(ctx, choice)
	if err != nil {
		return "", err
	}
	size = min(size, info.Window/6)
	req := model.Request{System: fmt.Sprintf(summaryPrompt, size*2/3), Think: model.ThinkOff}
	if focus != "" {
		req.System += "\nThe user asks: " + focus
	}
	summary, piece := r.Session.Summary, info.Window/2
	for rest := narrate(entries); rest != ""; {
		part := text.HeadTokens(rest, piece)
		req.Entries = []chat.Entry{{Role: chat.User, Text: "Notes so far:\n" + summary + "\n\nNew part:\n" + part + "\n\nWrite the summary."}}
		result, err := r.chat(ctx, "compaction", choice, req, nil)
		if e, ok := errors.AsType[*model.Error](err); ok && e.Kind == model.Overflow && piece > minPiece {
			piece = min(piece, text.Tokens(part)) / 2
			continue
		}
		if err != nil {
			return "", err
		}
		if result.Text == "" { // it called a tool that it was not offered
			return "", &model.Error{Kind: model.Empty, Model: result.Model.Ref()}
		}
		summary, rest = text.HeadTokens(result.Text, size), rest[len(part):]
	}
	return summary, nil
}

// narrate writes entries as plain text, which any model can read.
func narrate(entries []chat.Entry) string {
	var b strings.Builder
	for _, e := range entries {
		if e.Role == chat.Tool {
			e.Text = text.HeadTokens(e.Text, maxResultInNotes)
		}
		if e.Text != "" {
			fmt.Fprintf(&b, "%s: %s\n", e.Role, e.Text)
		}
		for _, call := range e.Calls {
			fmt.Fprintf(&b, "assistant calls %s %s\n", call.Name, text.HeadTokens(call.Args, maxResultInNotes))
		}
	}
	return b.String()
}
