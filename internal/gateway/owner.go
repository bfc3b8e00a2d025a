package gateway

import (
	"cmp"
	"context"
	"slices"

	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/courier"
	"pinza/internal/dispatch"
	"pinza/internal/mailbox"
)

// ownerAddresses returns the private chats of commands.ownerAllowFrom in its
// order, and then those of personal accounts with themselves, except that those
// on a channel in trouble come last.
func (g *Gateway) ownerAddresses() (addresses []chat.Address) {
	live := g.live.Load()
	for _, owner := range live.Access.Owners {
		to, err := g.dispatcher.Route(dispatch.Destination{Target: owner})
		for _, account := range live.Access.Accounts {
			if err != nil && account.Default { // an id with no channel before it
				to, err = g.dispatcher.Route(dispatch.Destination{Channel: account.Address.Channel, Target: owner})
			}
		}
		if err == nil && owner != "*" && !slices.Contains(addresses, to) {
			addresses = append(addresses, to)
		}
	}
	for _, account := range live.Access.Accounts {
		to := account.Address
		to.Chat = g.courier.OwnChat(to)
		if to.Chat != "" && !slices.Contains(addresses, to) {
			addresses = append(addresses, to)
		}
	}
	health := g.courier.Health()
	trouble := func(to chat.Address) int {
		i := slices.IndexFunc(health, func(h courier.Health) bool { return h.Channel == to.Channel && h.Account == to.Account })
		if i < 0 {
			return 0
		}
		return slices.Index([]channel.State{channel.Degraded, channel.Down}, health[i].State) + 1
	}
	slices.SortStableFunc(addresses, func(a, b chat.Address) int { return cmp.Compare(trouble(a), trouble(b)) })
	return addresses
}

// ownerAddress returns the best place to reach the owner. If they have no
// chat that is the terminal, where `pinza` shows what came meanwhile.
func (g *Gateway) ownerAddress() chat.Address {
	return append(g.ownerAddresses(), chat.Address{Channel: chat.Terminal})[0]
}

// tellOwner puts a notice for the owner in the outbox, and does not wait for it
// to arrive. A key that was used before, unless it is empty, sends nothing.
func (g *Gateway) tellOwner(key, text string) error {
	g.log.Info("telling the owner", "text", text)
	return g.courier.Post(context.Background(), mailbox.Letter{To: g.ownerAddress(), Key: key, Text: text}, nil)
}
