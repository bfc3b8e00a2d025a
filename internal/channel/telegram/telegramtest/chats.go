package telegramtest

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

// A Posted is a bot's message, as the chat shows it now.
type Posted struct {
	ID, Chat int64
	Bot      string
	Topic    int64  // 0: none was named
	Text     string // as people read it
	HTML     string // as it was sent, if with markup
	Photo    bool
	File     File
	ReplyTo  int64
	Buttons  map[string]string // each one's data, by its label
	Edits    int
	Time     time.Time

	bot *Bot
}

// Posted returns what the bots have said in a chat, or in all if chat is 0.
func (s *Server) Posted(chat int64) (posted []Posted) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.posted {
		if chat == 0 || p.Chat == chat {
			posted = append(posted, *p)
		}
	}
	return posted
}

// Texts returns the Text of each of Posted.
func (s *Server) Texts(chat int64) (texts []string) {
	for _, p := range s.Posted(chat) {
		texts = append(texts, p.Text)
	}
	return texts
}

// Relay gives a bot's message to other bots, as Telegram does in bot-to-bot mode.
func (s *Server) Relay(p Posted, bots ...*Bot) {
	s.Write(Message{ID: p.ID, From: p.bot.ID, Name: p.Bot, Bot: true, Chat: p.Chat, Topic: p.Topic, Text: p.Text}, bots...)
}

func badRequest(why string) *Fault { return &Fault{Code: 400, Description: "Bad Request: " + why} }

func (s *Server) apply(bot *Bot, call Call) (any, *Fault) {
	switch call.Method {
	case "getMe":
		return bot.user(), nil
	case "sendMessage", "sendPhoto", "sendDocument":
		return s.post(bot, call)
	case "editMessageText", "deleteMessage":
		return s.change(bot, call)
	case "getFile":
		id := call.String("file_id")
		if s.files[id] == nil {
			return nil, badRequest("invalid file_id")
		}
		return Object{"file_id": id, "file_size": len(s.files[id]), "file_path": "files/" + id}, nil
	}
	return true, nil
}

func (s *Server) post(bot *Bot, call Call) (any, *Fault) {
	p := &Posted{ID: s.nextID(), Chat: call.Int("chat_id"), Bot: bot.Name, Topic: call.Int("message_thread_id"),
		Photo: call.Method == "sendPhoto", File: call.File, Time: call.Time, bot: bot}
	if reply, ok := call.Params["reply_parameters"].(Object); ok {
		p.ReplyTo = Call{Params: reply}.Int("message_id")
	}
	if fault := s.setText(p, call); fault != nil {
		return nil, fault
	}
	s.posted = append(s.posted, p)
	return Object{"message_id": p.ID, "date": p.Time.Unix(), "chat": Object{"id": p.Chat}}, nil
}

func (s *Server) change(bot *Bot, call Call) (any, *Fault) {
	i := slices.IndexFunc(s.posted, func(p *Posted) bool {
		return p.ID == call.Int("message_id") && p.Chat == call.Int("chat_id") && p.bot == bot
	})
	switch {
	case i < 0:
		return nil, badRequest("message to edit not found")
	case call.Method == "deleteMessage":
		s.posted = slices.Delete(s.posted, i, i+1)
		return true, nil
	case s.posted[i].HTML == call.String("text"):
		return nil, badRequest("message is not modified")
	}
	s.posted[i].Edits++
	return Object{"message_id": s.posted[i].ID}, s.setText(s.posted[i], call)
}

// setText holds a call to the rules that the specification gives only in prose.
func (s *Server) setText(p *Posted, call Call) *Fault {
	text, html, limit := cmp.Or(call.String("text"), call.String("caption")), "", 4096
	if p.File.Name != "" {
		limit = 1024
	}
	var err error
	if call.String("parse_mode") == "HTML" {
		html = text
		text, err = readHTML(html)
	}
	var fault *Fault
	switch {
	case err != nil:
		fault = badRequest("can't parse entities: " + err.Error())
	case p.Topic == 1:
		fault = badRequest("message thread not found")
	case len(utf16.Encode([]rune(text))) > limit:
		fault = badRequest("message is too long")
	case strings.TrimSpace(text) == "" && p.File.Name == "":
		fault = badRequest("message text is empty")
	default:
		p.Text, p.HTML, p.Buttons = text, html, buttonsOf(call)
		return nil
	}
	s.t.Errorf("%s: %s\n%.500s", call.Method, fault.Description, cmp.Or(html, text))
	return fault
}

// readHTML returns the text that Telegram would show.
func readHTML(html string) (string, error) {
	var text strings.Builder
	for d := xml.NewDecoder(strings.NewReader(html)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return text.String(), nil
		}
		if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			if !slices.Contains([]string{"b", "i", "u", "s", "a", "code", "pre", "blockquote", "tg-spoiler"}, token.Name.Local) {
				return "", fmt.Errorf("unsupported start tag %q", token.Name.Local)
			}
		}
	}
}
