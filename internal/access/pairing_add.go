package access

import (
	"slices"
	"time"

	"pinza/internal/chat"
)

// Add lets in a sender whom the owner has approved elsewhere.
func (p *Pairings) Add(at chat.Address, sender string) error {
	return p.with(func() error {
		r := Request{From: at, Sender: sender, Code: newCode(), Time: time.Now(), Approved: true}
		if err := p.save(r); err != nil {
			return err
		}
		p.all = append(slices.DeleteFunc(p.all, func(old Request) bool { return old.at(at) && old.Sender == sender }), r)
		return nil
	})
}
