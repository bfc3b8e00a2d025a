package whatsapp

import (
	"net/url"

	"github.com/ncruces/go-sqlite3/driver"
	"go.mau.fi/whatsmeow/types"
)

// OwnChat implements channel.Personal. It reads the keys' file, so that it also
// answers before the account has connected.
func (a *Account) OwnChat() string {
	if !a.personal() {
		return ""
	}
	db, err := driver.Open((&url.URL{Scheme: "file", Path: a.Database}).String() + "?mode=ro&_pragma=busy_timeout(1000)")
	if err != nil {
		return ""
	}
	defer db.Close()
	var own types.JID
	if db.QueryRow(`SELECT jid FROM whatsmeow_device`).Scan(&own) != nil {
		return "" // it is not linked
	}
	return number(own)
}
