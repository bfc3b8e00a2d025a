package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"pinza/internal/agent"
	"pinza/internal/chat"
	"pinza/internal/courier"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/session"
	"pinza/internal/store"
)

// maxAttempts keeps a message that crashes Pinza from doing so for ever. It is
// generous, since a power cut or a kill counts against an innocent one too.
const maxAttempts = 50

// A turn is one claimed message on its way to an outcome. It is the agent's Journal.
type turn struct {
	*Dispatcher
	agent.Turn
	claim *mailbox.Claim
	setup *Setup
	agent *agent.Agent
	// instant turns run beside their session's lane, so they must not save it.
	instant bool
	started time.Time

	voice    voice
	presence *courier.Presence     // nil unless the agent answers in a channel
	ruling   func(*store.Tx) error // what the responder has to record, if anything
}

var (
	stopped  = lang.Phrase{EN: "Stopped.", ES: "Detenido.", ZH: "已停止。"}
	broke    = lang.Phrase{EN: "Something went wrong: %v", ES: "Algo salió mal: %v", ZH: "出错了：%v"}
	couldNot = lang.Phrase{
		EN: "I could not answer that. Try again later; the owner can see why with `pinza why`.",
		ES: "No pude responder. Inténtalo más tarde; el dueño puede ver el motivo con `pinza why`.",
		ZH: "暂时无法回答，请稍后再试。所有者可用 `pinza why` 查看原因。",
	}
	gaveUp = lang.Phrase{
		EN: "Pinza was restarted %d times while it worked on this message, so I gave up on it.",
		ES: "Pinza se reinició %d veces mientras atendía este mensaje, así que lo he dejado.",
		ZH: "处理这条消息期间 Pinza 重启了 %d 次，已放弃。",
	}
)

// handle takes a message to its outcome, which commits together with the
// transcript and the reply.
func (d *Dispatcher) handle(ctx context.Context, claim *mailbox.Claim) {
	t := &turn{Dispatcher: d, claim: claim, setup: d.setup(), instant: claim.Lane != claim.Message.Session, started: time.Now()}
	t.Turn = agent.Turn{ID: claim.ID, Message: claim.Message, Journal: t, Chat: &t.voice, Approvals: t}
	t.voice.turn = t

	reply, err := t.answer(ctx)
	t.voice.close()
	if t.presence != nil {
		claim.Draft = t.presence.End()
		if err == nil {
			reply = t.dress(ctx, reply)
		}
	}
	if err != nil && errors.Is(context.Cause(ctx), chat.ErrShutdown) {
		return // still pending, and resumed at the next start
	}
	reply = t.conclude(reply, err)
	claim.Complete(reply, func(tx *store.Tx) error {
		_, err := t.save(tx)
		if err == nil && t.ruling != nil {
			err = t.ruling(tx)
		}
		return err
	})
	d.log.Info("turn", "id", claim.ID, "session", reply.Session, "outcome", string(reply.Outcome), "reason", reply.Reason,
		"modelCalls", reply.ModelCalls, "ms", time.Since(t.started).Milliseconds())
}

func (t *turn) answer(ctx context.Context) (reply chat.Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			t.log.Error("a turn panicked", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = errors.New("an internal error, which `pinza logs` shows")
		}
	}()
	if err := t.open(ctx); err != nil {
		return reply, err
	}
	switch {
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	case t.claim.Attempts > maxAttempts:
		return reply, gaveUp.Err(maxAttempts)
	}
	if t.Message.Job != nil {
		return t.job(ctx)
	}
	if reply, done, err := t.byRule(ctx); done {
		return reply, err
	}
	if name, args, ok := parseCommand(t.Message.Text); ok && !t.Message.Internal() {
		return t.command(ctx, name, args)
	}
	if t.setup.Councils.Awaits(ctx, t.Message) {
		return t.hearCouncil(ctx, t.Message.Text, false)
	}
	if t.setup.Queue.Mode == "collect" && t.Session.Turn(t.ID) == nil {
		t.Along = t.join()
	}
	return t.converse(ctx, t.Message.Text)
}

// open finds the turn's session, agent and language.
func (t *turn) open(ctx context.Context) (err error) {
	if t.Message.Overheard {
		t.agent, err = t.setup.Agent(t.Message.Agent)
		return err
	}
	if t.Session, err = session.Load(context.WithoutCancel(ctx), t.db, t.Message.Session); err != nil {
		return err
	}
	t.Session.Agent = t.Message.Agent
	if !t.Message.Internal() && !isCommand(t.Message.Text) {
		t.Session.Language = cmp.Or(lang.Detect(t.Message.Text), t.Session.Language)
	}
	t.Language = cmp.Or(t.setup.Language, t.Session.Language)
	if t.agent, err = t.setup.Agent(t.Message.Agent); err == nil && t.Message.Spawn != nil {
		t.agent, err = t.setup.Specialist(t.agent, t.Message.Spawn)
	}
	return err
}

// conclude gives every ending an outcome, a reason and words for the sender.
func (t *turn) conclude(reply chat.Reply, err error) chat.Reply {
	reply.Session = t.Message.Session
	explained, isExplained := errors.AsType[lang.Error](err)
	switch {
	case err == nil:
		reply.Outcome = cmp.Or(reply.Outcome, chat.Answered)
		return reply
	case errors.Is(err, mailbox.ErrStopped):
		reply.Outcome, reply.Reason, reply.Text = chat.Stopped, "stopped", stopped.In(t.Language)
		if t.Message.From.Remote() {
			reply.Text = "" // the chat hears it once, from /stop
		}
		return reply
	case isExplained:
		reply.Text = explained.Explain(t.Language)
	default:
		reply.Text = broke.In(t.Language, err)
	}
	reply.Outcome = cmp.Or(reply.Outcome, chat.Failed)
	reply.Reason = cmp.Or(reply.Reason, err.Error())
	if t.Message.Overheard {
		reply.Text = "" // nobody asked
	} else if reply.Outcome == chat.Failed && t.Message.From.Remote() && !t.Message.Sender.Owner {
		reply.Text = couldNot.In(t.Language) // the cause may name the owner's files and servers
	}
	if e, ok := errors.AsType[*model.Error](err); ok {
		reply.Reason = e.Model + ": " + string(e.Kind) // its detail may quote the server
	}
	return reply
}

func (t *turn) save(tx *store.Tx) (committed func(), err error) {
	if t.instant || t.Session == nil {
		return func() {}, nil
	}
	return t.Session.Save(tx)
}

// Commit implements agent.Journal.
func (t *turn) Commit() error {
	var committed func()
	err := t.claim.Progress(func(tx *store.Tx) (err error) {
		committed, err = t.save(tx)
		return err
	})
	if err == nil {
		committed()
	}
	return err
}

// Steering implements agent.Journal.
func (t *turn) Steering() []chat.Message {
	if mode := t.setup.Queue.Mode; mode != "" && mode != "steer" {
		return nil
	}
	return t.join()
}

// mayJoin lets in only what the same person said in the same place, since the
// turn runs with its first sender's rights and answers there.
func (t *turn) mayJoin(m chat.Message) bool {
	alike := m.Sender == t.Message.Sender && m.From == t.Message.From && m.Model == t.Message.Model
	onlyWords := m.Approved == nil && m.Job == nil && m.Post.Files == nil && m.Uploads == nil
	return alike && onlyWords && !isCommand(m.Text) && !t.agent.IsTrigger(m)
}

// Emit implements agent.Journal.
func (t *turn) Emit(event chat.Event) {
	if t.presence != nil {
		t.presence.Emit(event)
	} else {
		t.claim.Emit(event)
	}
}
