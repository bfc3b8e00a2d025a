package courier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

// downloadAttempts lets a download outlast a short outage, or the reconnection
// after a restart, without holding up its chat for long.
const downloadAttempts = 6

// Download fetches a file that came with a message, within the account's limit.
func (c *Courier) Download(ctx context.Context, from chat.Address, file chat.RemoteFile) (data []byte, err error) {
	a, ch, err := c.open(from)
	if err != nil {
		return nil, err
	}
	megabytes := cmp.Or(a.spec.Load().MaxMB, 20)
	limit := int64(megabytes * (1 << 20))
	for failures := 1; ; failures++ {
		if file.Size > limit {
			err = channel.ErrTooBig
		} else {
			data, err = ch.Download(ctx, file, limit)
		}
		switch {
		case errors.Is(err, channel.ErrTooBig):
			return nil, fmt.Errorf("%w: the limit is %g MB (mediaMaxMb), or the service's own", err, megabytes)
		case err == nil, channel.IsPermanent(err), failures == downloadAttempts:
			return data, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(backoff(failures)):
		}
	}
}

// ShowCommands gives a running account's menu the commands, if it has one and
// they have changed. It does not wait.
func (c *Courier) ShowCommands(at chat.Address, commands func() []channel.Command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.accounts[at]
	if a == nil || !c.started || c.closing || time.Since(a.menuChecked) < menuInterval {
		return
	}
	a.menuChecked = time.Now()
	c.runners.Go(func() {
		ch, _ := a.channel() // supervise reports a failure
		menu, ok := ch.(channel.Menu)
		if !ok {
			return
		}
		a.menuLock.Lock()
		defer a.menuLock.Unlock()
		if now := commands(); !slices.Equal(now, a.menu) {
			if err := menu.SetCommands(c.ctx, now); err != nil {
				c.log.Debug("the command menu was not set", "account", at.String(), "error", err)
				return
			}
			a.menu = now
		}
	})
}

// menuInterval is how often a busy account's menu is compared with the skills.
const menuInterval = 10 * time.Second
