package agent

import (
	"regexp"
	"sync"

	"pinza/internal/text"
)

const maxGreetingBytes = 60

// onlyPleasantries matches folded text. "Yes" and "ok" are none: they may answer a question.
var onlyPleasantries = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^\pL\d]*((hi|hello|hey|there|good (morning|afternoon|evening|night)|how are you|thanks|thank you|bye|` +
		`hola|buen(os|as)( dias| tardes| noches)?|como estas|que tal|(muchas )?gracias|adios|` +
		`[你您]好吗?|早上好|晚上好|晚安|谢谢你?|再见)[^\pL\d]*)+$`)
})

// greetingHint goes after a message that only greets or thanks. A small model
// that is offered tools otherwise answers "hi" by calling one.
func (r *run) greetingHint() string {
	m := r.Message
	alone := r.Skill == nil && r.Enclosures == "" && r.Along == nil && m.Images == nil && !m.Internal()
	if !alone || r.context.Model.NoTools || len(m.Text) > maxGreetingBytes || !onlyPleasantries().MatchString(text.Fold(m.Text)) {
		return ""
	}
	hint := "\n\nIf this needs no tool, reply now in a plain sentence"
	if language := r.Language.Name(); language != "" {
		hint += " in " + language
	}
	return hint + "."
}
