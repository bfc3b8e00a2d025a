package telegram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

// generalTopic is the topic of a forum's messages that are in no other.
const generalTopic = "1"

type update struct {
	ID      int64    `json:"update_id"`
	Message *message `json:"message"`
	Press   *press   `json:"callback_query"`
}

type message struct {
	ID       int64    `json:"message_id"`
	ThreadID int64    `json:"message_thread_id"`
	InTopic  bool     `json:"is_topic_message"`
	From     user     `json:"from"`
	AsChat   *room    `json:"sender_chat"`
	Chat     room     `json:"chat"`
	Date     int64    `json:"date"`
	Text     string   `json:"text"`
	Caption  string   `json:"caption"`
	Entities []entity `json:"entities"`
	Captions []entity `json:"caption_entities"`
	ReplyTo  *message `json:"reply_to_message"`
	Forward  *struct {
		Date   int64  `json:"date"`
		User   user   `json:"sender_user"`
		Name   string `json:"sender_user_name"`
		AsChat room   `json:"sender_chat"`
		Chat   room   `json:"chat"`
	} `json:"forward_origin"`
	TopicCreated *struct{} `json:"forum_topic_created"`

	Photo     []file `json:"photo"` // from the smallest size to the largest
	Document  *file  `json:"document"`
	Audio     *file  `json:"audio"`
	Voice     *file  `json:"voice"`
	Video     *file  `json:"video"`
	VideoNote *file  `json:"video_note"`
	Sticker   *struct {
		Emoji string `json:"emoji"`
	} `json:"sticker"`
	Location *struct {
		Latitude  float64 `json:"latitude"`
		Longitude float64 `json:"longitude"`
	} `json:"location"`
	Contact *struct {
		Name  string `json:"first_name"`
		Phone string `json:"phone_number"`
	} `json:"contact"`
}

type user struct {
	ID          int64  `json:"id"`
	IsBot       bool   `json:"is_bot"`
	FirstName   string `json:"first_name"`
	LastName    string `json:"last_name"`
	Username    string `json:"username"`
	ReadsGroups bool   `json:"can_read_all_group_messages"`
}

type room struct {
	ID      int64  `json:"id"`
	Type    string `json:"type"`
	Title   string `json:"title"`
	IsForum bool   `json:"is_forum"`
}

type entity struct {
	User user   `json:"user"` // mentioned by name
	URL  string `json:"url"`  // behind the text
}

type file struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name"`
	MIME string `json:"mime_type"`
	Size int64  `json:"file_size"`
	Path string `json:"file_path"`
}

// incoming translates an update, unless nobody said anything in it.
func (b *Bot) incoming(u update) (in channel.Incoming, ok bool) {
	m := cmp.Or(u.Message, u.Press.typed())
	if m == nil {
		return in, false
	}
	// Another bot numbers the same chat's messages from 1 again.
	botID, _, _ := strings.Cut(b.token, ":")
	if botID == b.token {
		botID = decimal(b.me.ID)
	}
	in = channel.Incoming{
		Key: fmt.Sprintf("%s.%d.%d", botID, u.ID, m.ID), Chat: decimal(m.Chat.ID), Thread: m.thread(),
		Group: m.Chat.Type == "group" || m.Chat.Type == "supergroup", Sender: m.sender(),
		Post: chat.Post{ID: decimal(m.ID), Title: m.Chat.Title, Files: m.files()},
	}
	if m.Date > 0 {
		in.Time = time.Unix(m.Date, 0)
	}
	if f := m.Forward; f != nil {
		in.Forward = fmt.Sprintf("%d%s:%d", cmp.Or(f.User.ID, f.AsChat.ID, f.Chat.ID), f.Name, f.Date)
	}
	in.Text, in.Mentioned, in.ForOther = address(m.words(), b.me.Username)
	for _, e := range slices.Concat(m.Entities, m.Captions) {
		in.Mentioned = in.Mentioned || e.User.ID == b.me.ID
		if e.URL != "" {
			in.Text += "\n" + e.URL
		}
	}
	// Every message in a topic "replies" to the one that created it.
	if r := m.ReplyTo; r != nil && r.TopicCreated == nil {
		in.Mentioned = in.Mentioned || r.From.ID == b.me.ID
		in.Quote = chat.Quote{Sender: r.sender().Name, Text: r.words()}
		if in.Files == nil {
			in.Files = r.files() // "what is this?" under a photo
		}
	}
	return in, in.Text != "" || m.files() != nil
}

// thread returns the topic. A reply has a thread id even where it is in none.
func (m *message) thread() string {
	switch {
	case m.InTopic && m.ThreadID != 0:
		return decimal(m.ThreadID)
	case m.Chat.IsForum:
		return generalTopic
	}
	return ""
}

func (m *message) sender() channel.Sender {
	if m.AsChat != nil { // an anonymous admin or a channel, for whom From is a stand-in
		return channel.Sender{ID: decimal(m.AsChat.ID), Name: m.AsChat.Title}
	}
	name := strings.TrimSpace(m.From.FirstName + " " + m.From.LastName)
	return channel.Sender{ID: decimal(m.From.ID), Name: cmp.Or(name, m.From.Username), Bot: m.From.IsBot}
}

func (m *message) words() string {
	switch {
	case m.Sticker != nil:
		return "[Sticker " + m.Sticker.Emoji + "]"
	case m.Location != nil:
		return fmt.Sprintf("[Location %.6f, %.6f]", m.Location.Latitude, m.Location.Longitude)
	case m.Contact != nil:
		return "[Contact " + m.Contact.Name + " " + m.Contact.Phone + "]"
	}
	return cmp.Or(m.Text, m.Caption)
}

func (m *message) files() []chat.RemoteFile {
	if n := len(m.Photo); n > 0 {
		return []chat.RemoteFile{{Ref: m.Photo[n-1].ID, Name: "photo.jpg", MIME: "image/jpeg", Size: m.Photo[n-1].Size}}
	}
	if f := cmp.Or(m.Document, m.Audio, m.Voice, m.Video, m.VideoNote); f != nil {
		return []chat.RemoteFile{{Ref: f.ID, Name: f.Name, MIME: f.MIME, Size: f.Size}}
	}
	return nil
}

// address finds out whom a text is for, and takes our name off its start or
// off its command.
func address(text, username string) (rest string, mentioned, forOther bool) {
	if strings.HasPrefix(text, "/") {
		end := 1 + nameLength(text[1:])
		if after, ok := strings.CutPrefix(text[end:], "@"); ok {
			n := nameLength(after)
			if !strings.EqualFold(after[:n], username) {
				return text, false, true
			}
			return text[:end] + after[n:], true, false
		}
	}
	for i := range len(text) {
		if text[i] != '@' || i > 0 && nameLength(text[i-1:i]) > 0 { // the second is an e-mail address
			continue
		}
		end := i + 1 + nameLength(text[i+1:])
		if username == "" || !strings.EqualFold(text[i+1:end], username) {
			continue
		}
		if i == 0 {
			text = cmp.Or(strings.TrimLeft(text[end:], " \n,:，："), text)
		}
		return text, true, false
	}
	return text, false, false
}

// nameLength returns how many of the first bytes of s could be a username or a command.
func nameLength(s string) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r < utf8.RuneSelf && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r))
	}))
}
