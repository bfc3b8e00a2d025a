//go:build !nowhatsapp

package gateway

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pinza/internal/channel"
	"pinza/internal/channel/whatsapp"
	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/json5"
)

type whatsappAccount struct {
	commonAccount
	whatsapp.Config
}

func whatsappAccounts(doc *config.Document, n *json5.Node) ([]account, error) {
	if n == nil {
		return nil, nil
	}
	return decodeAccounts[whatsappAccount](doc, "whatsapp", n)
}

func (a *whatsappAccount) connection(g *Gateway, id string, _ *config.Document) (string, func() (channel.Channel, error)) {
	return fmt.Sprint(a.APIRoot, isOff(a.SelfChatMode), isOff(a.SendReadReceipts)), func() (channel.Channel, error) {
		return whatsapp.New(whatsapp.Options{
			Config: a.Config, Database: g.state.Path(filepath.Join("whatsapp", id+".db")), Log: g.log,
			LoginCommand: strings.TrimSuffix("pinza channels login whatsapp --account "+id, " --account "+chat.DefaultAccount),
		}), nil
	}
}

// whatsappIDs returns the configured accounts, and the one that a request means.
func (g *Gateway) whatsappIDs(req LinkRequest) (ids []string, meant string) {
	meant = strings.ToLower(req.Account)
	for _, a := range g.current().settings.accounts {
		if a.Address.Channel == "whatsapp" {
			ids = append(ids, a.Address.Account)
			if a.Default && meant == "" {
				meant = a.Address.Account
			}
		}
	}
	if meant == "" {
		meant = chat.DefaultAccount
	}
	return ids, meant
}

func (g *Gateway) whatsapp(id string) (*whatsapp.Account, error) {
	ch, err := g.courier.Channel("whatsapp", id)
	if err != nil {
		return nil, err
	}
	return ch.(*whatsapp.Account), nil
}

// addWhatsApp puts an account in the configuration. The channel's block is the
// default account only while it lists none, so that one is listed too.
func (g *Gateway) addWhatsApp(id string, others []string) error {
	if !isID(id) {
		return fmt.Errorf("%q cannot name an account: use letters, digits, - and _", id)
	}
	listed := g.live.Load().settings.Channels.Get("whatsapp", "accounts")
	for _, each := range append(others, id) {
		if slices.ContainsFunc(listed.Fields(), func(m json5.Member) bool { return strings.EqualFold(m.Key, each) }) {
			continue
		}
		if _, err := EditConfig(g.state, config.Change{Keys: []string{"channels", "whatsapp", "accounts", each}, Literal: "{}"}); err != nil {
			return err
		}
	}
	g.current()
	return nil
}

func (g *Gateway) linkWhatsApp(ctx context.Context, req LinkRequest, watch func(chat.Event)) (report LinkReport, err error) {
	ids, id := g.whatsappIDs(req)
	if !slices.Contains(ids, id) {
		if err := g.addWhatsApp(id, ids); err != nil {
			return report, err
		}
	}
	account, err := g.whatsapp(id)
	if err != nil {
		return report, err
	}
	report = LinkReport{Account: id, Gateway: g.daemon}
	report.Number, err = account.Login(ctx, req.Phone, func(code string) {
		report.Changed = true
		watch(chat.Event{Kind: chat.TextEvent, Text: code})
	})
	if report.Changed { // even if the command was cut short, the link may have been made
		g.courier.Restart("whatsapp", id)
	}
	return report, err
}

func (g *Gateway) unlinkWhatsApp(ctx context.Context, req LinkRequest) (report LinkReport, err error) {
	_, id := g.whatsappIDs(req)
	account, err := g.whatsapp(id)
	if err != nil {
		return report, err
	}
	report = LinkReport{Account: id, Gateway: g.daemon}
	report.Changed, err = account.Logout(ctx)
	return report, err
}
