// Package channeltest is the conformance suite that every channel passes.
package channeltest

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/markup"
)

// A Service is the far end of one channel: its network, and the people on it.
type Service interface {
	Channel() channel.Channel
	// Write has the same person write to the account. It must not wait for the
	// channel to take the message.
	Write(Letter)
	// Seen returns the messages that the account has sent, oldest first.
	Seen() []Seen
	// Refuse makes the next send fail, for good or for now.
	Refuse(permanent bool)
	// Confirmed reports whether the service was told that every message arrived.
	Confirmed() bool
}

// A Letter is what a person writes.
type Letter struct {
	Text    string
	Group   bool
	Mention bool   // of the account, before Text
	ReplyTo string // the id of a message of the account's
	Image   []byte
	// Document is named report.txt.
	Document []byte
}

// A Seen is a message of the account's, as the service got it.
type Seen struct {
	Text    string // in the channel's markup
	ReplyTo string
	File    []byte
	IsImage bool
}

// Conform checks what the rest of Pinza relies on in a channel.
func Conform(t *testing.T, start func(*testing.T) Service) {
	for name, check := range map[string]func(*run){
		"a DM and its answer":    (*run).direct,
		"mentions in a group":    (*run).group,
		"files come in":          (*run).download,
		"files go out":           (*run).upload,
		"long replies":           (*run).long,
		"refusals are typed":     (*run).refusals,
		"stored, then confirmed": (*run).storeFirst,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := start(t)
			r := &run{T: t, service: service, channel: service.Channel(), inbox: make(chan channel.Incoming, 100)}
			r.start()
			check(r)
		})
	}
}

// A run is one check, and the channel's Sink.
type run struct {
	*testing.T
	service Service
	channel channel.Channel

	inbox    chan channel.Incoming
	up, full atomic.Bool
	refused  atomic.Int32
	sends    int
}

func (r *run) start() {
	var running sync.WaitGroup
	running.Go(func() {
		for ctx := r.Context(); ctx.Err() == nil; time.Sleep(time.Millisecond) {
			_ = r.channel.Run(ctx, r)
		}
	})
	r.Cleanup(running.Wait) // so Run must end with its context
	r.eventually("the channel reports that it is up", r.up.Load)
}

func (r *run) Receive(batch ...channel.Incoming) error {
	if r.full.Load() {
		r.refused.Add(1)
		return errors.New("the disk is full")
	}
	for _, in := range batch {
		r.inbox <- in
	}
	return nil
}

func (r *run) Report(state channel.State, _ string) { r.up.Store(state == channel.Up) }

const patience = time.Minute

func (r *run) eventually(what string, met func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !met(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *run) write(l Letter) channel.Incoming {
	r.Helper()
	r.service.Write(l)
	r.eventually("the message arrives", func() bool { return len(r.inbox) > 0 })
	return <-r.inbox
}

func (r *run) try(to channel.Incoming, out channel.Outgoing) (string, error) {
	r.sends++
	out.To = chat.Address{Chat: to.Chat, Thread: to.Thread}
	out.Key = strings.Repeat("k", r.sends)
	return r.channel.Send(r.Context(), out)
}

func (r *run) send(to channel.Incoming, out channel.Outgoing) (id string, seen Seen) {
	r.Helper()
	before := len(r.service.Seen())
	id, err := r.try(to, out)
	all := r.service.Seen()
	if err != nil || id == "" || len(all) != before+1 {
		r.Fatalf("Send gave id %q and error %v, and the service got %d messages", id, err, len(all)-before)
	}
	return id, all[before]
}

func (r *run) expect(ok bool, what string, got any) {
	r.Helper()
	if !ok {
		r.Errorf("want %s; got %+v", what, got)
	}
}

func (r *run) direct() {
	in, next := r.write(Letter{Text: "¿qué tal? 你好"}), r.write(Letter{Text: "again"})
	r.expect(in.Text == "¿qué tal? 你好" && !in.Group && !r.channel.IsGroup(in.Chat), "the text, in a DM", in)
	r.expect(in.Sender.ID != "" && in.Sender.Name != "" && !in.Sender.Bot, "a person", in.Sender)
	r.expect(time.Since(in.Time).Abs() < time.Hour, "the time of writing", in.Time)
	r.expect(in.Post.ID != "" && in.Key+in.Post.ID != next.Key+next.Post.ID, "ids that differ", next)
	target, _, err := r.channel.Target(" " + in.Chat + " ")
	r.expect(err == nil && target == in.Chat, "the chat to be its own target", target)
	_, _, err = r.channel.Target("no such chat!")
	r.expect(err != nil, "nonsense to be no target", err)
	err = r.channel.Typing(r.Context(), chat.Address{Chat: in.Chat})
	r.expect(err == nil, "typing", err)
	_, seen := r.send(in, channel.Outgoing{Text: "bien", Plain: "bien", ReplyTo: channel.Original{ID: in.Post.ID, Sender: in.Sender.ID}})
	r.expect(seen.Text == "bien" && seen.ReplyTo == in.Post.ID, "a reply", seen)
}

func (r *run) group() {
	in := r.write(Letter{Text: "chatter", Group: true})
	r.expect(in.Group && r.channel.IsGroup(in.Chat) && !in.Mentioned && in.Sender.ID != in.Chat, "chatter in a group", in)
	in = r.write(Letter{Text: "/status", Group: true, Mention: true})
	r.expect(in.Mentioned && in.Text == "/status", "a mention, taken off the text", in)
	id, _ := r.send(in, channel.Outgoing{Text: "fine", Plain: "fine"})
	in = r.write(Letter{Text: "sure?", Group: true, ReplyTo: id})
	r.expect(in.Mentioned && in.Quote.Text == "fine", "a reply to count as a mention", in)
}

// PNG returns a small image.
func PNG() []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, 8, 8)))
	return b.Bytes()
}

