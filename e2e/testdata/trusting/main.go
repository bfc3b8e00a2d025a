// This is Pinza with one difference: in place of WhatsApp's root certificate,
// which no setting can change, it trusts that of the test server.
package main

import (
	"os"

	"pinza/internal/channel/whatsapp/whatsapptest"
	"pinza/internal/cli"
)

func main() {
	whatsapptest.Trust()
	os.Exit(cli.Run(os.Args))
}
