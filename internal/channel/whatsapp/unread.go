package whatsapp

import (
	"sync"

	"go.mau.fi/whatsmeow/types"
)

const maxUnreadChats = 1000

// unread holds each chat's latest message until the chat is answered. To mark
// it read on arrival would also do so in the owner's private conversations.
type unread struct {
	mu    sync.Mutex
	chats map[string]receipt
}

type receipt struct {
	chat, sender types.JID
	id           types.MessageID
}

func (u *unread) add(chat string, source types.MessageSource, id types.MessageID) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.chats == nil || len(u.chats) >= maxUnreadChats {
		u.chats = map[string]receipt{}
	}
	u.chats[chat] = receipt{source.Chat, source.Sender, id}
}

func (u *unread) take(chat string) (receipt, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	last, ok := u.chats[chat]
	delete(u.chats, chat)
	return last, ok
}
