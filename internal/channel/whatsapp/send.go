package whatsapp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

// Send implements channel.Channel. The library returns once the server has
// acknowledged the message.
func (a *Account) Send(ctx context.Context, out channel.Outgoing) (string, error) {
	s, to, err := a.reach(ctx, out.To)
	if err != nil {
		return "", err
	}
	message, err := s.compose(ctx, to, out)
	if err != nil {
		return "", classify(err)
	}
	sent, err := s.client.SendMessage(ctx, to, message, whatsmeow.SendRequestExtra{ID: messageID(out.Key)})
	if err != nil {
		return "", classify(err)
	}
	return sent.ID, nil
}

// Typing implements channel.Channel.
func (a *Account) Typing(ctx context.Context, address chat.Address) error {
	s, to, err := a.reach(ctx, address)
	if err != nil {
		return err
	}
	return s.client.SendChatPresence(ctx, to, types.ChatPresenceComposing, types.ChatPresenceMediaText)
}

// reach finds where a chat is now. As it is being answered, it also counts as read.
func (a *Account) reach(ctx context.Context, address chat.Address) (*session, types.JID, error) {
	to, err := parseChat(address.Chat)
	if err != nil {
		return nil, to, channel.Permanent(err)
	}
	s, err := a.connected(ctx, 0)
	if err != nil {
		return nil, to, err
	}
	if last, ok := s.unread.take(address.Chat); ok {
		_ = s.client.MarkRead(ctx, []types.MessageID{last.id}, time.Now(), last.chat, last.sender) // a courtesy
	}
	if to = s.people.lidOf(ctx, to); to.Server != types.DefaultUserServer {
		return s, to, nil
	}
	found, err := s.client.IsOnWhatsApp(ctx, []string{number(to)})
	if err != nil {
		return nil, to, classify(err)
	}
	if len(found) == 0 || !found[0].IsIn {
		return nil, to, channel.Permanent(fmt.Errorf("%s is not on WhatsApp", number(to)))
	}
	return s, found[0].JID.ToNonAD(), nil
}

func (s *session) compose(ctx context.Context, to types.JID, out channel.Outgoing) (*waE2E.Message, error) {
	text, info := out.Text, &waE2E.ContextInfo{}
	if to.Server == types.GroupServer && strings.Contains(text, "@+") {
		text = mentionPattern().ReplaceAllStringFunc(text, func(mention string) string {
			person, err := parseChat(mention[1:])
			if err != nil || mention[1] != '+' {
				return mention
			}
			person = s.people.lidOf(ctx, person)
			info.MentionedJID = append(info.MentionedJID, person.String())
			return "@" + person.User
		})
	}
	if author, err := parseChat(out.ReplyTo.Sender); err == nil && out.ReplyTo.ID != "" {
		info.StanzaID = &out.ReplyTo.ID
		info.Participant = new(s.people.lidOf(ctx, author).String())
		info.QuotedMessage = &waE2E.Message{Conversation: &out.ReplyTo.Text}
	}
	switch {
	case out.File.Path != "":
		return s.upload(ctx, out.File, text, info)
	case info.StanzaID == nil && info.MentionedJID == nil:
		return &waE2E.Message{Conversation: &text}, nil
	}
	return &waE2E.Message{ExtendedTextMessage: &waE2E.ExtendedTextMessage{Text: &text, ContextInfo: info}}, nil
}

// messageID derives an id from a message's key, so that a phone takes a second
// attempt for the first. It ends in a checksum, by which any Pinza knows such an
// id without keeping a list: its own echo, or another agent in the group.
func messageID(key string) types.MessageID {
	sum := sha256.Sum256([]byte(key))
	return sealed(fmt.Sprintf("%s%X", whatsmeow.WebMessageIDPrefix, sum[:8]))
}

const sealLength = 12

func sealed(start string) string {
	sum := sha256.Sum256([]byte("pinza:" + start))
	return fmt.Sprintf("%s%X", start, sum[:sealLength/2])
}

func isOurs(id types.MessageID) bool {
	return len(id) > sealLength && id == sealed(id[:len(id)-sealLength])
}

// classify says which of the library's errors a retry can mend.
func classify(err error) error {
	var status int
	if iq, ok := errors.AsType[*whatsmeow.IQError](err); ok {
		status = iq.Code
	} else if download, ok := errors.AsType[whatsmeow.DownloadHTTPError](err); ok {
		status = download.StatusCode
	} else if errors.Is(err, whatsmeow.ErrServerReturnedError) { // which has its code only at the end of its text
		status, _ = strconv.Atoi(err.Error()[strings.LastIndexByte(err.Error(), ' ')+1:])
	}
	switch {
	case status == 419 || status == 429:
		return &channel.Error{Err: err, RetryAfter: time.Minute}
	case 400 <= status && status < 500 && status != 408,
		errors.Is(err, whatsmeow.ErrNotInGroup), errors.Is(err, whatsmeow.ErrGroupNotFound), errors.Is(err, whatsmeow.ErrInvalidMediaSHA256):
		return channel.Permanent(err)
	}
	return err
}
