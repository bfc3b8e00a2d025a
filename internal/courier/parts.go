package courier

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"pinza/internal/channel"
	"pinza/internal/mailbox"
	"pinza/internal/markup"
)

// attempt sends a letter's next part, cutting it into parts first if they are
// nil. A wait, with an error or without, is how long it cannot be tried.
func (c *Courier) attempt(p *parcel, parts *[]channel.Outgoing) (wait time.Duration, err error) {
	a, ch, err := c.open(p.To)
	if err != nil {
		return 0, err
	}
	if ch.Traits().Connected && c.connecting(a) {
		return maxBackoff, nil
	}
	spec := a.spec.Load()
	if *parts == nil {
		*parts = cut(p.Letter, ch.Traits(), spec.MaxText)
	}
	if p.Sent >= len(*parts) {
		c.dropDraft(p, ch)
		return 0, nil
	}
	if wait := a.pace.take(time.Now(), spec.RateLimit, p.To.Chat, ch.IsGroup(p.To.Chat), false); wait > 0 {
		return wait, nil
	}
	if err = c.send(p, ch, (*parts)[p.Sent]); err == nil {
		p.Sent++
	} else if wait = channel.RetryAfter(err); wait > 0 {
		a.pace.hold(time.Now(), p.To.Chat, wait)
	}
	return wait, err
}

// connecting runs an account that cannot send otherwise, and reports whether
// it is too early to try.
func (c *Courier) connecting(a *account) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accounts[a.address] == a {
		c.run(a)
	}
	return a.health.State == channel.Starting
}

// send puts the first part in place of the draft, if there is one and it can.
func (c *Courier) send(p *parcel, ch channel.Channel, part channel.Outgoing) error {
	if part.File.Path != "" {
		if info, err := os.Stat(part.File.Path); err == nil && info.Size() > ch.Traits().MaxFileBytes {
			return channel.Permanent(fmt.Errorf("%s is over the channel's limit of %d MB", part.File.Name, ch.Traits().MaxFileBytes>>20))
		}
	}
	if editor, ok := ch.(channel.Editor); ok && p.Sent == 0 && p.Draft != "" && part.File.Path == "" {
		if err := editor.Edit(c.ctx, p.Draft, part); !channel.IsPermanent(err) {
			return err
		}
	}
	c.dropDraft(p, ch)
	_, err := ch.Send(c.ctx, part)
	return err
}

func (c *Courier) dropDraft(p *parcel, ch channel.Channel) {
	if editor, ok := ch.(channel.Editor); ok && p.Sent == 0 && p.Draft != "" {
		_ = editor.Delete(c.ctx, p.To, p.Draft) // it may be gone, and is no reason to hold a reply
		p.Draft = ""
	}
}

// cut returns a letter's parts: its text and then its files, or the text as
// the first file's caption if it is short.
func cut(l mailbox.Letter, traits channel.Traits, maxText int) []channel.Outgoing {
	text := markup.Literal(l.Text)
	if !l.Plain {
		text = markup.Parse(l.Text)
	}
	parts := []channel.Outgoing{}
	if traits.Raw {
		parts = append(parts, channel.Outgoing{Text: l.Text})
	} else {
		for _, part := range text.Split(traits.Markup, textLimit(traits, maxText)) {
			parts = append(parts, channel.Outgoing{Text: part.Text, Plain: part.Plain})
		}
	}
	for i, file := range l.Files {
		if i == 0 && len(parts) == 1 && l.Draft == "" && markup.Units(parts[0].Text) <= traits.MaxCaption {
			parts[0].File = file
			continue
		}
		parts = append(parts, channel.Outgoing{File: file})
	}
	for i := range parts {
		parts[i].To, parts[i].Key = l.To, fmt.Sprintf("%d.%d.%d", l.Time.UnixMilli(), l.ID, i)
	}
	if len(parts) > 0 {
		parts[0].ReplyTo, parts[len(parts)-1].Buttons = l.ReplyTo, l.Buttons
	}
	return parts
}

func textLimit(traits channel.Traits, configured int) int {
	return min(traits.MaxText, cmp.Or(configured, traits.MaxText))
}
