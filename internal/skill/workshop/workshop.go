// Package workshop keeps an agent from changing a live skill. Whatever it writes
// there, with a tool or a command, becomes a proposal that the owner can apply.
package workshop

import (
	"log/slog"
	"sync"
)

// A Shop holds the proposals of one state folder, and watches over skills while
// commands run. It reads nothing until it is used.
type Shop struct {
	Dir string
	Log *slog.Logger

	mu        sync.Mutex
	guards    map[string]*guard
	recovered bool
}

// Settle puts back what running commands have changed, or what one had changed
// when Pinza was killed. Call it before reading skills.
func (s *Shop) Settle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle()
}

func (s *Shop) settle() {
	if !s.recovered {
		s.recovered = true
		s.recover()
	}
	for _, g := range s.guards {
		if g.commands > 0 {
			s.restore(g, false)
		}
	}
}

// AsOwner makes a change to skills that stands, whatever commands are running.
func (s *Shop) AsOwner(change func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle()
	err := change()
	for _, g := range s.guards {
		if g.commands > 0 {
			if err := g.approve(); err != nil {
				s.Log.Error("the approved skills could not be noted", "error", err)
			}
		}
	}
	return err
}
