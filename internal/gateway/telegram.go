package gateway

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"pinza/internal/channel"
	"pinza/internal/channel/telegram"
	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/json5"
	"pinza/internal/text"
)

type telegramAccount struct {
	commonAccount
	telegram.Config
}

// telegramAccounts needs a block even if TELEGRAM_BOT_TOKEN is set, since that
// may be the bot of another program on this machine.
func telegramAccounts(doc *config.Document, n *json5.Node) ([]account, error) {
	if n == nil {
		return nil, nil
	}
	return decodeAccounts[telegramAccount](doc, "telegram", n)
}

func (a telegramAccount) Validate() error {
	return errors.Join(a.Policy.Validate(), a.Config.Validate())
}

// forgetCredentials keeps two accounts from polling one bot.
func (a *telegramAccount) forgetCredentials() { a.Token, a.TokenFile = config.Secret{}, "" }

func (a *telegramAccount) connection(g *Gateway, id string, doc *config.Document) (string, func() (channel.Channel, error)) {
	c := a.Config
	switch {
	case c.Token.IsSet():
	case c.TokenFile != "":
		path := disk.Abs(filepath.Dir(doc.Path), c.TokenFile)
		if !g.daemon { // as when the configuration is read, which is when its files are noted
			doc.Files.Add(path)
		}
		data, err := disk.Read(path, 4096)
		if err != nil {
			return "", func() (channel.Channel, error) { return nil, fmt.Errorf("tokenFile: %w", err) }
		}
		c.Token = config.PlainSecret(strings.TrimSpace(text.Clean(data)))
	case id == chat.DefaultAccount:
		c.Token = config.PlainSecret(strings.TrimSpace(doc.Env.Get("TELEGRAM_BOT_TOKEN")))
	}
	if !c.Token.IsSet() {
		return "", nil
	}
	if !g.daemon { // it is never opened again, and revealing a secret may run a program
		return "", func() (channel.Channel, error) { return telegram.New(c) }
	}
	token, _ := c.Token.Reveal() // opening it reports a failure
	identity := sha256.Sum256(fmt.Append(nil, token, c.APIRoot, c.Proxy, isOff(c.LinkPreview)))
	return string(identity[:]), func() (channel.Channel, error) { return telegram.New(c) }
}
