package whatsapp

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/types"

	"pinza/internal/text"
)

// Target implements channel.Channel. A chat is "+5215512345678", a group's
// "…@g.us", or "…@lid" for a person whose number WhatsApp does not tell.
func (*Account) Target(typed string) (chat, thread string, err error) {
	jid, err := parseChat(typed)
	return number(jid), "", err
}

// IsGroup implements channel.Channel.
func (*Account) IsGroup(chat string) bool { return strings.HasSuffix(chat, "@"+types.GroupServer) }

func parseChat(typed string) (types.JID, error) {
	s := strings.TrimPrefix(strings.TrimSpace(string(text.NewPhrase(typed))), "whatsapp:")
	user, server, _ := strings.Cut(strings.TrimPrefix(s, "group:"), "@")
	user, _, _ = strings.Cut(user, ":") // the device
	switch server {
	case types.GroupServer:
		if only(user, "0123456789-") {
			return types.NewJID(user, server), nil
		}
	case types.HiddenUserServer:
		if only(user, "0123456789") {
			return types.NewJID(user, server), nil
		}
	case "", types.DefaultUserServer, types.LegacyUserServer:
		user = strings.TrimPrefix(strings.Map(func(r rune) rune {
			if strings.ContainsRune("+ ().", r) || unicode.Is(unicode.Dash, r) {
				return -1
			}
			return r
		}, user), "00")
		if only(user, "0123456789") && 7 <= len(user) && len(user) <= 15 && user[0] != '0' {
			return types.NewJID(user, types.DefaultUserServer), nil
		}
	}
	return types.JID{}, fmt.Errorf("%q is neither a number with its country code, such as +5215512345678, nor a group, such as 120363012345678901@g.us", typed)
}

func only(s, allowed string) bool { return s != "" && strings.Trim(s, allowed) == "" }

// number spells an address as allowlists and sessions have it.
func number(jid types.JID) string {
	if jid.Server == types.DefaultUserServer {
		return "+" + jid.User
	}
	return jid.ToNonAD().String()
}

// otherSpelling returns a Mexican or Argentine number with its mobile digit
// added or removed. WhatsApp may keep that digit, and people dial without it.
func otherSpelling(phone string) string {
	for _, mobile := range []string{"+521", "+549"} {
		if rest, ok := strings.CutPrefix(phone, mobile); ok && len(rest) == 10 {
			return mobile[:3] + rest
		}
		if rest, ok := strings.CutPrefix(phone, mobile[:3]); ok && len(rest) == 10 {
			return mobile + rest
		}
	}
	return ""
}

// A directory relates the two addresses of each person: a phone number, and
// the LID by which WhatsApp more and more often names them.
type directory struct {
	phone, lid types.JID // the account's own
	known      store.LIDStore
}

func (d directory) isSelf(jid types.JID) bool {
	jid = jid.ToNonAD()
	return !jid.IsEmpty() && (jid == d.phone || jid == d.lid)
}

// person returns someone's phone number if it can be known, and else jid,
// without a device. other is their other address, if the message gave one.
func (d directory) person(ctx context.Context, jid, other types.JID) types.JID {
	jid = jid.ToNonAD()
	switch {
	case d.isSelf(jid):
		return d.phone
	case jid.Server != types.HiddenUserServer:
		return jid
	case other.Server == types.DefaultUserServer:
		return other.ToNonAD()
	}
	if phone, err := d.known.GetPNForLID(ctx, jid); err == nil && !phone.IsEmpty() {
		return phone.ToNonAD()
	}
	return jid
}

// lidOf returns someone's LID if it is known, and else jid.
func (d directory) lidOf(ctx context.Context, jid types.JID) types.JID {
	if jid.Server != types.DefaultUserServer {
		return jid
	}
	if lid, err := d.known.GetLIDForPN(ctx, jid); err == nil && !lid.IsEmpty() {
		return lid.ToNonAD()
	}
	return jid
}

// mentionPattern finds "@" and the digits of an address. People and models
// write a number there with its plus sign, and WhatsApp without.
var mentionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\B@\+?\d{7,20}\b`) })
