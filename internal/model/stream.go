package model

import (
	"sync"
	"time"

	"pinza/internal/chat"
)

// openingDelay holds back an answer's first words. Some templates open the
// reasoning themselves, so that only a later </think> shows what they were.
const openingDelay = 250 * time.Millisecond

// An answerStream passes on the part of a model's text that is sure enough to
// be the answer, as events.
type answerStream struct {
	emit func(chat.Event) // nil if nobody watches
	// opensUntagged is set for a model known to reason with no opening tag.
	opensUntagged bool

	mu       sync.Mutex
	filter   answerFilter
	shown    int // bytes of the answer that were emitted
	discards int
	opening  *time.Timer
	open     bool
	closed   bool
}

func (s *answerStream) write(chunk string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filter.write(chunk)
	if s.emit == nil {
		return
	}
	if s.opening == nil && !s.opensUntagged {
		s.opening = time.AfterFunc(openingDelay, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.open = true
			s.advance()
		})
	}
	s.advance()
}

func (s *answerStream) advance() {
	if s.closed {
		return
	}
	if s.filter.discards != s.discards {
		s.discards, s.open = s.filter.discards, true
		s.retract()
	}
	if s.open && (s.shown > 0 || !mayBeTextCall(s.filter.text())) {
		s.show()
	}
}

func (s *answerStream) show() {
	if answer := s.filter.text(); len(answer) > s.shown && s.emit != nil {
		s.emit(chat.Event{Kind: chat.TextEvent, Text: string(answer[s.shown:])})
		s.shown = len(answer)
	}
}

func (s *answerStream) retract() {
	if s.shown > 0 {
		s.emit(chat.Event{Kind: chat.RetractEvent})
		s.shown = 0
	}
}

// close ends the stream and returns the whole answer. The caller then shows
// the rest of it, or retracts it.
func (s *answerStream) close() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opening != nil {
		s.opening.Stop()
	}
	s.closed = true
	s.filter.close()
	return string(s.filter.text())
}
