package server

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/dispatch"
)

// MaxMessages is how many messages one request may hold.
const MaxMessages = 10_000

type completionRequest struct {
	Model         string   `json:"model"`
	User          string   `json:"user"`
	Messages      messages `json:"messages"`
	Stream        bool     `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type messages []message

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

// UnmarshalJSON stops one past the limit, as a body of nothing but {} would
// otherwise take fifty times its size.
func (m *messages) UnmarshalJSON(data []byte) error {
	items := json.NewDecoder(bytes.NewReader(data))
	if opening, _ := items.Token(); opening != json.Delim('[') {
		return errors.New("messages must be a list")
	}
	for items.More() && len(*m) <= MaxMessages {
		*m = append(*m, message{})
		if err := items.Decode(&(*m)[len(*m)-1]); err != nil {
			return err
		}
	}
	return nil
}

// content is a string, or a list of text and image parts.
type content struct {
	text   string
	images [][]byte
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var texts []string
	for _, part := range parts {
		switch part.Type {
		case "text":
			texts = append(texts, part.Text)
		case "image_url":
			header, encoded, _ := strings.Cut(part.Image.URL, ",")
			image, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil || !strings.HasPrefix(header, "data:") {
				return errors.New("an image_url must be a data: URL in base64")
			}
			c.images = append(c.images, image)
		default:
			return fmt.Errorf("a content part is text or image_url, not %.40q", part.Type)
		}
	}
	c.text = strings.Join(texts, "\n")
	return nil
}

func invalid(format string, args ...any) *apiError {
	return &apiError{http.StatusBadRequest, "invalid_request", fmt.Sprintf(format, args...)}
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := func() error {
		return &apiError{http.StatusRequestEntityTooLarge, "request_too_large", fmt.Sprintf("A request may have %d bytes.", limit)}
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	deadline := http.NewResponseController(w).SetReadDeadline
	_ = deadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge()
	}
	if err != nil {
		return nil, invalid("The request cannot be read: %v.", err)
	}
	_ = deadline(time.Time{}) // or it would cancel a long turn's request
	return body, nil
}

// decodeBody says what is wrong in the request's terms, and not in Go's.
func decodeBody(body []byte, into any) error {
	err := json.Unmarshal(body, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("%s cannot be a JSON %s.", cmp.Or(wrong.Field, "The request"), wrong.Value)
	}
	if err != nil {
		return invalid("The request cannot be read: %v.", err)
	}
	return nil
}

func readRequest(w http.ResponseWriter, r *http.Request) (req completionRequest, err error) {
	body, err := readBody(w, r, MaxBodyBytes)
	if err != nil {
		return req, err
	}
	if err := decodeBody(body, &req); err != nil {
		return req, err
	}
	if n := len(req.Messages); n == 0 || n > MaxMessages || req.Messages[n-1].Role != "user" {
		return req, invalid("messages must hold 1 to %d messages, the last of them the user's.", MaxMessages)
	}
	return req, nil
}

// message turns a request into what the dispatcher takes. A request that names
// no session gets a new one, which starts from the messages that it brought.
func (a api) message(req completionRequest, h http.Header) (m chat.Message, err error) {
	header := func(name string) string { return cmp.Or(h.Get("X-Pinza-"+name), h.Get("X-Openclaw-"+name)) }
	m.Agent = header("Agent-Id")
	if m.Agent == "" {
		if m.Agent, err = agentOf(req.Model); err != nil {
			return m, err
		}
	}
	m.ID, m.Model = cmp.Or(h.Get("Idempotency-Key"), dispatch.NewID()), header("Model")
	m.Sender = chat.Caller{ID: cmp.Or(req.User, "owner"), Owner: true}
	m.Session = header("Session-Key")
	if m.Session == "" && req.User != "" {
		m.Session = "openai-user:" + req.User
	}
	m.From = chat.Address{Channel: chat.HTTP, Account: m.Agent, Chat: m.Session}
	stateless := m.Session == ""
	if stateless {
		m.Session = "openai:" + m.ID
	}

	var instructions []string
	for i, each := range req.Messages {
		switch role, last := chat.Role(each.Role), i == len(req.Messages)-1; {
		case role == "system" || role == "developer":
			instructions = append(instructions, each.Content.text)
		case last || stateless && slices.Contains([]chat.Role{chat.User, chat.Assistant}, role):
			images, err := a.media.SaveImages(each.Content.images)
			if err != nil {
				return m, invalid("messages[%d]: %v.", i, err)
			}
			if last {
				m.Text, m.Images = each.Content.text, images
			} else {
				m.History = append(m.History, chat.Entry{Role: role, Text: each.Content.text, Images: images})
			}
		}
	}
	m.Instructions = strings.Join(instructions, "\n\n")
	return m, nil
}
