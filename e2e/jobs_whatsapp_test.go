package e2e

import (
	"strings"
	"testing"

	"pinza/internal/channel/whatsapp/whatsapptest"
)

func TestJobsReachAWhatsAppGroupAndTheOwnersOwnChat(t *testing.T) {
	h := newLinkedHome(t, "")
	h.link(h.whatsapp.Scan)
	id := h.addJob("--at", "1s", "--command", "echo '**Report.** Want details?'", "--to", "whatsapp:"+whatsapptest.Group, "--to", "owner")
	h.serve()
	equal(t, h.awaitRun(id).Delivery, "sent")
	first, second := h.sent(1), h.sent(2)
	equal(t, first.Text()+second.Text(), strings.Repeat("*Report.* Want details?", 2))
	has(t, first.To.String()+second.To.String(), whatsapptest.Group, h.whatsapp.Owner.LID.String())

	h.whatsapp.Owner.Write(whatsapptest.Text("yes"))
	h.sent(3)
	equal(t, h.model.Latest().Has("Want details?"), true)
}
