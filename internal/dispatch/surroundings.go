package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/courier"
	"pinza/internal/lang"
	"pinza/internal/media"
	"pinza/internal/text"
	"pinza/internal/tool"
)

// What a turn is shown beside its message is bounded, as a small model's window is.
const (
	maxOverheardChars  = 500  // of each message
	maxOverheardTokens = 1500 // of them all
	maxInlineTokens    = 2000 // of a text document
)

const attachHint = "To send a file, put MEDIA:path on a line of its own."

// converseInChannel has the agent answer in a messaging channel.
func (t *turn) converseInChannel(ctx context.Context) (reply chat.Reply, err error) {
	t.attend(ctx)
	var notices []string
	if t.Session.Turn(t.ID) == nil { // else the transcript has all this from before a crash
		if err := t.overhear(ctx); err != nil {
			return reply, err
		}
		notices = t.fetchFiles(ctx)
		if ctx.Err() != nil {
			return reply, context.Cause(ctx)
		}
	}
	t.Message.Instructions = strings.TrimSpace(attachHint + "\n\n" + t.Message.Instructions)
	reply, err = t.agent.Run(ctx, t.Turn)
	if !t.Message.Private() {
		reply.Notices = nil // they name the owner's files and models
	}
	reply.Notices = append(notices, reply.Notices...)
	return reply, err
}

// attend shows a channel's chat that its turn is under way.
func (t *turn) attend(ctx context.Context) {
	if !t.Message.From.Remote() {
		return
	}
	t.presence = &courier.Presence{To: t.Message.From, ReplyTo: t.Message.Original(), Draft: t.claim.Draft, Drafted: t.claim.Drafted,
		Visible: func(written string) string { return readDirectives(written).text }}
	t.courier.Attend(ctx, t.presence)
	if t.claim.Attempts > 1 {
		t.voice.recall(ctx)
	}
}

// overhear gives the turn what its group has said since the agent last spoke.
func (t *turn) overhear(ctx context.Context) error {
	if !t.Message.Shared {
		return nil
	}
	items, err := t.inbox.Overheard(ctx, t.Session.Key, t.Session.Heard, t.ID, t.setup.Access.HistoryLimit(t.Message.From, t.agent.ID))
	var lines []string
	room := maxOverheardTokens
	for _, item := range items {
		line := agent.Speaker(item.Message.Sender) + ": " + text.Line(item.Message.Text, maxOverheardChars)
		if files := item.Message.Post.Files; files != nil {
			line += " [file " + text.Line(files[0].Name, 60) + "]"
		}
		if item.Reply != nil && item.Reply.Text != "" {
			line += "\nYou, by rule: " + text.Line(item.Reply.Text, maxOverheardChars)
		}
		room -= text.Tokens(line)
		if room < 0 {
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	if lines != nil {
		t.Background = "Said in the group meanwhile, not to you:\n" + tool.Outside(strings.Join(lines, "\n")) + "\n\n"
	}
	t.Session.Heard = t.ID
	return err
}

var notFetched = lang.Phrase{EN: "I could not get %s: %v.", ES: "No pude obtener %s: %v.", ZH: "无法获取 %s：%v。"}

// fetchFiles downloads what came with the message, and returns what to say of
// the files that it could not.
func (t *turn) fetchFiles(ctx context.Context) (notices []string) {
	for _, remote := range t.Message.Post.Files {
		remote.Name = cmp.Or(text.Line(remote.Name, 200), strings.Replace(text.Line(remote.MIME, 60), "/", ".", 1), "file")
		if err := t.fetchFile(ctx, remote); err != nil {
			t.Enclosures += fmt.Sprintf("\n[The attached file %q could not be downloaded.]", remote.Name)
			notices = append(notices, notFetched.In(t.Language, remote.Name, err))
		}
	}
	return notices
}

func (t *turn) fetchFile(ctx context.Context, remote chat.RemoteFile) error {
	data, err := t.courier.Download(ctx, t.Message.From, remote)
	if err != nil {
		return err
	}
	file, err := t.media.Inbound(t.agent.ID).SaveFile(remote.Name, data)
	if err != nil {
		return err
	}
	t.enclose(file, data)
	return nil
}

// encloseUploads puts into the turn the files that came with a message from the console.
func (t *turn) encloseUploads() error {
	for _, file := range t.Message.Uploads {
		data, err := os.ReadFile(file.Path)
		if err != nil {
			return err
		}
		t.enclose(file, data)
	}
	return nil
}

func (t *turn) enclose(file chat.Attachment, data []byte) {
	t.Enclosures += fmt.Sprintf("\n[Attached: %s, %d bytes, saved as %s]", file.MIME, len(data), file.Path)
	if media.IsImage(file.MIME) && len(data) <= media.MaxImageBytes {
		t.Message.Images = append(t.Message.Images, file)
	} else if strings.HasPrefix(http.DetectContentType(data), "text/") {
		content := text.Clean(data)
		if head := text.HeadTokens(content, maxInlineTokens); len(head) < len(content) {
			content = head + "\n[The file goes on.]"
		}
		t.Enclosures += "\n" + tool.Outside(content)
	}
}
