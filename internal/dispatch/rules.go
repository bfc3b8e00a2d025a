package dispatch

import (
	"context"
	"strings"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/store"
)

// A Responder answers messages in channels by rule.
type Responder interface {
	// Watches reports whether Respond needs the messages that an agent overhears.
	Watches(*agent.Agent) bool
	// Respond is shown each admitted message before its turn does anything else,
	// and again after a crash. A reply with a text or an outcome ends the turn;
	// one without may still give a reason. record, unless nil, commits with the outcome.
	Respond(context.Context, *agent.Agent, chat.Message) (reply chat.Reply, record func(*store.Tx) error, err error)
	// Joined is shown each message that has no turn of its own. It must not block.
	Joined(*agent.Agent, chat.Message)
}

// showsRules reports whether a message is one for the responder to see.
func (s *Setup) showsRules(m chat.Message) bool {
	return s.Responder != nil && m.From.Remote() && !m.Internal()
}

// byRule reports whether the turn ends without its agent.
func (t *turn) byRule(ctx context.Context) (reply chat.Reply, done bool, err error) {
	if t.setup.showsRules(t.Message) {
		reply, t.ruling, err = t.setup.Responder.Respond(ctx, t.agent, t.Message)
	}
	switch {
	case err != nil && !t.Message.Overheard && ctx.Err() == nil:
		t.log.Warn("the auto-responder failed, so the agent answers", "error", err)
		return chat.Reply{}, false, nil
	case err == nil && reply.Text == "" && t.Message.Overheard:
		reply.Outcome = chat.Ignored
		reply.Reason = strings.TrimSuffix(notMentioned+"; "+reply.Reason, "; ")
	}
	return reply, err != nil || reply.Text != "" || reply.Outcome != "", err
}

// join takes into the turn the waiting messages that may be.
func (t *turn) join() []chat.Message {
	joined := t.claim.Join(t.mayJoin)
	for _, m := range joined {
		if t.setup.showsRules(m) {
			t.setup.Responder.Joined(t.agent, m)
		}
	}
	return joined
}
