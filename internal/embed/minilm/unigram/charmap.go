package unigram

import (
	"bytes"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A charMap is SentencePiece's normalization, close to NFKC: a double-array
// trie in the format of darts-clone, whose leaves point at replacements.
type charMap struct{ trie, replacements []byte }

func openCharMap(data []byte) charMap {
	end := 4 + order.Uint32(data)
	return charMap{data[4:end], data[end:]}
}

// normalize appends the normal form of s to dst. It follows Hugging Face and
// not SentencePiece: a short cluster is replaced whole, by the rule for its
// shortest prefix, and a longer one a character at a time.
func (m charMap) normalize(dst []byte, s string) []byte {
	const shortCluster = 5
	for clusters := graphemes.FromString(s); clusters.Next(); {
		cluster := clusters.Value()
		if to, found := m.lookUp(cluster); found && len(cluster) <= shortCluster {
			dst = append(dst, to...)
			continue
		}
		for _, r := range cluster {
			if to, found := m.lookUp(string(r)); found {
				dst = append(dst, to...)
			} else {
				dst = utf8.AppendRune(dst, r)
			}
		}
	}
	return dst
}

// lookUp returns the replacement for the shortest prefix of s that has one.
func (m charMap) lookUp(s string) (to []byte, found bool) {
	const isLeaf, hasLeaf, farOffset = 1 << 31, 1 << 8, 1 << 9
	unit := func(at uint32) uint32 { return order.Uint32(m.trie[4*at:]) }
	offset := func(u uint32) uint32 { return u >> 10 << (u & farOffset >> 6) }
	at := offset(unit(0))
	for i := 0; i < len(s) && s[i] != 0; i++ {
		at ^= uint32(s[i])
		u := unit(at)
		if u&(isLeaf|0xFF) != uint32(s[i]) {
			break
		}
		at ^= offset(u)
		if u&hasLeaf != 0 {
			to, _, _ = bytes.Cut(m.replacements[unit(at)&^isLeaf:], []byte{0})
			return to, true
		}
	}
	return nil, false
}
