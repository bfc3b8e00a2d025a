package courier

import (
	"context"
	"strings"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

// OwnChat returns where the person whose account it is writes to themselves, or "".
func (c *Courier) OwnChat(account chat.Address) string {
	_, ch, _ := c.open(account) // an account that cannot be opened has none
	if personal, ok := ch.(channel.Personal); ok {
		return personal.OwnChat()
	}
	return ""
}

// Await waits, as Deliver does, for the letters whose keys start with prefix.
func (c *Courier) Await(ctx context.Context, prefix string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var parcels []*parcel
	c.mu.Lock()
	for _, l := range c.lines {
		for _, p := range l.parcels {
			if strings.HasPrefix(p.Key, prefix) {
				c.work(l)
				parcels = append(parcels, p)
			}
		}
	}
	c.mu.Unlock()
	for _, p := range parcels {
		select {
		case <-p.told:
		case <-ctx.Done():
		}
	}
}
