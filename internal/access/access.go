// Package access decides who may write where, as whom, and to which agent and
// session. Nobody is allowed until named.
package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/text"
)

// Rules are all that one version of the configuration says of access.
type Rules struct {
	Accounts     []Account
	Owners       People
	Bindings     []Binding
	Session      SessionConfig
	DefaultAgent string
	GroupChats   map[string]GroupChat // by agent
}

// An Account is one of a channel's, and its policy.
type Account struct {
	Address chat.Address // with no chat
	Default bool
	Policy
}

// A Verdict is what the rules make of a message.
type Verdict struct {
	// Refusal is why it is not admitted, and how to change that. If it is set,
	// only MayPair is too.
	Refusal string
	MayPair bool // the sender may ask to be let in

	Owner          bool
	Agent, Session string
	Mentioned      bool
	NeedsMention   bool
	Quoted         bool     // the answer is shown as a reply
	Skills         []string // nil: all
	Instructions   string
}

func refuse(format string, args ...any) Verdict {
	return Verdict{Refusal: fmt.Sprintf(format, args...)}
}

func (r *Rules) account(at chat.Address) *Account {
	i := slices.IndexFunc(r.Accounts, func(a Account) bool {
		return a.Address.Channel == at.Channel && a.Address.Account == at.Account
	})
	if i < 0 {
		return nil
	}
	return &r.Accounts[i]
}

// A request is one message under judgement.
type request struct {
	*Rules
	*Account
	channel.Incoming
	name  string   // of the channel
	ids   []string // of the sender
	owner bool
}

// Judge applies the rules to a message that came to an account. paired is
// whether the owner has approved its sender there.
func (r *Rules) Judge(at chat.Address, in channel.Incoming, paired bool) (v Verdict) {
	q := request{Rules: r, Account: r.account(at), Incoming: in, name: at.Channel, ids: append([]string{in.Sender.ID}, in.Sender.Aliases...)}
	q.owner = !in.Sender.Bot && (in.Sender.Self || r.Owners.names(q.name, q.ids))
	switch {
	case q.Account == nil:
		return refuse("the account is no longer in channels.%s", q.name)
	case in.Sender.Bot && !q.AllowBots:
		return refuse("the sender is a bot, and channels.%s.allowBots is off", q.name)
	case in.Group:
		v = q.group()
	default:
		v = q.direct(paired)
	}
	if v.Refusal != "" {
		v.Refusal = strings.TrimSuffix(v.Refusal+"; "+in.Note, "; ")
		return v
	}
	if v.Agent = strings.ToLower(cmp.Or(v.Agent, q.bound(), r.DefaultAgent)); v.Agent == "" {
		return refuse("no binding matches, and no agent is the default; add one to bindings")
	}
	v.Owner, v.Session = q.owner, q.session()
	v.Quoted = q.ReplyToMode != "off" && (in.Group || q.ReplyToMode != "")
	v.Mentioned = in.Mentioned || slices.ContainsFunc(r.GroupChats[v.Agent].MentionPatterns, func(p Pattern) bool {
		return p.Regexp != nil && p.MatchString(text.Compose(in.Text))
	})
	return v
}

func (q request) direct(paired bool) Verdict {
	pairing := q.DMPolicy == "" || q.DMPolicy == "pairing"
	switch {
	case q.DMPolicy == "disabled":
		return refuse("channels.%s.dmPolicy is disabled", q.name)
	case q.owner, q.AllowFrom.has(q.name, q.ids), pairing && paired:
		return Verdict{}
	}
	v := refuse("%s is not in channels.%s.allowFrom", q.Sender.ID, q.name)
	v.MayPair = pairing && !q.Personal && !q.Sender.Bot
	return v
}

func (q request) group() Verdict {
	room, listed := q.room()
	policy := cmp.Or(room.GroupPolicy, q.GroupPolicy, "allowlist")
	senders, key := q.AllowFrom, "groupAllowFrom"
	if room.AllowFrom != nil {
		senders, key = room.AllowFrom, "groups."+q.Chat+".allowFrom"
	} else if len(q.GroupAllowFrom) > 0 {
		senders = q.GroupAllowFrom
	}
	// With no list of groups, opening them or naming their senders admits any.
	anyGroup := len(q.Groups) == 0 && (policy == "open" || len(q.GroupAllowFrom) > 0)
	switch {
	case policy == "disabled":
		return refuse("groupPolicy is disabled in channels.%s", q.name)
	case !listed && !anyGroup:
		return refuse("the group %s is not in channels.%s.groups", q.Chat, q.name)
	case room.Enabled != nil && !*room.Enabled:
		return refuse("the group or its topic has enabled: false in channels.%s.groups", q.name)
	case q.owner, policy == "open" && room.AllowFrom == nil:
	case !senders.has(q.name, q.ids):
		return refuse("%s is not in channels.%s.%s", q.Sender.ID, q.name, key)
	}
	return Verdict{Agent: room.AgentID, NeedsMention: room.RequireMention == nil || *room.RequireMention,
		Skills: room.Skills, Instructions: room.SystemPrompt}
}

// room lays a topic's settings over its group's, and each over those for *.
func (q request) room() (room Room, listed bool) {
	anyGroup, hasAny := q.Groups["*"]
	group, hasOwn := q.Groups[q.Chat]
	thread := cmp.Or(q.Thread, "1")
	topic := group.Topics[thread].over(anyGroup.Topics[thread]).over(group.Topics["*"]).over(anyGroup.Topics["*"])
	whole := group.over(anyGroup.Room)
	room = topic.over(whole)
	room.SystemPrompt = strings.TrimSpace(whole.SystemPrompt + "\n\n" + topic.SystemPrompt)
	return room, hasAny || hasOwn
}

func (r Room) over(base Room) Room {
	r.Enabled = cmp.Or(r.Enabled, base.Enabled)
	r.RequireMention = cmp.Or(r.RequireMention, base.RequireMention)
	r.GroupPolicy = cmp.Or(r.GroupPolicy, base.GroupPolicy)
	r.AgentID = cmp.Or(r.AgentID, base.AgentID)
	r.SystemPrompt = cmp.Or(r.SystemPrompt, base.SystemPrompt)
	if r.AllowFrom == nil {
		r.AllowFrom = base.AllowFrom
	}
	if r.Skills == nil {
		r.Skills = base.Skills
	}
	return r
}

// HistoryLimit returns how many overheard messages an agent is shown.
func (r *Rules) HistoryLimit(at chat.Address, agent string) int {
	limit := r.GroupChats[agent].HistoryLimit
	if a := r.account(at); a != nil {
		limit = cmp.Or(a.HistoryLimit, limit)
	}
	return *cmp.Or(limit, new(50))
}
