package access

import (
	"sync"

	"pinza/internal/chat"
)

// MaxBotTurns is how many messages from bots a thread gets answered before a
// person must write.
const MaxBotTurns = 6

// Loops keeps bots from answering each other for ever. The zero value is ready.
type Loops struct {
	mu    sync.Mutex
	turns map[chat.Address]int
}

// Allow counts a message, and reports whether it may be answered. All accounts
// share one count, since they may be the very bots.
func (l *Loops) Allow(at chat.Address, fromBot bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	at.Account = ""
	if !fromBot {
		delete(l.turns, at)
		return true
	}
	if l.turns == nil {
		l.turns = map[chat.Address]int{}
	}
	l.turns[at]++
	return l.turns[at] <= MaxBotTurns
}
