package courier

import (
	"context"
	"strings"
)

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
