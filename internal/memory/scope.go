package memory

import (
	"slices"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/session"
)

// The scopes that are not a person's or a group's. Those are named as their
// sessions are, such as telegram:direct:222 and telegram:group:-100.
const (
	Owner  = "owner"
	Shared = "shared" // every chat reads it
)

// A View is the scopes that somebody reads. They write to the first. The nil
// View is the owner's at the command line, who administers them all.
type View []string

// ViewOf returns the view of whoever will read the answer to m.
func ViewOf(m chat.Message) View {
	name := strings.TrimPrefix(m.Session, "agent:"+session.AgentOf(m.Session)+":")
	name, _, _ = strings.Cut(name, ":topic:")
	switch {
	case !m.Private() && !strings.Contains(name, ":"): // so that no session's name passes for the owner's scope
		return View{"session:" + name, Shared}
	case !m.Private():
		return View{name, Shared}
	case m.From.Channel == chat.HTTP && m.Sender.ID != "owner": // it holds the owner's token, and speaks for a user
		return View{"http:" + m.Sender.ID, Owner, Shared}
	}
	return View{Owner, Shared}
}

func (v View) reads(scope string) bool { return v == nil || slices.Contains(v, scope) }
func (v View) writes(scope string) bool {
	return v == nil || v[0] == scope || v[0] == Owner && scope == Shared
}
