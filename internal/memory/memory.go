// Package memory is what an agent knows beyond its conversation: facts,
// episodes, procedures, a graph and vectors, in a database of their own. One
// search ranks all five. What goes unused fades, and returns when it is needed.
package memory

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/memory/cue"
	"pinza/internal/text"
)

// MaxTextBytes bounds one memory.
const MaxTextBytes = 256 << 10

const maxNameBytes = 1024 // of an id, a scope, a speaker and their like

// A Layer is a kind of memory.
type Layer string

// The layers. Every memory has a vector; a Passage of a file has nothing else.
const (
	Fact      Layer = "fact"
	Passage   Layer = "vector"
	Episode   Layer = "episode"
	Procedure Layer = "procedure"
	Link      Layer = "graph"
)

var layers = []Layer{Fact, Passage, Episode, Procedure, Link}

// Check refuses a name that is no layer. The empty one stands for any.
func (l Layer) Check() error {
	if l != "" && !slices.Contains(layers, l) {
		return fmt.Errorf("the layer %q is not one of %s", l, listed(layers))
	}
	return nil
}

// Fidelity is how much of a memory is at hand.
type Fidelity string

// A memory fades through these.
const (
	Full    Fidelity = "full"
	Summary Fidelity = "summary"
	Essence Fidelity = "essence"
	Hash    Fidelity = "hash"
)

var fidelities = []Fidelity{Full, Summary, Essence, Hash}

func (f Fidelity) stage() int { return slices.Index(fidelities, f) }

// Check refuses a name that is no fidelity. The empty one stands for any.
func (f Fidelity) Check() error {
	if f != "" && f.stage() < 0 {
		return fmt.Errorf("the fidelity %q is not one of %s", f, listed(fidelities))
	}
	return nil
}

func listed[T ~string](names []T) string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = string(name)
	}
	return strings.Join(all, ", ")
}

// The starts of the sources that have rules of their own.
const (
	fromChat = "chat:" // a line as it was said, in the session that follows
	fromFile = "file:" // a passage of a workspace file
)

// An Item is one memory.
type Item struct {
	ID           string    `json:"id"`
	Layer        Layer     `json:"layer"`
	Text         string    `json:"text"`
	Fidelity     Fidelity  `json:"fidelity"`
	Scope        string    `json:"scope"`
	Source       string    `json:"source"`
	Time         time.Time `json:"time"`
	Speaker      string    `json:"speaker,omitempty"`
	Importance   float64   `json:"importance"`
	Confidence   float64   `json:"confidence"`
	Uses         int       `json:"uses"`
	UsedAt       time.Time `json:"usedAt"`                 // or stored, if it was never used
	SupersededBy string    `json:"supersededBy,omitempty"` // it is history
	Detail

	seq                  uint32
	key, subject, object int64
	cue                  cue.Cue
	block                int64
}

// Detail is what only some memories have.
type Detail struct {
	Triple
	Successes int    `json:"successes,omitempty"`
	Failures  int    `json:"failures,omitempty"`
	Untrusted bool   `json:"untrusted,omitempty"` // it comes from outside text
	Origin    string `json:"origin,omitempty"`    // the episode that it was extracted from
	Line      int    `json:"line,omitempty"`      // of its file
	Hash      string `json:"hash,omitempty"`      // SHA-256 of the full text, once it has faded
}

// A Triple is a fact or a link. Of a procedure, Entity is the task and Value the method.
type Triple struct {
	Entity   string `json:"entity,omitempty"`
	Relation string `json:"relation,omitempty"`
	Value    string `json:"value,omitempty"`
}

// Usual is the importance of a memory that nobody has rated.
const Usual = 0.5

// complete fills in what a new memory leaves unsaid, and checks the rest.
func (it *Item) complete(now time.Time) error {
	it.Layer, it.Scope = cmp.Or(it.Layer, Fact), cmp.Or(it.Scope, Owner)
	it.Fidelity, it.Confidence = cmp.Or(it.Fidelity, Full), cmp.Or(it.Confidence, 0.8)
	it.ID = cmp.Or(it.ID, strings.ToLower(rand.Text()[:10]))
	it.Time, it.UsedAt = cmp.Or(it.Time, now), cmp.Or(it.UsedAt, now)
	if strings.TrimSpace(it.Text) == "" && it.Value != "" {
		it.Text = it.sentence()
	}
	it.Text = strings.ToValidUTF8(it.Text, "\ufffd")
	switch size := max(len(it.Text), len(it.Entity), len(it.Value)); {
	case strings.TrimSpace(it.Text) == "":
		return errors.New("a memory needs some text")
	case size > MaxTextBytes:
		return fmt.Errorf("the text has %d bytes; the limit is %d", size, MaxTextBytes)
	case max(len(it.ID), len(it.Scope), len(it.Source), len(it.Speaker), len(it.Relation)) > maxNameBytes:
		return fmt.Errorf("an id, scope, source, speaker or relation has at most %d bytes", maxNameBytes)
	case !(it.Importance >= 0 && it.Importance <= 1 && it.Confidence >= 0 && it.Confidence <= 1):
		return errors.New("importance and confidence go from 0 to 1")
	case it.Fidelity.stage() < 0:
		return it.Fidelity.Check()
	case min(it.Uses, it.Successes, it.Failures) < 0:
		return errors.New("uses, successes and failures cannot be negative")
	case it.Layer == Procedure && (it.Entity == "" || it.Value == ""):
		return errors.New("a procedure needs a task and a method")
	case it.Layer != Procedure && (it.Layer == Link || it.Triple != Triple{}) && slices.Contains([]string{it.Entity, it.Relation, it.Value}, ""):
		return errors.New("entity, relation and value go together")
	}
	it.cue = cue.Of(it.searchable())
	it.setKeys()
	return it.Layer.Check()
}

func (it *Item) sentence() string {
	if it.Layer == Procedure {
		return it.Entity + " → " + it.Value
	}
	return it.Entity + " " + it.Relation + " " + it.Value
}

// searchable adds to the text whatever of its triple it leaves out.
func (it *Item) searchable() string {
	if it.Value == "" || it.Text == it.sentence() {
		return it.Text
	}
	return it.sentence() + ". " + it.Text
}

// digest hashes parts whatever their case, accents and spacing. It is never 0.
func digest(parts ...string) int64 {
	h := sha256.New()
	for _, part := range parts {
		h.Write([]byte(strings.TrimRight(string(text.NewPhrase(part)), ".。") + "\x00"))
	}
	return int64(binary.LittleEndian.Uint64(h.Sum(nil))) | 1
}

func checksum(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }
