package access

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"pinza/internal/text"
)

// A Policy says who may write to one account. The zero value admits only owners.
type Policy struct {
	DMPolicy       string           `key:"dmPolicy" enum:"pairing,allowlist,open,disabled"` // empty: pairing
	AllowFrom      People           `key:"allowFrom"`
	GroupPolicy    string           `key:"groupPolicy" enum:"allowlist,open,disabled"` // empty: allowlist
	GroupAllowFrom People           `key:"groupAllowFrom"`                             // empty: AllowFrom
	Groups         map[string]Group `key:"groups"`                                     // by id, or *
	AllowBots      bool             `key:"allowBots"`
	HistoryLimit   *int             `key:"historyLimit" min:"0" max:"1000"`
	ReplyToMode    string           `key:"replyToMode" enum:"off,first,all"` // empty: first in groups, off in DMs
}

// Validate implements config.Validator.
func (p Policy) Validate() error {
	if p.DMPolicy == "open" && !slices.Contains(p.AllowFrom, "*") {
		return errors.New(`dmPolicy "open" lets anyone write; to confirm that, set allowFrom: ["*"]`)
	}
	return nil
}

// A Group is the settings of a group, and of its topics by id or *.
type Group struct {
	Room
	Topics map[string]Room `key:"topics"`
}

// A Room is the settings of a group or a topic. What is unset is inherited.
type Room struct {
	Enabled        *bool    `key:"enabled"`
	RequireMention *bool    `key:"requireMention"` // unset: true
	GroupPolicy    string   `key:"groupPolicy" enum:"allowlist,open,disabled"`
	AllowFrom      People   `key:"allowFrom"`
	Skills         []string `key:"skills"` // nil: all
	SystemPrompt   string   `key:"systemPrompt"`
	AgentID        string   `key:"agentId"`
}

// People are ids as an owner lists them, with or without their channel, or *.
type People []string

// has reports whether the list holds one of a sender's ids.
func (p People) has(channel string, ids []string) bool {
	return slices.Contains(p, "*") || p.names(channel, ids)
}

// names is has, except that * is nobody.
func (p People) names(channel string, ids []string) bool {
	for _, id := range ids {
		id = canonical(channel, id)
		if id != "" && slices.ContainsFunc(p, func(entry string) bool { return canonical(channel, entry) == id }) {
			return true
		}
	}
	return false
}

// canonical returns an id without what people add when they type one.
func canonical(channel, id string) string {
	id = strings.TrimSpace(text.Fold(id))
	if prefix, rest, ok := strings.Cut(id, ":"); ok && (prefix == channel || prefix == "tg" && channel == "telegram") {
		id = strings.TrimSpace(rest)
	}
	id = strings.TrimSuffix(id, "@s.whatsapp.net")
	digits := strings.Map(func(r rune) rune {
		// The last three are what a phone puts around a copied number.
		if strings.ContainsRune("+-\u2010–.() \u202a\u202c\u200e", r) {
			return -1
		}
		return r
	}, id)
	if strings.HasPrefix(id, "-") || strings.Trim(digits, "0123456789") != "" {
		return id
	}
	return digits
}

// A Binding gives some traffic to an agent.
type Binding struct {
	Type    string `key:"type"` // only route, the default, applies
	AgentID string `key:"agentId"`
	Comment string `key:"comment"`
	Match   struct {
		Channel   string `key:"channel"`
		AccountID string `key:"accountId"` // empty: the default account; *: any
		Peer      struct {
			Kind string `key:"kind" enum:"direct,dm,group,channel"`
			ID   string `key:"id"`
		} `key:"peer"`
	} `key:"match"`
}

// Validate implements config.Validator.
func (b Binding) Validate() error {
	switch {
	case b.AgentID == "" || b.Match.Channel == "":
		return errors.New("a binding needs agentId and match.channel")
	case b.Match.Peer.Kind != "" && b.Match.Peer.ID == "":
		return errors.New(`match.peer needs an id, or "*"`)
	}
	return nil
}

// SessionConfig is the `session` block.
type SessionConfig struct {
	DMScope string `key:"dmScope" enum:"main,per-peer,per-channel-peer,per-account-channel-peer"`
	// IdentityLinks gives one name to a person's ids in several channels.
	IdentityLinks map[string]People `key:"identityLinks"`
}

// GroupChat is the `groupChat` block, of `messages` or of an agent.
type GroupChat struct {
	MentionPatterns []Pattern `key:"mentionPatterns"`
	HistoryLimit    *int      `key:"historyLimit" min:"0" max:"1000"`
}

// A Pattern is a regular expression that ignores case.
type Pattern struct{ *regexp.Regexp }

// UnmarshalText compiles the pattern.
func (p *Pattern) UnmarshalText(source []byte) (err error) {
	p.Regexp, err = regexp.Compile("(?i)" + text.Compose(string(source)))
	return err
}
