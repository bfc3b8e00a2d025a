package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"pinza/internal/access"
	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
	"pinza/internal/text"
)

const notMentioned = "not mentioned"

// Receive stores what came to an account, in one commit. Every message gets an
// outcome, at once if it needs no turn.
func (d *Dispatcher) Receive(account chat.Address, batch []channel.Incoming) error {
	setup := d.setup()
	items := make([]mailbox.Item, len(batch))
	for i, in := range batch {
		m, ended, err := d.screen(setup, account, in)
		if err != nil {
			return err
		}
		items[i] = mailbox.Item{Lane: laneOf(m), Message: m, Reply: ended}
	}
	_, err := d.put(setup, items...)
	return err
}

func incoming(account chat.Address, in channel.Incoming) chat.Message {
	account.Chat, account.Thread = in.Chat, in.Thread
	return chat.Message{
		ID: cmp.Or(in.Key, in.Post.ID), From: account, Time: cmp.Or(in.Time, time.Now()), Shared: in.Group,
		Sender: chat.Caller{ID: in.Sender.ID, Name: text.Line(in.Sender.Name, 128), Bot: in.Sender.Bot},
		Post:   chat.Post{ID: in.Post.ID},
	}
}

func end(outcome chat.Outcome, reason string) *chat.Reply {
	return &chat.Reply{Outcome: outcome, Reason: reason}
}

// screen returns the message to store, and its reply if that needs no turn.
// What is not admitted is stored without its content.
func (d *Dispatcher) screen(setup *Setup, account chat.Address, in channel.Incoming) (m chat.Message, ended *chat.Reply, err error) {
	m = incoming(account, in)
	if in.Skip != "" {
		return m, end(chat.Ignored, in.Skip), nil
	}
	v, err := d.judge(setup, account, in)
	switch {
	case err != nil:
		return m, nil, err
	case v.MayPair:
		ended, err = d.offerPairing(cmp.Or(setup.Language, lang.Detect(in.Text)), m, v.Refusal)
		return m, ended, err
	case v.Refusal != "":
		return m, end(chat.Refused, v.Refusal), nil
	}
	bare := m
	m.Text, m.Post = in.Text, in.Post
	m.Sender.Owner, m.Mentioned, m.Quoted = v.Owner, v.Mentioned, v.Quoted
	m.Agent = v.Agent
	m.Session = v.Session
	m.Skills = v.Skills
	m.Instructions = v.Instructions
	if err := admit(setup, &m); err != nil {
		return bare, end(chat.Refused, err.Error()), nil //nolint:nilerr // the fault is this message's, not the batch's
	}
	if m.Post.Forward != "" && isCommand(m.Text) {
		m.Text = "“" + m.Text + "”" // someone else wrote it
	}
	a := setup.Agents[m.Agent]
	m.Overheard = in.Group && (in.ForOther || v.NeedsMention && !v.Mentioned && !setup.knowsCommand(m))
	switch {
	case (!m.Overheard || !m.Sender.Bot) && !d.loops.Allow(m.From, m.Sender.Bot):
		return m, end(chat.Ignored, fmt.Sprintf("bots have had %d turns since a person last wrote here", access.MaxBotTurns)), nil
	case m.Overheard && (setup.Responder == nil || !setup.Responder.Watches(a)):
		return m, end(chat.Ignored, notMentioned), nil
	case m.Overheard && d.mailbox.Full(laneOf(m)):
		return m, end(chat.Ignored, notMentioned+"; too many messages were waiting for the auto-responder"), nil
	case d.mailbox.Full(laneOf(m)):
		ended = end(chat.Refused, mailbox.ErrFull.Error())
		if e, ok := errors.AsType[lang.Error](mailbox.ErrFull); ok {
			ended.Text = e.Explain(cmp.Or(setup.Language, lang.Detect(m.Text)))
		}
	}
	return m, ended, nil
}

// judge looks for an approved pairing only if nothing else admits the sender.
func (d *Dispatcher) judge(setup *Setup, account chat.Address, in channel.Incoming) (access.Verdict, error) {
	v := setup.Access.Judge(account, in, false)
	if v.Refusal == "" || in.Group {
		return v, nil
	}
	paired, err := d.Pairings.Approved(account, in.Sender)
	return setup.Access.Judge(account, in, paired), err
}

// knowsCommand reports whether a message is one of its agent's commands, which
// needs no mention.
func (s *Setup) knowsCommand(m chat.Message) bool {
	name, _, ok := parseCommand(m.Text)
	return ok && (findCommand(name) != nil || s.Agents[m.Agent].Skills.Catalog().Only(m.Skills).Find(name) != nil)
}

var pairingOffer = lang.Phrase{
	EN: "I do not know you yet. Your id is %s, and your pairing code is `%s`.\n\nThe owner can let you in, within an hour, with:\n`pinza pairing approve %s %[2]s`",
	ES: "Todavía no te conozco. Tu id es %s y tu código de vinculación es `%s`.\n\nEl dueño puede darte acceso, antes de una hora, con:\n`pinza pairing approve %s %[2]s`",
	ZH: "我还不认识你。你的 ID 是 %s，配对码是 `%s`。\n\n所有者可在一小时内用以下命令批准：\n`pinza pairing approve %s %[2]s`",
}

func (d *Dispatcher) offerPairing(language lang.Code, m chat.Message, refusal string) (*chat.Reply, error) {
	code, err := d.Pairings.Ask(m)
	if errors.Is(err, access.ErrAsked) || errors.Is(err, access.ErrTooMany) {
		return end(chat.Refused, refusal+"; "+err.Error()), nil
	}
	reply := end(chat.Refused, refusal+"; they were sent a pairing code")
	reply.Text = pairingOffer.In(language, m.Sender.ID, code, m.From.Channel)
	return reply, err
}

// Menu returns the commands to show on an account.
func (s *Setup) Menu(account chat.Address) (menu []channel.Command) {
	for _, c := range commands() {
		menu = append(menu, channel.Command{Name: c.name, Description: c.help.In(s.Language)})
	}
	if a := s.Agents[s.Access.AgentOf(account)]; a != nil {
		for _, skill := range a.Skills.Catalog().InUse {
			if skill.Command != "" {
				menu = append(menu, channel.Command{Name: skill.Command, Description: skill.Description})
			}
		}
	}
	return menu
}
