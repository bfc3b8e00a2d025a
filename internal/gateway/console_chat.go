package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/mailbox"
	"pinza/internal/session"
	"pinza/internal/text"
	"pinza/internal/tool"
	"pinza/internal/tool/files"
)

// What the console's chat asks.
const (
	SessionPage control.Op[PageRequest, PageReport]          = "sessions.page"
	ChatFile    control.Op[ChatFileRequest, chat.Attachment] = "chat.file"
)

// A PageRequest asks for the entries before a place, or with 0 for the last ones.
type PageRequest struct {
	Target
	Before, Limit int
	Unless        string // a version that the caller has already
}

// A PageReport is part of a conversation, as a person reads it.
type PageReport struct {
	Lines   []Line `json:"lines"`
	Before  int    `json:"before"` // of the page before this one; 0 if there is none
	Version string `json:"version"`
	// Pending is the message of this chat that is still being answered. Sending it
	// again follows its turn.
	Pending *PendingMessage `json:"pending,omitempty"`
}

// A PendingMessage is enough of a message to send it again.
type PendingMessage struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// A Line is one thing that was said or done. Its images are named from the media folder.
type Line struct {
	Role    chat.Role         `json:"role"`
	Text    string            `json:"text"`
	Images  []chat.Attachment `json:"images,omitempty"`
	Tool    string            `json:"tool,omitempty"`
	Gist    string            `json:"gist,omitempty"`
	IsError bool              `json:"isError,omitempty"`
}

func (g *Gateway) sessionPage(ctx context.Context, req PageRequest) (r PageReport, err error) {
	a, err := g.live.Load().Agent(cmp.Or(session.AgentOf(req.Session), req.Agent))
	if err != nil {
		return r, err
	}
	key := session.Key(a.ID, req.Session)
	if r.Version, err = session.Version(ctx, g.db, key); err != nil || r.Version == req.Unless {
		return r, err
	}
	entries, err := session.Page(ctx, g.db, key, req.Before, min(cmp.Or(req.Limit, 60), 500))
	if len(entries) > 0 {
		r.Before = entries[0].Seq
	}
	r.Lines = g.linesOf(entries)
	m, failure := mailbox.Inbox{DB: g.db}.Unanswered(ctx, key)
	if m != nil && m.From == req.address() && req.Before == 0 {
		r.Pending = &PendingMessage{m.ID, m.Text}
		for i, line := range r.Lines { // following the turn shows it all again
			if line.Role == chat.User && line.Text == m.Text && !isOver(r.Lines[i:]) {
				r.Lines = r.Lines[:i]
				break
			}
		}
	}
	return r, errors.Join(err, failure)
}

// isOver reports whether the turn that lines start with has its answer, or another after it.
func isOver(lines []Line) bool {
	for _, line := range lines[1:] {
		if line.Role == chat.User {
			return true
		}
	}
	return lines[len(lines)-1].Role == chat.Assistant
}

func (g *Gateway) linesOf(entries []session.Saved) []Line {
	lines, gists := []Line{}, map[string]string{}
	for _, e := range entries {
		for _, call := range e.Calls {
			gists[call.ID] = agent.Gist(call)
		}
		line := Line{Role: e.Role, Text: e.Text, Tool: e.ToolName, Gist: gists[e.CallID], IsError: e.IsError}
		switch e.Role {
		case chat.User:
			line.Text = agent.Typed(e.Text)
		case chat.Tool:
			line.Text = text.Elide(e.Text, 4000, "\n…\n")
		}
		for _, image := range e.Images {
			line.Images = append(line.Images, g.served(image))
		}
		if line.Text != "" && line.Text != chat.Silence || line.Images != nil {
			lines = append(lines, line)
		}
	}
	return lines
}

// served names a file as the console serves it.
func (g *Gateway) served(file chat.Attachment) chat.Attachment {
	file.Path, _ = filepath.Rel(string(g.media()), file.Path)
	return file
}

// maxUploads is how many files one message may bring.
const maxUploads = 10

func (g *Gateway) saveUploads(req ChatRequest) (saved []chat.Attachment, err error) {
	if len(req.Files) == 0 {
		return nil, nil
	}
	if len(req.Files) > maxUploads {
		return nil, fmt.Errorf("a message may have %d files", maxUploads)
	}
	a, err := g.live.Load().Agent(cmp.Or(req.Agent, session.AgentOf(req.Session)))
	if err != nil {
		return nil, err
	}
	for _, f := range req.Files {
		file, err := g.media().Inbound(a.ID).SaveFile(f.Name, f.Data)
		if err != nil {
			return nil, err
		}
		saved = append(saved, file)
	}
	return saved, nil
}

// A ChatFileRequest asks for the file that a reply's MEDIA: line names.
type ChatFileRequest struct{ Agent, Path string }

func (g *Gateway) chatFile(ctx context.Context, req ChatFileRequest) (chat.Attachment, error) {
	a, err := g.live.Load().Agent(req.Agent)
	if err != nil {
		return chat.Attachment{}, err
	}
	if strings.Contains(req.Path, "://") && !strings.HasPrefix(req.Path, "file://") {
		return chat.Attachment{}, errors.New("the console fetches nothing that a reply names")
	}
	scope := &tool.Scope{Caller: chat.Caller{ID: "owner", Owner: true}, Workspace: a.Files.Dir, Skills: a.Skills.Catalog()}
	file, err := a.Reach.Attach(ctx, scope, strings.Trim(req.Path, "`\"'"), files.Provenance{Since: g.started})
	return g.served(file), err
}
