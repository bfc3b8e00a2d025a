package telegram

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"pinza/internal/channel"
)

const (
	pollSeconds = 25
	// A server that answers a poll at once is asked again after a pause, which
	// grows between these.
	minPause, maxPause = 5 * time.Millisecond, 250 * time.Millisecond
	// offsetLife is well below the idle week after which Telegram numbers updates
	// afresh. An old offset could then confirm ones that we never saw.
	offsetLife = 24 * time.Hour
)

// Run implements channel.Channel.
//
// No offset is stored. Telegram repeats whatever was not confirmed and the
// inbox knows a repeat, so a restart needs none, and a new token inherits none.
func (b *Bot) Run(ctx context.Context, sink channel.Sink) error {
	if b.me.ID == 0 {
		if err := b.call(ctx, "getMe", struct{}{}, &b.me); err != nil {
			return b.explain(ctx, err)
		}
		sink.Report(channel.Up, b.describe())
	}
	// The first poll is short, so that the end of an outage is soon known.
	for pause, seconds := minPause, 1; ; seconds = pollSeconds {
		start := time.Now()
		n, err := b.poll(ctx, sink, seconds)
		if err != nil {
			return b.explain(ctx, err)
		}
		sink.Report(channel.Up, b.describe())
		if n > 0 || time.Since(start) > maxPause {
			pause = minPause
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			pause = min(2*pause, maxPause)
		}
	}
}

// poll stores one batch, and returns how many of its updates were new. The
// next poll makes Telegram forget them, so they must be on disk before it.
func (b *Bot) poll(ctx context.Context, sink channel.Sink, seconds int) (n int, err error) {
	if time.Since(b.updated) > offsetLife {
		b.offset = 0
	}
	var updates []update
	err = b.call(ctx, "getUpdates", struct {
		Offset  int64    `json:"offset,omitempty"`
		Timeout int      `json:"timeout"`
		Allowed []string `json:"allowed_updates"`
	}{b.offset, seconds, []string{"message", "callback_query"}}, &updates)
	if err != nil || len(updates) == 0 {
		return 0, err
	}
	var batch []channel.Incoming
	for _, u := range updates {
		if in, ok := b.incoming(u); ok {
			batch = append(batch, in)
		}
	}
	if err := sink.Receive(batch...); err != nil {
		return 0, fmt.Errorf("store messages: %w", err)
	}
	for _, u := range updates {
		b.acknowledge(ctx, u.Press)
	}
	if next := updates[len(updates)-1].ID + 1; next != b.offset {
		b.offset, b.updated, n = next, time.Now(), len(updates)
	}
	return n, nil
}

func (b *Bot) describe() string {
	if !b.me.ReadsGroups {
		return "@" + b.me.Username + "; privacy mode is on, so in groups it gets only commands and replies unless it is an admin"
	}
	return "@" + b.me.Username
}

// explain adds the next step to an error. It is never permanent: asking again
// costs little, and a proxy in between may have been the one to refuse.
func (b *Bot) explain(ctx context.Context, err error) error {
	switch e := refusal(err); {
	case e.Code == http.StatusUnauthorized, e.Code == http.StatusNotFound:
		err = fmt.Errorf("%w; check botToken", err)
	case e.Code == http.StatusConflict && strings.Contains(e.Description, "webhook"):
		if b.call(ctx, "deleteWebhook", struct{}{}, nil) == nil {
			err = fmt.Errorf("%w; the webhook has now been removed", err)
		}
	case e.Code == http.StatusConflict:
		err = fmt.Errorf("%w; another program is using this bot, so stop it or give Pinza a bot of its own", err)
	}
	return &channel.Error{Err: err, RetryAfter: channel.RetryAfter(err)}
}

// Check asks Telegram whether it knows the bot. It takes no update from whoever polls.
func (b *Bot) Check(ctx context.Context) error {
	if err := b.call(ctx, "getMe", struct{}{}, new(user)); err != nil {
		return b.explain(ctx, err)
	}
	return nil
}
