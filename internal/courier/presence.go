package courier

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/markup"
	"pinza/internal/text"
)

const (
	// quietFor is how long a turn runs unseen. Most that need no model end sooner.
	quietFor     = 400 * time.Millisecond
	draftEvery   = 750 * time.Millisecond
	typingEvery  = 4 * time.Second
	draftTimeout = 15 * time.Second
	// minDraft is enough characters to be worth a notification, and more than a
	// request for silence has.
	minDraft = 20
)

// A Presence shows a chat that its turn is under way: as typing and, where a
// message can be edited, as the reply so far. None of it is needed for the
// reply to arrive, so failures only end it.
type Presence struct {
	To      chat.Address
	ReplyTo chat.Original
	Draft   string              // the message that shows the reply so far, if any
	Visible func(string) string // what people may see of a model's text
	Drafted func(id string) error

	courier *Courier
	timer   *time.Timer
	cancel  context.CancelFunc
	done    chan struct{}

	mu     sync.Mutex
	text   strings.Builder
	hushed bool
	shown  string
}

// Attend starts p. Call End when its turn does.
func (c *Courier) Attend(ctx context.Context, p *Presence) {
	ctx, p.cancel = context.WithCancel(ctx)
	p.courier, p.done = c, make(chan struct{})
	p.timer = time.AfterFunc(quietFor, func() {
		defer close(p.done)
		if a, ch, err := c.open(p.To); err == nil {
			p.show(ctx, a, ch)
		}
	})
}

// Emit follows the turn's progress.
func (p *Presence) Emit(event chat.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Kind {
	case chat.TextEvent:
		p.text.WriteString(event.Text)
	case chat.RetractEvent, chat.ToolEvent:
		p.text.Reset()
	}
}

// Hush stops streaming, for a turn whose reply may turn out to be a repeat.
func (p *Presence) Hush() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hushed = true
}

// End returns the draft that the reply must replace, or "".
func (p *Presence) End() (draft string) {
	p.cancel()
	if !p.timer.Stop() {
		<-p.done
	}
	return p.Draft
}

func (p *Presence) show(ctx context.Context, a *account, ch channel.Channel) {
	var typed time.Time
	_, streams := ch.(channel.Editor)
	for tick := time.Tick(draftEvery); ; {
		if time.Since(typed) >= typingEvery-draftEvery {
			typed = time.Now()
			_ = ch.Typing(ctx, p.To)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if streams && a.spec.Load().Streaming.Mode != "off" && ctx.Err() == nil {
			if err := p.stream(a, ch); err != nil {
				a.pace.hold(time.Now(), p.To.Chat, channel.RetryAfter(err))
				streams = false
			}
		}
	}
}

// stream brings the draft up to date, unless that would pass a letter or use
// up the room that letters need.
func (p *Presence) stream(a *account, ch channel.Channel) (err error) {
	const more = " …"
	c, spec, traits := p.courier, a.spec.Load(), ch.Traits()
	p.mu.Lock()
	written, hushed := p.text.String(), p.hushed
	p.mu.Unlock()
	written = p.Visible(text.Head(written, 2*traits.MaxText))
	parts := markup.Parse(written).Split(traits.Markup, textLimit(traits, spec.MaxText)-markup.Units(more))
	if hushed || text.Len(written) < minDraft || len(parts) == 0 || parts[0].Text == p.shown || c.busy(p.To) ||
		a.pace.take(time.Now(), spec.RateLimit, p.To.Chat, ch.IsGroup(p.To.Chat), true) > 0 {
		return nil
	}
	// Not the turn's context: a send cut off by its end would leave a stray message.
	ctx, cancel := context.WithTimeout(c.ctx, draftTimeout)
	defer cancel()
	p.shown = parts[0].Text
	out := channel.Outgoing{To: p.To, Text: parts[0].Text + more, Plain: parts[0].Plain + more, ReplyTo: p.ReplyTo}
	if p.Draft != "" {
		return ch.(channel.Editor).Edit(ctx, p.Draft, out)
	}
	if p.Draft, err = ch.Send(ctx, out); err != nil || p.Draft == "" {
		return cmp.Or(err, errors.New("the draft got no id"))
	}
	return p.Drafted(p.Draft)
}

func (c *Courier) busy(to chat.Address) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lines[chatOf(to)] != nil
}
