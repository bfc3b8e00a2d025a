package gateway

import (
	"net/http"

	"pinza/internal/control"
)

// LinkWhatsApp reports each code to show as a text event.
const (
	LinkWhatsApp   control.Op[LinkRequest, LinkReport] = "whatsapp.login"
	UnlinkWhatsApp control.Op[LinkRequest, LinkReport] = "whatsapp.logout"
)

func (g *Gateway) linkOperations(mux *http.ServeMux) {
	LinkWhatsApp.Stream(mux, g.linkWhatsApp)
	UnlinkWhatsApp.Handle(mux, g.unlinkWhatsApp)
}

// A LinkRequest names an account, or else means the default one.
type LinkRequest struct {
	Account string
	Phone   string // asks for a pairing code in place of QR codes
}

// A LinkReport is how an account was linked or unlinked.
type LinkReport struct {
	Account string `json:"account"`
	Number  string `json:"number,omitempty"`
	Changed bool   `json:"changed"` // the phone's list of linked devices has
	Gateway bool   `json:"gateway"` // one runs
}
