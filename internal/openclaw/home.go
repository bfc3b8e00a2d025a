package openclaw

import (
	"pinza/internal/chat"
	"pinza/internal/schedule"
	"pinza/internal/session"
)

// A Home takes the records.
type Home interface {
	AddJob(schedule.Job) error
	Pair(at chat.Address, sender string) error
	// AddSession reports false if a conversation of Pinza's own has the key, and force is not set.
	AddSession(s session.Imported, force bool) (bool, error)
}

// Nowhere is the Home of a dry run.
type Nowhere struct{}

// AddJob implements Home.
func (Nowhere) AddJob(schedule.Job) error { return nil }

// Pair implements Home.
func (Nowhere) Pair(chat.Address, string) error { return nil }

// AddSession implements Home.
func (Nowhere) AddSession(session.Imported, bool) (bool, error) { return true, nil }
