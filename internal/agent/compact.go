package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/session"
	"pinza/internal/text"
)

// CompactionConfig is the `compaction` block.
type CompactionConfig struct {
	Enabled    *bool  `key:"enabled"` // nil: true
	Model      string `key:"model"`   // empty: the one that chats
	KeepRecent int    `key:"keepRecentTokens" min:"1"`
}

var (
	compacting = lang.Phrase{EN: "summarising older messages", ES: "resumiendo mensajes anteriores", ZH: "正在总结较早的消息"}
	notSummed  = lang.Phrase{
		EN: "I could not summarise older messages, so all of them are kept. Try /compact later, or start afresh with /new.",
		ES: "No pude resumir los mensajes anteriores, así que se conservan todos. Prueba /compact más tarde o empieza de nuevo con /new.",
		ZH: "无法总结较早的消息，已全部保留。请稍后使用 /compact，或用 /new 重新开始。",
	}
)

// history returns what a model is shown of a session.
func history(s *session.Session) []chat.Entry {
	if s.Summary == "" {
		return s.Entries
	}
	opening := "[Summary of the conversation so far]\n" + s.Summary
	if len(s.Rules) > 0 {
		opening += "\n\n[The owner's own words, which still hold]\n- " + strings.Join(s.Rules, "\n- ")
	}
	return append([]chat.Entry{{Role: chat.User, Text: opening}}, s.Entries...)
}

// HistoryTokens estimates the size of a session's messages.
func HistoryTokens(s *session.Session) int { return model.EntryTokens(history(s)...) }

// limit is the size that a request may have and still leave room for an answer.
func (r *run) limit() int {
	info := r.context.Model
	return info.Window - min(max(info.MaxTokens, 20_000), info.Window/4)
}

// room is what the limit leaves for messages.
func (r *run) room() int { return r.limit() - r.context.Tokens() }

// makeRoom summarises older entries if the next request would pass the limit,
// or if the server has refused it. It fails only if the request cannot fit.
func (r *run) makeRoom(ctx context.Context, refused bool) error {
	s, window := r.Session, r.context.Model.Window
	estimate := r.request().Tokens()
	size := max(estimate, s.Tokens+model.EntryTokens(s.Entries[min(s.Counted, len(s.Entries)):]...))
	if size <= r.limit() && !refused {
		return nil
	}
	// The estimate errs high, so only a clear excess is refused unsent.
	hopeless := func(estimate int) bool { return estimate*4/5 > window }
	tooLarge := &model.Error{Kind: model.Overflow, Model: r.context.Model.Ref(), Window: window}

	keep := min(cmp.Or(r.Config.Compaction.KeepRecent, 20_000), r.room()/3) * estimate / size
	if refused {
		keep = min(keep, HistoryTokens(s)/3)
	}
	cut := cutPoint(s.Entries, keep)
	// Where the prompt alone fills the limit, every turn would pay for a summary that frees nothing.
	futile := !refused && size < window*9/10 && model.EntryTokens(s.Entries[:cut]...) < minPiece
	off := r.Config.Compaction.Enabled != nil && !*r.Config.Compaction.Enabled
	after := estimate - HistoryTokens(s) + model.EntryTokens(s.Entries[cut:]...)
	if cut == 0 || futile || off || hopeless(after) {
		if refused || hopeless(estimate) {
			return tooLarge
		}
		return nil
	}
	err := r.compact(ctx, cut, "")
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.Log.Warn("compaction failed", "session", s.Key, "error", err)
	if refused || hopeless(estimate) {
		return notSummed.Err()
	}
	r.notice(notSummed.In(r.Language))
	return nil
}

// cutPoint returns how many entries to summarise so that about keep tokens
// stay. The newest step always stays, a call stays with its results, and the
// cut falls between turns where it can.
func cutPoint(entries []chat.Entry, keep int) int {
	cut, betweenTurns := 0, 0
	for i := len(entries) - 1; i > 0; i-- {
		keep -= model.EntryTokens(entries[i])
		if keep < 0 && cut > 0 {
			break
		}
		if entries[i].Role != chat.Tool {
			cut = i
		}
		if entries[i].Role == chat.User {
			betweenTurns = i
		}
	}
	return cmp.Or(betweenTurns, cut)
}

// compact replaces the first cut entries by a summary. On failure the session
// is as it was.
func (r *run) compact(ctx context.Context, cut int, focus string) error {
	s, room := r.Session, max(r.room(), 400)
	old := s.Entries[:cut]
	if r.Memory != nil {
		r.Memory.Flush() // it has the lines already, so nothing waits for their extraction
	}
	r.Journal.Emit(chat.Event{Kind: chat.WaitEvent, Text: compacting.In(r.Language)})
	summary, err := r.summarize(ctx, old, focus, min(room/5, 2000))
	if err != nil {
		return err
	}
	rules := slices.Clone(s.Rules)
	var skills []string
	for _, e := range old {
		rules = append(rules, e.Rules...)
		if e.Skill != "" && !slices.Contains(skills, e.Skill) {
			skills = append(skills, e.Skill)
		}
	}
	if skills != nil {
		summary += "\nSkills that were loaded, to read again before use: " + strings.Join(skills, ", ")
	}
	if cut < len(s.Entries) && s.Entries[cut].Role != chat.User {
		summary += "\nThe request being worked on: " + text.HeadTokens(r.Message.Text, room/8)
	}
	if r.readOutside() { // the marks that show it are about to go
		s.Exposed = r.Turn.ID
	}
	s.Compact(cut, summary, keepRules(rules, room/6))
	return nil
}

// ErrNothingToCompact means that a session has no messages to summarise.
var ErrNothingToCompact = errors.New("nothing to compact")

// Compact summarises all of a session now. focus says what matters most.
func (a *Agent) Compact(ctx context.Context, t Turn, focus string) (chat.Reply, error) {
	r := a.newRun(t)
	if len(t.Session.Entries) == 0 {
		return r.reply, ErrNothingToCompact
	}
	err := r.prepare(ctx)
	if err != nil {
		return r.reply, err
	}
	if err = r.compact(ctx, len(t.Session.Entries), focus); err != nil && ctx.Err() == nil {
		r.Log.Warn("compaction failed", "session", t.Session.Key, "error", err)
		err = notSummed.Err()
	}
	return r.reply, err
}
