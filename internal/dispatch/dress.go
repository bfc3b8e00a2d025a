package dispatch

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/markup"
	"pinza/internal/text"
	"pinza/internal/tool"
	"pinza/internal/tool/files"
)

// SentByItself is the Reason of a reply that is empty because its turn had said it all.
const SentByItself = "by a message that the turn sent itself"

// maxFiles is how many one reply may attach.
const maxFiles = 10

var (
	notAttached      = lang.Phrase{EN: "%s was not attached: %v.", ES: "No se adjuntó %s: %v.", ZH: "未能附上 %s：%v。"}
	notAttachedBrief = lang.Phrase{EN: "%s could not be attached.", ES: "No se pudo adjuntar %s.", ZH: "未能附上 %s。"}
	tooManyFiles     = lang.Phrase{EN: "A reply holds %d files at most.", ES: "Una respuesta lleva %d archivos como máximo.", ZH: "一条回复最多附 %d 个文件。"}
)

// dress makes an agent's answer into what a channel sends.
func (t *turn) dress(ctx context.Context, reply chat.Reply) chat.Reply {
	d := readDirectives(reply.Text)
	sentTexts, sentFiles := t.voice.said()
	reply.Text = withoutRepeats(d.text, sentTexts)
	if len(d.media) > maxFiles {
		d.media = d.media[:maxFiles]
		reply.Notices = append(reply.Notices, tooManyFiles.In(t.Language, maxFiles))
	}
	for _, source := range d.media {
		switch file, err := t.attach(ctx, source, reply.Verbatim); {
		case err != nil && t.Message.Private():
			reply.Notices = append(reply.Notices, notAttached.In(t.Language, "`"+source+"`", err))
		case err != nil:
			t.log.Warn("a file was not attached", "source", source, "error", err)
			reply.Notices = append(reply.Notices, notAttachedBrief.In(t.Language, "`"+source[strings.LastIndex(source, "/")+1:]+"`"))
		case !slices.Contains(sentFiles, file) && !slices.Contains(reply.Files, file):
			reply.Files = append(reply.Files, file)
		}
	}
	for _, notice := range reply.Notices {
		reply.Text = strings.TrimLeft(reply.Text+"\n\n⚠️ "+notice, "\n")
	}
	switch {
	case reply.Text != "" || reply.Files != nil || reply.Outcome != "":
	case t.voice.Sent() > 0:
		reply.Reason = SentByItself
	default:
		reply.Outcome, reply.Reason = chat.Ignored, "the agent chose not to answer"
	}
	return reply
}

// attach fetches a file to send, with the rights of the turn's sender. verbatim
// means that a command printed its name, and no model.
func (t *turn) attach(ctx context.Context, source string, verbatim bool) (chat.Attachment, error) {
	from := files.Provenance{Since: t.started}
	if t.claim.Attempts > 1 {
		from.Since = t.Message.Time
	}
	if !t.Message.Sender.Owner {
		from.Printed = verbatim || slices.ContainsFunc(t.Session.Turn(t.ID), func(e chat.Entry) bool {
			return e.Role == chat.Tool && e.ToolName == "exec" && !e.IsError && strings.Contains(e.Text, source)
		})
	}
	return t.agent.Reach.Attach(ctx, &tool.Scope{Caller: t.Message.Sender, Workspace: t.agent.Files.Dir, Skills: t.agent.Catalog(t.Turn)}, source, from)
}

// directives are an answer with its instructions to Pinza taken out.
type directives struct {
	text  string
	media []string
}

// readDirectives finds MEDIA: lines outside code, OpenClaw's [[tags]] and a
// request for silence.
func readDirectives(answer string) (d directives) {
	var kept strings.Builder
	fence := ""
	for line := range strings.Lines(answer) {
		source, isMedia := strings.CutPrefix(strings.TrimSpace(line), "MEDIA:")
		switch source = strings.Trim(source, " \t`\"'"); {
		case fence != "":
			if markup.Closes(fence, line) {
				fence = ""
			}
		case isMedia && source != "":
			d.media = append(d.media, source)
			continue
		case isSilence(line):
			continue
		default:
			fence, line = markup.Fence(line), withoutTags(line)
		}
		kept.WriteString(line)
	}
	d.text = strings.TrimRightFunc(strings.TrimLeft(kept.String(), "\r\n"), unicode.IsSpace)
	return d
}

func isSilence(line string) bool {
	return strings.EqualFold(strings.TrimFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), chat.Silence)
}

func withoutTags(line string) string {
	for _, tag := range []string{"[[reply_to", "[[audio_as_voice"} {
		before, rest, found := strings.Cut(line, tag)
		if _, after, closed := strings.Cut(rest, "]]"); found && closed {
			line = before + strings.TrimLeft(after, " ")
		}
	}
	return line
}

// withoutRepeats drops from an answer what its turn has sent already. A model
// retypes loosely, so only words are compared.
func withoutRepeats(answer string, sent []string) string {
	if len(sent) == 0 {
		return answer
	}
	words := func(s string) string { return strings.Join(text.Words(s), " ") }
	known, total := map[string]bool{}, 0
	for _, message := range sent {
		if strings.TrimSpace(message) == strings.TrimSpace(answer) || words(message) != "" && words(message) == words(answer) {
			return ""
		}
		for line := range strings.Lines(message) {
			known[words(line)] = true
			total += len(words(line))
		}
	}
	var kept []string
	repeated := 0
	for line := range strings.Lines(answer) {
		_, afterLabel, _ := strings.Cut(line, ": ")
		switch {
		case words(line) != "" && known[words(line)], words(afterLabel) != "" && known[words(afterLabel)]:
			repeated += len(words(line))
		case words(line) != "" && !strings.HasSuffix(strings.TrimRight(line, " *\n"), ":"): // not "Here it is:"
			kept = append(kept, line)
		}
	}
	if repeated == 0 || repeated < total/2 {
		return answer // it only quotes
	}
	return strings.TrimSpace(strings.Join(kept, ""))
}
