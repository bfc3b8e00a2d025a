package agent

import (
	"regexp"
	"strings"
	"sync"

	"pinza/internal/chat"
	"pinza/internal/text"
	"pinza/internal/tool"
)

const maxQuoteChars = 1000

// spoken returns a message as the model reads it: with its sender if the chat
// has several, and with other people's words marked as theirs.
func spoken(m chat.Message) string {
	said := m.Text
	if m.Report != "" {
		return "[Your sub-agent has ended its task: " + m.Report + ". Pass on what the user needs.]\n" + tool.Outside(said)
	}
	if m.Post.Forward != "" {
		said = "Forwarded:\n" + tool.Outside(said)
	}
	if q := m.Post.Quote; q.Text != "" {
		said += "\n\nIn reply to:\n" + tool.Outside(q.Sender+": "+text.Elide(q.Text, maxQuoteChars, "…"))
	}
	if m.Shared && m.From.Remote() {
		said = Speaker(m.Sender) + ": " + said
	}
	return said
}

// Speaker names someone in a group. People choose their own names, so a name
// cannot hold the brackets that say who they really are.
func Speaker(c chat.Caller) string {
	name := strings.NewReplacer("(", "", ")", "", "（", "", "）", "").Replace(text.Line(c.Name, 64))
	switch {
	case c.Owner:
		return name + " (your owner)"
	case c.Bot:
		return name + " (bot " + c.ID + ")"
	}
	return name + " (" + c.ID + ")"
}

var timeStamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\n\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d \S+\]`) })

// Typed returns a user's entry without its time, and all that was added after that for the model.
func Typed(entry string) string {
	if at := timeStamp().FindStringIndex(entry); at != nil {
		entry = entry[:at[0]]
	}
	return strings.NewReplacer("<outside_text>\n", "", "\n</outside_text>", "").Replace(entry)
}
