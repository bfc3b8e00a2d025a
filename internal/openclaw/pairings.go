package openclaw

import (
	"cmp"
	"context"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/json5"
	"pinza/internal/store"
)

func (im *Import) addPairings(ctx context.Context, home Home) (err error) {
	found := false
	pair := func(channel, account, sender string) error {
		found = true
		if channel != "telegram" && channel != "whatsapp" {
			im.Report.Notef(Left, "", "The pairings on %s.", channel)
			return nil
		}
		at := chat.Address{Channel: channel, Account: cmp.Or(strings.ToLower(account), chat.DefaultAccount)}
		return im.once(kindPairings, at.String()+":"+sender, func() error { return home.Pair(at, sender) })
	}
	err = im.shared.each(ctx, "channel_pairing_allow_entries", func(row store.Row) error {
		var channel, account, sender string
		if err := row.Scan(&channel, &account, &sender); err != nil {
			return err
		}
		return pair(channel, account, sender)
	}, `SELECT channel_key, account_id, entry FROM channel_pairing_allow_entries`)
	if found || err != nil {
		return err
	}
	for _, name := range im.list("credentials") {
		var file struct{ AllowFrom []json5.Loose }
		if stem, ok := strings.CutSuffix(name, "-allowFrom.json"); ok && im.readJSON("credentials/"+name, &file) {
			channel, account, _ := strings.Cut(stem, "-")
			for _, sender := range file.AllowFrom {
				err = cmp.Or(err, pair(channel, account, string(sender)))
			}
		}
	}
	return err
}
