package whatsapp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

// envelope returns who wrote where, or nil for what is no message to anyone in
// particular (statuses, newsletters) and for the echo of our own.
func (d directory) envelope(ctx context.Context, info types.MessageInfo) *channel.Incoming {
	if info.Chat == types.StatusBroadcastJID || info.Chat.Server == types.NewsletterServer || info.IsFromMe && isOurs(info.ID) {
		return nil
	}
	sender := d.person(ctx, info.Sender, info.SenderAlt)
	in := &channel.Incoming{Chat: number(sender), Group: info.Chat.Server == types.GroupServer, Time: info.Timestamp, Post: chat.Post{ID: info.ID}}
	in.Sender = channel.Sender{ID: number(sender), Name: info.PushName, Self: info.IsFromMe, Bot: info.Sender.IsBot() || isOurs(info.ID)}
	if sender.Server == types.HiddenUserServer {
		in.Note = "WhatsApp has not told the phone number behind " + in.Sender.ID + "; that id can be allowed in its place"
	} else if lid := d.lidOf(ctx, sender); lid != sender {
		in.Sender.Aliases = []string{number(lid)}
	}
	if other := otherSpelling(in.Sender.ID); other != "" {
		in.Sender.Aliases = append(in.Sender.Aliases, other)
	}
	switch {
	case in.Group:
		in.Chat = number(info.Chat)
	case d.isSelf(info.Chat) && info.IsFromMe:
	case info.IsFromMe:
		in.Chat = number(d.person(ctx, info.Chat, info.RecipientAlt))
		in.Skip = "the account's owner wrote it to someone else"
	}
	return in
}

// incoming translates a message. It returns nil for what calls for no record,
// such as keys, reactions and edits.
func (d directory) incoming(ctx context.Context, e *events.Message, personal bool) *channel.Incoming {
	body := contentOf(e.Message)
	if body.text == "" && body.file == nil || e.IsEdit {
		return nil
	}
	in := d.envelope(ctx, e.Info)
	if in == nil || in.Skip != "" {
		return in // a private conversation leaves no text with us
	}
	in.Personal = personal
	in.Text, in.Mentioned = d.readMentions(ctx, body.text, body.context.GetMentionedJID())
	if body.file != nil && e.IsViewOnce {
		in.Skip = "it may be viewed only once"
	} else if body.file != nil {
		in.Files = []chat.RemoteFile{*body.file}
	}
	if body.context.GetIsForwarded() {
		in.Forward = "?"
	}
	if quoted := body.context.GetStanzaID(); quoted != "" {
		author, _ := types.ParseJID(body.context.GetParticipant())
		in.Quote = chat.Quote{Sender: number(d.person(ctx, author, types.JID{})), Text: contentOf(body.context.GetQuotedMessage()).text}
		// A reply to what the number's owner typed is meant for them.
		in.Mentioned = in.Mentioned || d.isSelf(author) && (!personal || isOurs(quoted))
	}
	return in
}

// unreadable records a message that could not be decrypted, under a key of its
// own: the library asks for it again, and then it comes with the same id.
func (d directory) unreadable(ctx context.Context, e *events.UndecryptableMessage) *channel.Incoming {
	in := d.envelope(ctx, e.Info)
	if in == nil || e.DecryptFailMode == events.DecryptFailHide {
		return nil
	}
	in.Key = e.Info.ID + "/unreadable"
	in.Skip = cmp.Or(in.Skip, "it could not be decrypted, and WhatsApp was asked to send it again")
	return in
}

// readMentions turns the LIDs in a text into phone numbers, and removes a
// mention of this account from its start.
func (d directory) readMentions(ctx context.Context, text string, mentioned []string) (_ string, self bool) {
	if len(mentioned) == 0 {
		return text, false
	}
	people := map[string]types.JID{}
	for _, address := range mentioned {
		if jid, err := types.ParseJID(address); err == nil {
			people["@"+jid.User], self = jid, self || d.isSelf(jid)
		}
	}
	text = mentionPattern().ReplaceAllStringFunc(text, func(mention string) string {
		if person := d.person(ctx, people[mention], types.JID{}); person.Server == types.DefaultUserServer {
			return "@" + number(person)
		}
		return mention
	})
	rest, leading := strings.CutPrefix(strings.TrimSpace(text), "@"+number(d.phone))
	if trimmed := strings.TrimLeft(rest, " \n,:，："); leading && trimmed != "" && trimmed != rest {
		text = trimmed
	}
	return text, self
}

// content is what a message holds, whatever its kind.
type content struct {
	text    string
	file    *chat.RemoteFile
	context *waE2E.ContextInfo
}

func contentOf(m *waE2E.Message) content {
	switch {
	case m == nil:
		return content{}
	case m.ExtendedTextMessage != nil:
		return content{m.ExtendedTextMessage.GetText(), nil, m.ExtendedTextMessage.GetContextInfo()}
	case m.ImageMessage != nil:
		return withFile(m.ImageMessage, m.ImageMessage.GetCaption(), "")
	case m.DocumentMessage != nil:
		return withFile(m.DocumentMessage, m.DocumentMessage.GetCaption(), m.DocumentMessage.GetFileName())
	case m.VideoMessage != nil:
		return withFile(m.VideoMessage, m.VideoMessage.GetCaption(), "")
	case m.AudioMessage != nil:
		return withFile(m.AudioMessage, "", "")
	case m.StickerMessage != nil:
		return content{"[sticker]", nil, m.StickerMessage.GetContextInfo()}
	case m.ContactMessage != nil:
		return content{m.ContactMessage.GetVcard(), nil, m.ContactMessage.GetContextInfo()}
	case m.LocationMessage != nil:
		l := m.LocationMessage
		place := fmt.Sprintf("[location %.6f, %.6f] %s %s", l.GetDegreesLatitude(), l.GetDegreesLongitude(), l.GetName(), l.GetAddress())
		return content{strings.TrimSpace(place), nil, l.GetContextInfo()}
	}
	return content{text: m.GetConversation()}
}
