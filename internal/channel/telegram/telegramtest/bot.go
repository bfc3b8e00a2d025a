package telegramtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// A Bot is an account on the server.
type Bot struct {
	ID          int64
	Name, Token string // Name is its username

	server   *Server
	updates  []Object // not yet confirmed
	last     int64
	stubborn bool
}

// AddBot makes a bot. Its updates are numbered from 1.
func (s *Server) AddBot(name string) *Bot {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := int64(9001 + len(s.bots))
	b := &Bot{ID: id, Name: name, Token: fmt.Sprintf("%d:secret-of-%s", id, name), server: s}
	s.bots = append(s.bots, b)
	return b
}

func (s *Server) botOf(token string) *Bot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.bots, func(b *Bot) bool { return b.Token == token }); i >= 0 {
		return s.bots[i]
	}
	return nil
}

func (b *Bot) user() Object {
	return Object{"id": b.ID, "is_bot": true, "first_name": b.Name, "username": b.Name, "can_read_all_group_messages": true}
}

// A Message is something that a person, or another bot, writes.
type Message struct {
	ID   int64 // 0: the next
	From int64
	Name string // empty: "User" and the id
	Bot  bool
	Chat int64 // 0: a private chat with From; negative: a group
	// Topic, if not 0, makes the group a forum. 1 is General.
	Topic int64
	Text  string
	Time  time.Time // zero: now

	Photo    []byte
	Document File
	ReplyTo  *Posted
	Extra    Object // more fields of the API's Message
}

// Write gives the same message to each of the bots, and returns its id.
func (s *Server) Write(m Message, bots ...*Bot) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.ID == 0 {
		m.ID = s.nextID()
	}
	for _, b := range bots {
		b.push(s.encode(m))
	}
	return m.ID
}

// Write gives the bot a message, and returns its id.
func (b *Bot) Write(m Message) int64 { return b.server.Write(m, b) }

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (b *Bot) push(message Object) { b.pushUpdate("message", message) }

func (b *Bot) pushUpdate(kind string, content Object) {
	b.last++
	b.updates = append(b.updates, Object{"update_id": b.last, kind: content})
	close(b.server.changed)
	b.server.changed = make(chan struct{})
}

func (s *Server) encode(m Message) Object {
	o := Object{
		"message_id": m.ID, "date": cmp.Or(m.Time, time.Now()).Unix(), "chat": Object{"id": m.From, "type": "private"},
		"from": Object{"id": m.From, "is_bot": m.Bot, "first_name": cmp.Or(m.Name, fmt.Sprint("User", m.From))},
	}
	if m.Chat < 0 {
		o["chat"] = Object{"id": m.Chat, "type": "supergroup", "title": "The group", "is_forum": m.Topic != 0}
	}
	if m.Topic > 1 {
		o["message_thread_id"], o["is_topic_message"] = m.Topic, true
		o["reply_to_message"] = Object{"message_id": m.Topic, "from": s.bots[0].user(), "forum_topic_created": Object{"name": "A topic"}}
	}
	if r := m.ReplyTo; r != nil {
		o["reply_to_message"] = Object{"message_id": r.ID, "from": r.bot.user(), "text": r.Text}
		if m.Chat < 0 && m.Topic <= 1 {
			o["message_thread_id"] = r.ID // a thread of replies, which is no topic
		}
	}
	switch id := fmt.Sprint("file", m.ID); {
	case m.Photo != nil:
		s.files[id] = m.Photo
		o["caption"] = m.Text
		o["photo"] = []Object{{"file_id": "thumbnail"}, {"file_id": id, "file_size": len(m.Photo)}}
	case m.Document.Name != "":
		s.files[id] = m.Document.Data
		o["caption"] = m.Text
		o["document"] = Object{"file_id": id, "file_name": m.Document.Name, "file_size": len(m.Document.Data)}
	default:
		o["text"] = m.Text
	}
	maps.Copy(o, m.Extra)
	return o
}

// Unconfirmed returns how many updates the server still keeps for the bot.
func (b *Bot) Unconfirmed() int {
	b.server.mu.Lock()
	defer b.server.mu.Unlock()
	return len(b.updates)
}

// KeepUpdates makes the server forget no update, so that a poll with no offset
// gets them all again, as if their confirmation had been lost.
func (b *Bot) KeepUpdates() {
	b.server.mu.Lock()
	defer b.server.mu.Unlock()
	b.stubborn = true
}

func (b *Bot) updatesFor(ctx context.Context, call Call) []Object {
	timeout := time.After(time.Duration(call.Int("timeout")) * time.Second)
	for offset := call.Int("offset"); ; {
		b.server.mu.Lock()
		updates := slices.DeleteFunc(slices.Clone(b.updates), func(u Object) bool { return u["update_id"].(int64) < offset })
		if !b.stubborn {
			b.updates = slices.Clone(updates)
		}
		changed := b.server.changed
		b.server.mu.Unlock()
		if len(updates) > 0 {
			return updates[:min(len(updates), 100)]
		}
		select {
		case <-changed:
		case <-timeout:
			return []Object{}
		case <-ctx.Done():
			return nil
		}
	}
}
