package minilm

import (
	"math"

	"pinza/internal/embed"
	"pinza/internal/embed/minilm/kernel"
)

// A pass runs windows through the network, maxTokens of their tokens at most.
// They lie one after another, so no work is spent on padding.
type pass struct {
	kernel.Set
	scratch kernel.Scratch

	state, change     [maxTokens * width]float32
	query, key, value [maxTokens * width]float32
	wide              [maxTokens * wideWidth]float32
	keys              [headWidth * maxTokens]float32 // one head's, transposed
	scores            [maxTokens]float32
	row               [rowSize]byte
}

// run sets each of vectors to the meaning of the window beside it.
func (p *pass) run(m *model, windows [][]int32, vectors []embed.Vector) error {
	n := 0
	for _, ids := range windows {
		for position, id := range ids {
			token := p.state[n*width:][:width]
			if err := m.file.readWord(token, id, &p.row); err != nil {
				return err
			}
			p.AddNorm(token, m.positions[position*width:], m.norm.gain, m.norm.bias)
			n++
		}
	}
	for i := range m.layers {
		p.layer(&m.layers[i], windows, n)
	}
	rest := p.state[:]
	for w, ids := range windows {
		sum := make([]float32, width)
		for range ids {
			for i, x := range rest[:width] {
				sum[i] += x
			}
			rest = rest[width:]
		}
		vectors[w] = embed.Unit(sum)
	}
	return nil
}

func (p *pass) layer(l *layer, windows [][]int32, tokens int) {
	state, wide := p.state[:tokens*width], p.wide[:tokens*wideWidth]
	p.Multiply(p.query[:], state, l.query, &p.scratch)
	p.Multiply(p.key[:], state, l.key, &p.scratch)
	p.Multiply(p.value[:], state, l.value, &p.scratch)
	first := 0
	for _, ids := range windows {
		for head := 0; head < width; head += headWidth {
			p.attend(first*width+head, len(ids))
		}
		first += len(ids)
	}
	p.Multiply(p.change[:], p.query[:tokens*width], l.attended, &p.scratch)
	p.applyChange(l.attentionNorm, tokens)

	p.Multiply(wide, state, l.widen, &p.scratch)
	p.GELU(wide)
	p.Multiply(p.change[:], wide, l.narrow, &p.scratch)
	p.applyChange(l.outputNorm, tokens)
}

// attend runs the head that starts at an offset, for a window of n tokens.
// What each token gathers takes the place of its query.
func (p *pass) attend(offset, n int) {
	for t := range n {
		for i, x := range (*[headWidth]float32)(p.key[offset+t*width:]) {
			p.keys[i*maxTokens+t] = x
		}
	}
	scores := p.scores[:(n+kernel.Lanes-1)/kernel.Lanes*kernel.Lanes]
	for t := range n {
		query := p.query[offset+t*width:][:headWidth]
		for from := 0; from < n; from += kernel.MixWidth {
			p.Mix(p.scores[from:], query, p.keys[from:], maxTokens)
		}
		for i := n; i < len(scores); i++ {
			scores[i] = -math.MaxFloat32
		}
		p.Softmax(scores)
		p.Mix(query, scores[:n], p.value[offset:], width)
	}
}

func (p *pass) applyChange(n norm, tokens int) {
	for t := range tokens {
		p.AddNorm(p.state[t*width:][:width], p.change[t*width:], n.gain, n.bias)
	}
}
