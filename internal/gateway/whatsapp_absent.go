//go:build nowhatsapp

package gateway

import (
	"context"
	"errors"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/json5"
)

var errNoWhatsApp = errors.New("this Pinza was built without WhatsApp (-tags nowhatsapp); use the default build")

// whatsappAccounts only warns, so that the other channels still run.
func whatsappAccounts(doc *config.Document, n *json5.Node) ([]account, error) {
	if n != nil && n.Get("enabled").Scalar() != "false" {
		doc.Warnf(n, "channels.whatsapp has no effect: %v", errNoWhatsApp)
	}
	return nil, nil
}

func (*Gateway) linkWhatsApp(context.Context, LinkRequest, func(chat.Event)) (LinkReport, error) {
	return LinkReport{}, errNoWhatsApp
}

func (*Gateway) unlinkWhatsApp(context.Context, LinkRequest) (LinkReport, error) {
	return LinkReport{}, errNoWhatsApp
}
