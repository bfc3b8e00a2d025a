package access

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinza/internal/chat"
)

// How closely a binding matches, from not at all to exactly.
const (
	noMatch = iota
	anyAccount
	thisAccount
	anyPeer
	parentPeer
	thisPeer
)

// bound returns the agent of the first of the closest bindings, or "".
func (q request) bound() (agent string) {
	best := noMatch
	for _, b := range q.Bindings {
		if match := q.match(b); match > best {
			best, agent = match, b.AgentID
		}
	}
	return agent
}

func (q request) match(b Binding) int {
	account, peer := strings.ToLower(b.Match.AccountID), b.Match.Peer
	inGroup := peer.Kind == "group" || peer.Kind == "channel"
	switch {
	case b.Type != "" && b.Type != "route", !strings.EqualFold(b.Match.Channel, q.name),
		account != "*" && account != q.Address.Account && (account != "" || !q.Default),
		peer.Kind != "" && inGroup != q.Group:
		return noMatch
	case peer.ID == "" && account == "*":
		return anyAccount
	case peer.ID == "":
		return thisAccount
	case peer.ID == "*":
		return anyPeer
	case !q.Group && People{peer.ID}.names(q.name, q.ids), q.Group && peer.ID == q.Chat+":topic:"+q.Thread:
		return thisPeer
	case q.Group && peer.ID == q.Chat:
		return parentPeer
	}
	return noMatch
}

// session names the conversation within its agent, as OpenClaw does.
func (q request) session() (name string) {
	switch scope := cmp.Or(q.Session.DMScope, "main"); {
	case q.Group:
		name = q.name + ":group:" + q.Chat
	case scope == "main" && q.owner:
		name = "main"
	case scope == "per-peer":
		name = "direct:" + q.peer()
	case scope == "per-account-channel-peer":
		name = q.name + ":" + q.Address.Account + ":direct:" + q.peer()
	default:
		name = q.name + ":direct:" + q.peer()
	}
	if q.Thread != "" {
		name += ":topic:" + q.Thread
	}
	return name
}

func (q request) peer() string {
	for _, name := range slices.Sorted(maps.Keys(q.Session.IdentityLinks)) {
		if q.Session.IdentityLinks[name].names(q.name, q.ids) {
			return strings.ToLower(name)
		}
	}
	return q.Sender.ID
}

// AgentOf returns the agent that answers on an account, where no chat says otherwise.
func (r *Rules) AgentOf(at chat.Address) string {
	q := request{Rules: r, Account: r.account(at), name: at.Channel}
	if q.Account == nil {
		return ""
	}
	return strings.ToLower(cmp.Or(q.bound(), r.DefaultAgent))
}

// Pick returns the account to send from: the one that is named, else the
// agent's own, else the channel's default. If only one channel is set up, its
// name may be empty.
func (r *Rules) Pick(name, id, agent string) (chat.Address, error) {
	name, id = strings.ToLower(name), strings.ToLower(id)
	var all []string
	var found []Account
	for _, a := range r.Accounts {
		all = append(all, a.Address.String())
		if (name == "" || a.Address.Channel == name) && (id == "" || a.Address.Account == id) {
			found = append(found, a)
		}
	}
	switch {
	case all == nil:
		return chat.Address{}, fmt.Errorf("no channel is set up; add channels.%s to the configuration", cmp.Or(name, "telegram"))
	case found == nil:
		return chat.Address{}, fmt.Errorf("%s is not set up; these are: %s", chat.Address{Channel: name, Account: id}, strings.Join(all, ", "))
	case slices.ContainsFunc(found, func(a Account) bool { return a.Address.Channel != found[0].Address.Channel }):
		return chat.Address{}, fmt.Errorf("name the channel; these are set up: %s", strings.Join(all, ", "))
	}
	rank := func(a Account) (n int) {
		if agent != "" && r.AgentOf(a.Address) == strings.ToLower(agent) {
			n += 2
		}
		if a.Default {
			n++
		}
		return n
	}
	return slices.MaxFunc(found, func(a, b Account) int { return rank(a) - rank(b) }).Address, nil
}
