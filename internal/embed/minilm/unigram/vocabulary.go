package unigram

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
)

// A compiled tokenizer is used where it lies, with nothing to parse. It is a
// header, the character map, an entry for each piece in order of its text, and
// those texts. An entry is where the text ends, the id and the score.
const (
	headerSize = 16 // the map's size, the number of pieces, the least score
	entrySize  = 16
)

var order = binary.LittleEndian

type piece struct {
	text  string
	id    uint32
	score float64
}

func (p *piece) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&p.text, &p.score})
}

// Compile converts a tokenizer.json to the form that Open takes.
func Compile(source []byte) ([]byte, error) {
	var file struct {
		Normalizer struct {
			Map []byte `json:"precompiled_charsmap"`
		}
		Model struct{ Vocab []piece }
	}
	if err := json.Unmarshal(source, &file); err != nil {
		return nil, fmt.Errorf("read the tokenizer: %w", err)
	}
	pieces, least := file.Model.Vocab, 0.0
	if len(pieces) == 0 || len(file.Normalizer.Map) == 0 {
		return nil, errors.New("the tokenizer is not a SentencePiece unigram model")
	}
	for i := range pieces {
		pieces[i].id, least = uint32(i), min(least, pieces[i].score)
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.text, b.text) })

	out := order.AppendUint32(nil, uint32(len(file.Normalizer.Map)))
	out = order.AppendUint32(out, uint32(len(pieces)))
	out = order.AppendUint64(out, math.Float64bits(least))
	out = append(out, file.Normalizer.Map...)
	var texts []byte
	for _, p := range pieces {
		texts = append(texts, p.text...)
		out = order.AppendUint32(out, uint32(len(texts)))
		out = order.AppendUint32(out, p.id)
		out = order.AppendUint64(out, math.Float64bits(p.score))
	}
	return append(out, texts...), nil
}

// Open returns the tokenizer that Compile made. It keeps and trusts compiled.
func Open(compiled []byte) *Tokenizer {
	const unknownPenalty = 10
	mapEnd := headerSize + order.Uint32(compiled)
	entriesEnd := mapEnd + entrySize*order.Uint32(compiled[4:])
	return &Tokenizer{
		chars:        openCharMap(compiled[headerSize:mapEnd]),
		vocabulary:   vocabulary{compiled[mapEnd:entriesEnd], compiled[entriesEnd:]},
		unknownScore: math.Float64frombits(order.Uint64(compiled[8:])) - unknownPenalty,
	}
}

type vocabulary struct{ entries, texts []byte }

func (v *vocabulary) text(i int) []byte {
	var start uint32
	if i > 0 {
		start = order.Uint32(v.entries[(i-1)*entrySize:])
	}
	return v.texts[start:order.Uint32(v.entries[i*entrySize:])]
}

// prefixes calls visit with each piece that s starts with, the shortest first.
func (v *vocabulary) prefixes(s []byte, visit func(size int, id int32, score float64)) {
	// The pieces from low to high are those that start with s[:n].
	low, high := 0, len(v.entries)/entrySize
	for n := 0; n < len(s) && low < high; n++ {
		firstFrom := func(b int) int {
			return low + sort.Search(high-low, func(i int) bool {
				text := v.text(low + i)
				return len(text) > n && int(text[n]) >= b
			})
		}
		low = firstFrom(int(s[n]))
		high = firstFrom(int(s[n]) + 1)
		if low < high && len(v.text(low)) == n+1 {
			entry := v.entries[low*entrySize:]
			visit(n+1, int32(order.Uint32(entry[4:])), math.Float64frombits(order.Uint64(entry[8:])))
		}
	}
}
