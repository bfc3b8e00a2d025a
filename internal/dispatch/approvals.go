package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"pinza/internal/approval"
	"pinza/internal/chat"
	"pinza/internal/lang"
	"pinza/internal/mailbox"
	"pinza/internal/text"
	"pinza/internal/tool"
)

var (
	ownerAsked = lang.Phrase{
		EN: "That needs the owner's approval. I have asked, and will go on if they agree.",
		ES: "Eso necesita la aprobación del dueño. Ya la pedí, y seguiré si acepta.",
		ZH: "此操作需要所有者批准。我已提出请求，获准后会继续。",
	}
	approvedNow  = lang.Phrase{EN: "Approved.", ES: "Aprobado.", ZH: "已批准。"}
	deniedNow    = lang.Phrase{EN: "Denied. It was not run.", ES: "Rechazado. No se ejecutó.", ZH: "已拒绝，未执行。"}
	nothingWaits = lang.Phrase{EN: "Nothing waits for approval.", ES: "Nada espera aprobación.", ZH: "没有待批准的操作。"}
	notByAJob    = lang.Phrase{EN: "A job cannot use /approve.", ES: "Una tarea no puede usar /approve.", ZH: "任务不能使用 /approve。"}
	approveUsage = lang.Phrase{EN: "Use /approve ID once, always or deny.", ES: "Usa /approve ID once, always o deny.", ZH: "用法：/approve ID once、always 或 deny。"}
)

// Allows implements agent.Approvals.
func (t *turn) Allows(rule string) bool {
	return t.Desk.Allows(context.Background(), t.Message.Agent, rule)
}

// Ask implements agent.Approvals. The turn ends with the question, and the
// answer starts another, so nothing has to stay in memory meanwhile.
func (t *turn) Ask(need *tool.Need, approved chat.Approved) (chat.Reply, error) {
	m := t.Message
	then := chat.Message{From: m.Chat(), Sender: m.Sender, Agent: m.Agent, Session: m.Session, Shared: m.Shared, Mentioned: true,
		Skills: m.Skills, Model: m.Model, Instructions: m.Instructions, Text: "[The owner has approved the action.]", Approved: &approved, Spawn: m.Spawn}
	r, err := t.Desk.Put(approval.Request{Agent: m.Agent, Session: m.Session, From: asker(m),
		Shown: need.Shown, Reason: need.Why.In(t.Language), Always: need.Always, Then: &then}, t.agent.ApprovalLife)
	if err != nil {
		return chat.Reply{}, err
	}
	if m.From.Channel == chat.Cron || !m.Sender.Owner { // the owner is not there to read the reply
		return chat.Reply{Text: ownerAsked.In(t.Language), Approval: r.ID}, t.PutToOwner(r, t.owner())
	}
	words, buttons := r.Question(t.Language, t.until(r), false)
	return chat.Reply{Text: words, Buttons: buttons, Approval: r.ID}, nil
}

func asker(m chat.Message) string {
	switch who := cmp.Or(m.Sender.Name, m.Sender.ID); {
	case m.Job != nil:
		return m.Job.Name
	case m.From.Remote():
		return who + ", " + m.From.String()
	default:
		return who
	}
}

func (d *Dispatcher) until(r approval.Request) string {
	if a, err := d.setup().Agent(r.Agent); err == nil {
		r.Expires = r.Expires.In(a.Config.Timezone.Location())
	}
	return r.Expires.Format("15:04")
}

// PutToOwner sends a request to one of the owner's chats.
func (d *Dispatcher) PutToOwner(r approval.Request, to chat.Address) error {
	words, buttons := r.Question(d.setup().Language, d.until(r), true)
	return d.courier.Post(context.Background(), mailbox.Letter{To: to, Key: "approval-" + r.ID, Text: words, Buttons: buttons}, nil)
}

// Decide records the owner's answer, and acts on it. If nobody else would get
// the action's reply, it waits for that and returns it.
func (d *Dispatcher) Decide(ctx context.Context, id string, decision approval.Decision, language lang.Code, watch func(chat.Event)) (chat.Reply, error) {
	r, err := d.Desk.Decide(ctx, id, decision)
	switch {
	case err != nil:
		return chat.Reply{Outcome: chat.Refused}, err
	case decision == approval.Deny:
		denied := deniedNow.In(language)
		if r.Then != nil && r.Then.From.Remote() && !r.Then.Sender.Owner {
			err = d.courier.Post(ctx, mailbox.Letter{To: r.Then.From, Key: "denied-" + r.ID, Text: denied}, nil)
		}
		return chat.Reply{Text: denied, Outcome: chat.Answered}, err
	case r.Then == nil:
		return chat.Reply{Text: approvedNow.In(language), Outcome: chat.Answered}, nil
	}
	ticket, err := d.pay(r)
	if err != nil || r.Then.From.Remote() {
		return chat.Reply{Text: approvedNow.In(language), Outcome: chat.Answered}, err
	}
	reply, err := ticket.Wait(ctx, watch)
	if err == nil {
		d.Collected(ticket)
	}
	return reply, err
}

func (d *Dispatcher) pay(r approval.Request) (*mailbox.Ticket, error) {
	r.Then.ID = "approval-" + r.ID
	ticket, err := d.Submit(*r.Then)
	if err == nil {
		d.Desk.Paid(r.ID)
	}
	return ticket, err
}

// payOwed starts the actions that were approved just before a crash.
func (d *Dispatcher) payOwed() {
	owed, err := d.Desk.Owed(context.Background())
	for _, r := range owed {
		_, failure := d.pay(r)
		err = cmp.Or(err, failure)
	}
	if err != nil {
		d.log.Error("an approved action could not be started", "error", err)
	}
}

func (t *turn) approve(ctx context.Context, args string) (chat.Reply, error) {
	if t.Message.Job != nil { // an agent can schedule one, and so would answer its own question
		return refuse(notByAJob)
	}
	id, word := firstWord(args)
	if id == "" {
		return t.listApprovals(ctx)
	}
	decision, ok := approval.ParseDecision(word)
	if !ok {
		return refuse(approveUsage)
	}
	return t.Decide(ctx, id, decision, t.Language, t.Emit)
}

func (t *turn) listApprovals(ctx context.Context) (chat.Reply, error) {
	waiting, err := t.Desk.List(ctx, false)
	var lines []string
	for _, r := range waiting {
		if t.Message.Private() || r.Session == t.Message.Session {
			lines = append(lines, fmt.Sprintf("%s: %s", r.ID, text.Line(approval.Visible(r.Shown), 200)))
		}
	}
	if lines == nil {
		return chat.Reply{Text: nothingWaits.In(t.Language)}, err
	}
	return chat.Reply{Text: strings.Join(append(lines, approveUsage.In(t.Language)), "\n"), Plain: true}, nil
}

// learnRequest names no example, since small models copy one.
const learnRequest = "Turn what we just did into a reusable skill. Choose a short lower-case name for it. Use the write tool to create the file " +
	"SKILL.md in a folder of that name under skills/. Start the file with YAML frontmatter between two --- lines, holding name and " +
	"description (what it does and when to use it). Then give the steps, with each command that worked in a code block."

func (t *turn) learn(ctx context.Context, args string) (chat.Reply, error) {
	return t.converse(ctx, strings.TrimSpace(learnRequest+"\n\n"+args))
}