func (r *run) download() {
	for _, l := range []Letter{{Text: "look", Image: PNG()}, {Text: "look", Document: []byte("all is well")}} {
		in, want := r.write(l), slices.Concat(l.Image, l.Document)
		if len(in.Files) != 1 {
			r.Fatalf("want one file; got %+v", in)
		}
		r.expect(in.Text == "look" && (l.Document == nil || in.Files[0].Name == "report.txt"), "its caption and name", in)
		data, err := r.channel.Download(r.Context(), in.Files[0], int64(len(want)))
		r.expect(err == nil && bytes.Equal(data, want), "its content", err)
		_, err = r.channel.Download(r.Context(), in.Files[0], int64(len(want))-1)
		r.expect(errors.Is(err, channel.ErrTooBig), "ErrTooBig", err)
	}
}

func (r *run) upload() {
	in := r.write(Letter{Text: "send it"})
	for mime, data := range map[string][]byte{"image/png": PNG(), "text/plain": []byte("all is well")} {
		file := chat.Attachment{Path: filepath.Join(r.TempDir(), "file"), MIME: mime, Name: "informe año"}
		r.expect(os.WriteFile(file.Path, data, 0o600) == nil, "a scratch file", file)
		_, seen := r.send(in, channel.Outgoing{Text: "here", Plain: "here", File: file})
		r.expect(bytes.Equal(seen.File, data) && seen.Text == "here" && seen.IsImage == (mime == "image/png"), "the file and its caption", seen)
	}
	_, err := r.try(in, channel.Outgoing{File: chat.Attachment{Path: filepath.Join(r.TempDir(), "gone")}})
	r.expect(channel.IsPermanent(err), "a missing file to fail for good", err)
}

func (r *run) long() {
	in, traits := r.write(Letter{Text: "go on"}), r.channel.Traits()
	lines := traits.MaxText / 4
	markdown := strings.Repeat("**a<b** 😀\n", lines) + "```go\n" + strings.Repeat("x := 😀\n", lines) + "```"
	emoji := 0
	for _, part := range markup.Parse(markdown).Split(traits.Markup, traits.MaxText) {
		_, seen := r.send(in, channel.Outgoing{Text: part.Text, Plain: part.Plain})
		r.expect(markup.Units(seen.Text) <= traits.MaxText && !strings.Contains(seen.Text, "**"), "a part that fits, in the channel's markup", len(seen.Text))
		emoji += strings.Count(seen.Text, "😀")
	}
	r.expect(emoji == 2*lines, "every line", emoji)
}

func (r *run) refusals() {
	in, out := r.write(Letter{Text: "hi"}), channel.Outgoing{Text: "hello", Plain: "hello"}
	for _, permanent := range []bool{false, true} {
		r.service.Refuse(permanent)
		_, err := r.try(in, out)
		r.expect(err != nil && channel.IsPermanent(err) == permanent, "the right kind of error", err)
	}
	r.send(in, out)
	ctx, cancel := context.WithCancel(r.Context())
	cancel()
	out.To = chat.Address{Chat: in.Chat}
	_, err := r.channel.Send(ctx, out)
	r.expect(!channel.IsPermanent(err), "a cancelled send to be tried again", err)
}

func (r *run) storeFirst() {
	r.full.Store(true)
	r.service.Write(Letter{Text: "keep me"})
	r.eventually("the channel tries to store it", func() bool { return r.refused.Load() > 0 })
	r.expect(!r.service.Confirmed(), "no confirmation of what was not stored", true)
}
