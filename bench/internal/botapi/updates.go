// Package botapi is what the benchmarks' Telegram servers share. Unlike the
// tests' server it keeps nothing that is confirmed, and so never slows down.
package botapi

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
)

// Updates is a bot's queue.
type Updates struct {
	mu      sync.Mutex
	pending []string
	firstID int // of pending
	arrived chan struct{}
}

// NewUpdates returns an empty queue.
func NewUpdates() *Updates { return &Updates{firstID: 1, arrived: make(chan struct{})} }

// Post writes to the bot in a private chat.
func (u *Updates) Post(chat, messageID int64, text string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.pending = append(u.pending, fmt.Sprintf(`{"update_id":%d,"message":{"message_id":%d,"date":%d,"text":%q,`+
		`"from":{"id":%d,"is_bot":false,"first_name":"User"},"chat":{"id":%[5]d,"type":"private"}}}`,
		u.firstID+len(u.pending), messageID, time.Now().Unix(), text, chat))
	close(u.arrived)
	u.arrived = make(chan struct{})
}

// Poll returns the result of getUpdates, once there is one.
func (u *Updates) Poll(ctx context.Context, offset int) string {
	for {
		batch, arrived := u.from(offset)
		if batch != "" {
			return "[" + batch + "]"
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return "[]"
		}
	}
}

func (u *Updates) from(offset int) (batch string, arrived <-chan struct{}) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if confirmed := min(offset-u.firstID, len(u.pending)); confirmed > 0 {
		u.pending = u.pending[confirmed:]
		u.firstID += confirmed
	}
	return strings.Join(u.pending[:min(len(u.pending), 100)], ","), u.arrived
}
