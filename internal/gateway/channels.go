package gateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"pinza/internal/access"
	"pinza/internal/channel"
	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/courier"
	"pinza/internal/json5"
)

// channelKinds has a way to read each channel's block, which may be absent.
func channelKinds() map[string]func(*config.Document, *json5.Node) ([]account, error) {
	return map[string]func(*config.Document, *json5.Node) ([]account, error){
		"telegram": telegramAccounts,
		"whatsapp": whatsappAccounts,
	}
}

// commonAccount is what an account has in any channel.
type commonAccount struct {
	Enabled *bool  `key:"enabled"` // unset: true
	Name    string `key:"name"`    // the owner's own label
	access.Policy
	courier.Options
	Accounts       *json5.Node `key:"accounts"` // each is decoded over its channel's block
	DefaultAccount string      `key:"defaultAccount"`
}

func (c *commonAccount) common() *commonAccount { return c }

// accountSettings is a channel's own struct, which embeds commonAccount.
type accountSettings interface {
	common() *commonAccount
	// connection returns how to open the account, or nil if it is not set up.
	// The account is opened again whenever identity changes.
	connection(g *Gateway, id string, doc *config.Document) (identity string, open func() (channel.Channel, error))
}

// An account is one of a channel's that is set up and enabled.
type account struct {
	access.Account
	settings accountSettings
}

// decodeAccounts reads a channel's block. The block itself is the default
// account, unless it lists accounts and holds no credential of its own.
func decodeAccounts[T any, P interface {
	*T
	accountSettings
}](doc *config.Document, name string, n *json5.Node) (accounts []account, err error) {
	var base T
	if err := doc.Decode(n, "channels."+name, &base); err != nil {
		return nil, err
	}
	block := P(&base).common()
	if block.Accounts != nil && block.Accounts.Kind != json5.Object {
		return nil, block.Accounts.Errorf("channels.%s.accounts: expected an object, found %s", name, block.Accounts.Kind)
	}
	listed := block.Accounts.Fields()
	if block.Accounts.Get(chat.DefaultAccount) == nil && (len(listed) == 0 || n.Get("botToken") != nil || n.Get("tokenFile") != nil) {
		listed = append([]json5.Member{{Key: chat.DefaultAccount}}, listed...)
	}
	for _, m := range listed {
		own, id, key := base, strings.ToLower(m.Key), "channels."+name+".accounts."+m.Key
		if !isID(id) {
			return nil, m.Value.Errorf("%s: an account's id has only letters, digits, - and _", key)
		}
		if inherits, ok := any(&own).(interface{ forgetCredentials() }); ok && id != chat.DefaultAccount {
			inherits.forgetCredentials()
		}
		err = errors.Join(err, doc.Decode(m.Value, key, &own))
		c := P(&own).common()
		switch _, open := P(&own).connection(&Gateway{}, id, doc); {
		case isOff(block.Enabled) || isOff(c.Enabled):
		case open != nil:
			accounts = append(accounts, account{access.Account{Address: chat.Address{Channel: name, Account: id}, Policy: c.Policy}, P(&own)})
		case n != nil:
			doc.Warnf(cmp.Or(m.Value, n), "%s has no credentials, so it is not started", strings.TrimSuffix(key, ".accounts.default"))
		}
	}
	if len(accounts) > 0 {
		wanted := strings.ToLower(cmp.Or(block.DefaultAccount, chat.DefaultAccount))
		accounts[max(slices.IndexFunc(accounts, func(a account) bool { return a.Address.Account == wanted }), 0)].Default = true
	}
	return accounts, err
}

func isOff(enabled *bool) bool { return enabled != nil && !*enabled }

func isID(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func (s *settings) decodeChannels() (err error) {
	if s.Channels != nil && s.Channels.Kind != json5.Object {
		return s.Channels.Errorf("channels: expected an object, found %s", s.Channels.Kind)
	}
	kinds := channelKinds()
	for _, m := range s.Channels.Fields() {
		if kinds[m.Key] == nil {
			s.doc.Warnf(m.Value, "channels.%s has no effect in Pinza", m.Key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		accounts, fault := kinds[name](s.doc, s.Channels.Get(name))
		s.accounts, err = append(s.accounts, accounts...), errors.Join(err, fault)
	}
	return errors.Join(err, s.checkRoutes())
}

// checkRoutes finds traffic that is sent to no agent, and chats that have no owner.
func (s *settings) checkRoutes() (err error) {
	check := func(n *json5.Node, key, id string) {
		if id != "" && !s.hasAgent(strings.ToLower(id)) {
			err = errors.Join(err, n.Errorf("%s: there is no agent %q", key, id))
		}
	}
	for _, b := range s.Bindings {
		check(s.doc.Root.Get("bindings"), "bindings", b.AgentID)
	}
	for _, a := range s.accounts {
		name := a.Address.Channel
		for id, group := range a.Groups {
			check(s.Channels.Get(name), "channels."+name+".groups."+id, group.AgentID)
			for _, topic := range group.Topics {
				check(s.Channels.Get(name), "channels."+name+".groups."+id+".topics", topic.AgentID)
			}
		}
		if a.Default && len(s.Commands.Owners) == 0 && len(a.AllowFrom) > 0 && a.AllowFrom[0] != "*" {
			s.doc.Warnf(s.Channels.Get(name), "nobody in channels.%s.allowFrom has the owner's rights; to give them, set commands.ownerAllowFrom: [\"%[1]s:ID\"]", name)
		}
	}
	return err
}

func (s *settings) accessRules() access.Rules {
	rules := access.Rules{Owners: s.Commands.Owners, Bindings: s.Bindings, Session: s.Session,
		DefaultAgent: s.defaultAgent, GroupChats: map[string]access.GroupChat{}}
	for _, a := range s.accounts {
		rules.Accounts = append(rules.Accounts, a.Account)
	}
	for _, a := range s.agents {
		rules.GroupChats[a.id] = a.GroupChat
	}
	return rules
}

// configureChannels starts, stops and adjusts accounts to match the live configuration.
func (g *Gateway) configureChannels() {
	s := g.live.Load().settings
	specs := []courier.Spec{g.webhookAccount()}
	for _, a := range s.accounts {
		identity, open := a.settings.connection(g, a.Address.Account, s.doc)
		specs = append(specs, courier.Spec{Address: a.Address, Options: a.settings.common().Options, Identity: identity, Open: open})
	}
	g.courier.Configure(specs)
	g.showMenus()
}

func (g *Gateway) startChannels() {
	g.courier.Start()
	g.showMenus()
}

func (g *Gateway) showMenus() {
	for _, a := range g.live.Load().settings.accounts {
		g.showMenu(a.Address)
	}
}

func (g *Gateway) showMenu(account chat.Address) {
	g.courier.ShowCommands(account, func() []channel.Command { return g.live.Load().Menu(account) })
}

// receive takes what came to an account.
func (g *Gateway) receive(account chat.Address, batch []channel.Incoming) error {
	if id := g.current().Access.AgentOf(account); id != "" {
		if _, err := g.findModel(context.Background(), FindModelRequest{Agent: id}); err != nil {
			g.log.Warn("a model was found, but could not be saved", "error", err)
		}
	}
	defer g.showMenu(account) // skills come and go
	return g.dispatcher.Receive(account, batch)
}
