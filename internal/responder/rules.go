package responder

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/json5"
	"pinza/internal/text"
)

// general is the thread of a forum's General topic, and of a group without topics.
const general = "1"

// Rules are what one version of an agent's rule file says.
type Rules struct {
	Enabled               bool    `key:"enabled"`
	RespectRequireMention bool    `key:"respectRequireMention"`
	Cooldown              Minutes `key:"globalCooldownMinutes" min:"0" max:"43200"`
	MaxPerMinute          int     `key:"maxResponsesPerMinute" min:"0"`
	Threshold             float64 `key:"threshold" min:"0" max:"1"`
	Scout                 Scout   `key:"scout"`

	Topics   []*Topic // in the file's order
	Warnings []string
}

// Minutes is a duration that the rule file gives in minutes.
type Minutes float64

func (m Minutes) duration() time.Duration { return time.Duration(float64(m) * float64(time.Minute)) }

// A Topic is one rule. Where the file does not set them, its Cooldown,
// Threshold and Quiet are those of the top level.
type Topic struct {
	Threads     []thread `key:"thread_ids"`
	Chats       []chatID `key:"chat_ids"`
	MustInclude []string `key:"mustInclude"`
	Exclude     []string `key:"exclude"`
	Keywords    []string `key:"keywords"`
	Template    string   `key:"responseTemplate"`
	Cooldown    Minutes  `key:"cooldownMinutes" min:"0" max:"43200"`
	Threshold   float64  `key:"threshold" min:"0" max:"1"`
	Quiet       Minutes  `key:"quietMinutes" min:"0" max:"525600"`
	Openers     []string `key:"openers"`

	name      string
	situation string // its entry in personalidades

	mustInclude, exclude, keywords words
	further                        words // those of situation
}

type thread string

func (t *thread) UnmarshalText(data []byte) error {
	n, err := strconv.ParseFloat(strings.TrimSpace(string(data)), 64)
	if err != nil || n < 1 || n > 1<<53 || n != float64(int64(n)) {
		return fmt.Errorf("%q is not the number of a thread (General is 1)", data)
	}
	*t = thread(strconv.FormatInt(int64(n), 10))
	return nil
}

type chatID string

func (c *chatID) UnmarshalText(data []byte) error {
	id := strings.TrimSpace(string(data))
	for _, prefix := range []string{"telegram:", "tg:", "whatsapp:"} {
		id = strings.TrimPrefix(id, prefix)
	}
	if _, err := strconv.ParseInt(id, 10, 64); err != nil && ChannelOf(id) != whatsApp {
		return fmt.Errorf("%q is not the id of a group, such as -1001234567890 or 120363012345678901@g.us", data)
	}
	*c = chatID(id)
	return nil
}

const whatsApp = "whatsapp"

// ChannelOf tells from the form of a group's id which channel it is in.
func ChannelOf(group string) string {
	if strings.HasSuffix(group, "@g.us") {
		return whatsApp
	}
	return "telegram"
}

// covers reports whether the topic lists a place. A WhatsApp group has no
// threads, so it must be named.
func (t *Topic) covers(place chat.Address) bool {
	named := slices.Contains(t.Chats, chatID(place.Chat))
	switch {
	case place.Channel == whatsApp:
		return named
	case len(t.Threads) == 0:
		return named && threadOf(place) == general
	}
	return (named || len(t.Chats) == 0) && slices.Contains(t.Threads, thread(threadOf(place)))
}

func threadOf(place chat.Address) string {
	if place.Thread == "" || place.Thread == "0" {
		return general
	}
	return place.Thread
}

// parse reads a rule file; path names it in errors and warnings.
func parse(path string, data []byte) (*Rules, error) {
	root, err := json5.Parse(path, text.Clean(data))
	if err != nil {
		return nil, err
	}
	if root == nil { // as it is for a moment while some editors save
		return nil, &json5.Error{File: path, Line: 1, Message: `the file is empty; to switch the rules off, write {"enabled": false}`}
	}
	if root.Kind != json5.Object {
		return nil, root.Errorf("the rules must be an object in { }, not %s", root.Kind)
	}
	doc := &config.Document{Path: path}
	warnOfRepeats(doc, root)
	rules := &Rules{Enabled: true, Cooldown: 5, MaxPerMinute: 3, Threshold: 0.6, Scout: defaultScout()}
	topics, personalities := root.Take("topics"), root.Take("personalidades")
	var situations map[string]string
	err = errors.Join(doc.Decode(root, "", rules), doc.Decode(personalities, "personalidades", &situations))
	if err = errors.Join(err, rules.addTopics(doc, topics)); err != nil {
		return nil, err
	}
	for name, situation := range situations {
		if !rules.setSituation(name, situation) {
			doc.Warnf(personalities.Get(name), "personalidades.%s has no effect: there is no topic of that name", name)
		}
	}
	rules.Warnings = doc.Warnings
	return rules, nil
}

// warnOfRepeats keeps the last of equal keys, as JSON readers do. A topic that
// was copied and not renamed would otherwise vanish in silence.
func warnOfRepeats(doc *config.Document, n *json5.Node) {
	last := make(map[string]*json5.Node, len(n.Members))
	for _, m := range n.Members {
		if earlier := last[m.Key]; earlier != nil {
			doc.Warnf(earlier, "%s is given again at line %d, which replaces this one", m.Key, m.Value.Line)
		}
		last[m.Key] = m.Value
		warnOfRepeats(doc, m.Value)
	}
	n.Members = slices.DeleteFunc(n.Members, func(m json5.Member) bool { return last[m.Key] != m.Value })
}

func (r *Rules) addTopics(doc *config.Document, topics *json5.Node) error {
	if topics == nil || topics.Kind == json5.Null {
		return nil
	}
	if topics.Kind != json5.Object {
		return topics.Errorf("topics: expected an object, found %s", topics.Kind)
	}
	var errs []error
	for _, m := range topics.Members {
		t := &Topic{name: strings.TrimSpace(m.Key), Template: "{auto}", Cooldown: r.Cooldown, Threshold: r.Threshold, Quiet: r.Scout.Quiet}
		key := "topics." + m.Key
		errs = append(errs, t.decode(doc, m.Value, key))
		switch {
		case len(t.Threads) == 0 && len(t.Chats) == 0:
			doc.Warnf(m.Value, "%s applies nowhere: give it thread_ids or chat_ids", key)
		case len(t.keywords) == 0 && !r.Scout.Enabled:
			doc.Warnf(m.Value, "%s never answers: give it keywords", key)
		}
		r.Topics = append(r.Topics, t)
	}
	return errors.Join(errs...)
}

func (t *Topic) decode(doc *config.Document, n *json5.Node, key string) error {
	err := doc.Decode(n, key, t)
	for _, name := range []string{"mustInclude", "exclude", "keywords"} {
		if value := n.Get(name); value.Is(json5.String) && strings.ContainsAny(value.Text, ",，、") {
			doc.Warnf(value, `%s.%s is read as one phrase; write several as a list, ["like", "this"]`, key, name)
		}
	}
	t.mustInclude = newWords(t.MustInclude)
	t.exclude = newWords(t.Exclude)
	t.keywords = newWords(t.Keywords)
	return err
}

func (r *Rules) setSituation(name, situation string) (found bool) {
	for _, t := range r.Topics {
		if !strings.EqualFold(t.name, strings.TrimSpace(name)) {
			continue
		}
		t.situation = strings.TrimSpace(situation)
		t.further = newWords(text.Words(situation))
		found = true
	}
	return found
}
