package memory

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"pinza/internal/memory/cue"
	"pinza/internal/store"
	"pinza/internal/text"
)

// Lasting is the importance from which a memory never fades.
const Lasting = 0.8

const (
	summaryChars  = 200
	essenceWords  = 5
	maxSummarised = 200 // by a model, in one pass
)

// cueWords is how many of its rarest words a faded memory is still found by.
var cueWords = map[Fidelity]int{Summary: 16, Essence: 12, Hash: 8}

// due returns the fidelity that disuse leaves a memory with at a given time.
func (it *Item) due(at time.Time) Fidelity {
	if it.Importance >= Lasting || strings.HasPrefix(it.Source, fromFile) {
		return Full
	}
	lifeDays := 450 * math.Exp(3*it.Importance) * (1 + math.Log1p(float64(it.Uses)))
	switch spent := at.Sub(it.UsedAt).Hours() / 24 / lifeDays; {
	case spent >= 1:
		return Hash
	case spent >= 1.0/3:
		return Essence
	case spent >= 1.0/8:
		return Summary
	}
	return Full
}

// Decay fades what is due at a given time, and counts the memories that reached each fidelity.
func (s *Store) Decay(ctx context.Context, at time.Time) (map[Fidelity]int, error) {
	counts := map[Fidelity]int{Summary: 0, Essence: 0, Hash: 0}
	db, err := s.read(ctx)
	if err != nil {
		return counts, err
	}
	f := fader{write: s.Settings().Write}
	err = eachPage(ctx, db, func(page []Item) error {
		page = slices.DeleteFunc(page, func(it Item) bool { return it.due(at).stage() <= it.Fidelity.stage() })
		if len(page) == 0 {
			return nil
		}
		fadings, err := s.prepareFading(ctx, &f, page, at)
		if err != nil {
			return err
		}
		return s.write(ctx, func(e *edit) error { return e.fadeUnchanged(fadings, counts) })
	})
	if f.began {
		s.unload()
		s.soon()
	}
	return counts, err
}

// A fading is a memory at full fidelity, and what is to be left of it.
type fading struct {
	*Item
	to   Fidelity
	text string
	cue  cue.Cue
}

// A fader is the state of one pass.
type fader struct {
	write   func(ctx context.Context, system, request string) (string, error)
	written int
	began   bool
}

func (s *Store) prepareFading(ctx context.Context, f *fader, page []Item, at time.Time) (fadings []fading, err error) {
	f.began = true
	cold := archive{ctx: ctx, q: s.db}
	for i := range page {
		if err := cold.restore(&page[i]); errors.Is(err, ErrDamaged) {
			s.Log.Error("a memory cannot fade further", "error", err)
		} else if err != nil {
			return nil, err
		} else {
			fadings = append(fadings, fading{Item: &page[i], to: page[i].due(at)})
		}
	}
	for i := range fadings {
		fadings[i].text = f.summarise(ctx, fadings[i])
	}
	return fadings, s.withIndex(ctx, func(x *index) error {
		for i := range fadings {
			fadings[i].reduce(x)
		}
		return nil
	})
}

const summaryPrompt = "Shorten the note to one or two sentences, in its own language. Keep names, numbers and dates. Write only those sentences."

// summarise returns a model's summary, or "" if none is needed or to be had.
func (f *fader) summarise(ctx context.Context, it fading) string {
	if it.to != Summary || text.Len(it.Text) <= summaryChars || f.write == nil || f.written >= maxSummarised {
		return ""
	}
	f.written++
	summary, err := f.write(ctx, summaryPrompt, text.HeadTokens(it.Text, 1500))
	if err != nil {
		f.write = nil
	}
	if summary = strings.TrimSpace(summary); text.Len(summary) > min(text.Len(it.Text), 2*summaryChars) || overlap(summary, it.Text) < 0.5 {
		return ""
	}
	return summary
}

