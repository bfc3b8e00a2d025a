// Package telegram is the channel for a Telegram bot.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"pinza/internal/channel"
	"pinza/internal/config"
	"pinza/internal/markup"
	"pinza/internal/text"
)

// Config is what `channels.telegram` says of the connection.
type Config struct {
	Token       config.Secret `key:"botToken"`
	TokenFile   string        `key:"tokenFile"`
	APIRoot     config.URL    `key:"apiRoot"`     // empty: Telegram's own
	Proxy       string        `key:"proxy"`       // empty: as HTTPS_PROXY says
	LinkPreview *bool         `key:"linkPreview"` // unset: true
}

// Validate implements config.Validator.
func (c Config) Validate() error {
	if u, err := url.Parse(c.Proxy); c.Proxy != "" && (err != nil || u.Host == "") {
		return errors.New("proxy is an address such as http://host:3128 or socks5://host:1080")
	}
	return nil
}

// A Bot is one Telegram account.
type Bot struct {
	token, root string
	noPreview   bool
	client      *http.Client

	// Only Run uses these, and one at a time.
	me      user
	offset  int64
	updated time.Time // when an update last came
}

// keptConnections lets this many chats send at once without a new handshake.
const keptConnections = 64

// New returns the bot that a configuration describes.
func New(c Config) (*Bot, error) {
	token, err := c.Token.Reveal()
	if err != nil {
		return nil, err
	}
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/?#%", r) }) {
		return nil, errors.New("botToken is not a token such as 123456:ABC-def; @BotFather gives one")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = keptConnections
	// A long poll hides a dead connection, and all sends share it.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 40 * time.Second}
	if proxy, err := url.Parse(c.Proxy); c.Proxy != "" && err == nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	return &Bot{
		token: token, root: cmp.Or(string(c.APIRoot), "https://api.telegram.org"),
		noPreview: c.LinkPreview != nil && !*c.LinkPreview, client: &http.Client{Transport: transport},
	}, nil
}

// Close drops the bot's connections.
func (b *Bot) Close() error {
	b.client.CloseIdleConnections()
	return nil
}

// Traits implements channel.Channel.
func (*Bot) Traits() channel.Traits {
	return channel.Traits{
		Markup:  markup.Dialect{Escape: escape, Wrap: wrap},
		MaxText: 4096, MaxCaption: 1024, MaxFileBytes: 50 << 20,
	}
}

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

func attribute(s string) string { return `"` + strings.ReplaceAll(escape(s), `"`, "&quot;") + `"` }

func wrap(mark markup.Mark, inner string) string {
	switch mark.Kind {
	case markup.Bold:
		return "<b>" + inner + "</b>"
	case markup.Italic:
		return "<i>" + inner + "</i>"
	case markup.Strike:
		return "<s>" + inner + "</s>"
	case markup.Code:
		return "<code>" + inner + "</code>"
	case markup.Link:
		return "<a href=" + attribute(mark.Arg) + ">" + inner + "</a>"
	case markup.Quote:
		return "<blockquote>" + inner + "</blockquote>"
	}
	if mark.Arg == "" {
		return "<pre>" + inner + "</pre>"
	}
	return "<pre><code class=" + attribute("language-"+mark.Arg) + ">" + inner + "</code></pre>"
}

// IsGroup implements channel.Channel. A name can only be a group's or a channel's.
func (*Bot) IsGroup(chat string) bool {
	return strings.HasPrefix(chat, "-") || strings.HasPrefix(chat, "@")
}

var targetForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(?:telegram|tg):)?(?:(?:group|user):)?(-?\d+|@\w+)(?::(?:topic:)?(\d+))?$`)
})

// Target implements channel.Channel.
func (*Bot) Target(typed string) (chat, thread string, err error) {
	m := targetForm().FindStringSubmatch(strings.TrimSpace(typed))
	if m == nil {
		return "", "", fmt.Errorf("%q is not a Telegram chat: give its id, such as 123456 or -1001234:topic:7, or a public @name", typed)
	}
	return m[1], m[2], nil
}

// Telegram's bounds on the menu.
const (
	maxCommands    = 100
	maxDescription = 100 // it takes 256, but refuses a full menu of long ones
)

// SetCommands implements channel.Menu.
func (b *Bot) SetCommands(ctx context.Context, commands []channel.Command) error {
	type entry struct {
		Command     string `json:"command"`
		Description string `json:"description"`
	}
	var request struct {
		Commands []entry `json:"commands"`
	}
	commands = commands[:min(len(commands), maxCommands)]
	room := min(maxDescription, 4000/max(len(commands), 1))
	for _, c := range commands {
		request.Commands = append(request.Commands, entry{c.Name, cmp.Or(text.Line(c.Description, room), c.Name)})
	}
	return b.call(ctx, "setMyCommands", request, nil)
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