// reduce fills in the text, unless it is given, and the cue. x says which words are rare.
func (f *fading) reduce(x *index) {
	words := keyWords(f.searchable(), x)
	switch {
	case f.text != "":
	case f.to == Summary:
		f.text = keySentences(f.Text, words)
	case f.to == Essence:
		var few []string
		for _, w := range words[:min(len(words), essenceWords)] {
			few = append(few, text.Head(w.Text, 40))
		}
		f.text = cmp.Or(strings.Join(few, ", "), text.Line(f.Text, 20))
	default:
		f.text = "sha256:" + checksum(f.Text)[:16]
	}
	words = words[:min(len(words), cueWords[f.to])]
	if f.to == Summary {
		words = append(words, cue.Words(f.text)...)
	}
	f.cue = cue.New(f.Item.cue.Traits(), words)
}

// keyWords returns the words of s, those that tell it best from others first.
func keyWords(s string, x *index) []cue.Word {
	named := map[string]bool{}
	for _, t := range text.Tokenize(s) {
		first := []rune(s[t.Start:t.End])[0]
		named[t.Folded] = named[t.Folded] || t.Start > 0 && unicode.IsUpper(first) || unicode.IsDigit(first)
	}
	words, worth := cue.Asked(s), map[cue.Term]float32{}
	for _, w := range words {
		worth[w.Stem] = x.rarity(max(len(x.postings.of(w.Stem)), 1)) + float32(min(len(w.Text), 8))/8
		if named[w.Text] {
			worth[w.Stem]++
		}
	}
	slices.SortStableFunc(words, func(a, b cue.Word) int { return cmp.Compare(worth[b.Stem], worth[a.Stem]) })
	return words
}

// keySentences returns the sentence or two of s that hold most of its key words.
func keySentences(s string, words []cue.Word) string {
	worth := map[cue.Term]float64{}
	for rank, w := range words {
		worth[w.Stem] = 1 / float64(rank+3)
	}
	type sentence struct {
		at    int
		text  string
		worth float64
	}
	var all []sentence
	for i, each := range text.Sentences(s) {
		all = append(all, sentence{at: i, text: each})
		for _, w := range cue.Asked(each) {
			all[i].worth += worth[w.Stem]
		}
	}
	slices.SortStableFunc(all, func(a, b sentence) int { return cmp.Compare(b.worth, a.worth) })
	summary := all[0].text
	if len(all) > 1 && text.Len(summary+all[1].text) < summaryChars {
		summary += " " + all[1].text
		if all[1].at < all[0].at {
			summary = all[1].text + " " + all[0].text
		}
	}
	return text.Line(summary, summaryChars)
}

// fadeUnchanged leaves out the memories that were used, changed or forgotten
// while their summaries were being made.
func (e *edit) fadeUnchanged(fadings []fading, counts map[Fidelity]int) (err error) {
	fadings = slices.DeleteFunc(fadings, func(f fading) bool {
		same, failure := store.Get(e.ctx, e.Tx, []any{new(int)}, `SELECT 1 FROM memories WHERE seq = ? AND used_at = ? AND superseded_by = ? AND block = ?`,
			f.seq, f.UsedAt.UnixMilli(), f.SupersededBy, f.block)
		err = cmp.Or(err, failure)
		if same {
			counts[f.to]++
		}
		return !same
	})
	return errors.Join(err, e.fade(fadings))
}

func (e *edit) fade(fadings []fading) error {
	var all []*Item
	for _, f := range fadings {
		all = append(all, f.Item)
	}
	err := e.archive(all)
	for _, f := range fadings {
		f.Text, f.Fidelity, f.Item.cue = f.text, f.to, f.cue
		if f.to != Summary || len(f.sentence()) > summaryChars {
			f.Triple = Triple{}
		}
		if f.to != Summary && err == nil { // its sketch stays
			err = errors.Join(e.Exec(`DELETE FROM vectors WHERE seq = ?`, f.seq), e.queue(choreMirror, f.seq))
		}
		if err == nil {
			err = errors.Join(e.update(f.Item), e.done(choreExtract, f.seq))
		}
	}
	return err
}

// Promote gives a memory its exact text again, and counts as a use of it.
func (s *Store) Promote(ctx context.Context, v View, id string) (it Item, err error) {
	defer s.soon()
	err = s.write(ctx, func(e *edit) error {
		if it, err = item(ctx, e.Tx, v, id); err != nil {
			return err
		}
		it.Uses, it.UsedAt = it.Uses+1, time.Now()
		return e.promote(&it)
	})
	return it, err
}
