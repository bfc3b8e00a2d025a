package memory

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"pinza/internal/memory/cue"
	"pinza/internal/text"
)

// Self is the entity of whoever a private scope belongs to.
const Self = "user"

const aliasRelation = "alias"

// sameRelations are the commonest ways to say one thing. The first stands for all.
var sameRelations = [...]string{
	"lives in|moved to|resides in|residence|location|city|home|vive en|se mudó a|reside en|ciudad|住在|搬到|居住地",
	"works at|works for|employer|workplace|trabaja en|trabaja para|工作于|就职于",
	"name|is called|is named|nombre|se llama|名字|叫",
	aliasRelation + "|also known as|aka|nickname|also called|apodo|别名|昵称|又名",
}

// manyRelations may have several values at once, so none replaces another.
const manyRelations = "like|love|hate|dislike|enjoy|own|know|speak|play|visit|want|need|use|allergic|allergy|hobby|interest|pet|friend|" +
	"child|son|daughter|brother|sister|colleague|gusta|encanta|odia|tiene|habla|conoce|juega|alergia|alergico|alergica|amigo|amiga|" +
	"hijo|hija|hermano|hermana|喜欢|讨厌|过敏|朋友|爱好|认识"

func stems(s string) string {
	var b strings.Builder
	for _, w := range cue.Words(s) {
		fmt.Fprint(&b, w.Stem, " ")
	}
	return b.String()
}

var relations = sync.OnceValues(func() (same map[string]string, many map[string]bool) {
	same, many = map[string]string{}, map[string]bool{"": true} // "is" and "has" leave no stem
	for _, group := range sameRelations {
		names := strings.Split(group, "|")
		for _, name := range names {
			same[stems(name)] = stems(names[0])
		}
	}
	for name := range strings.SplitSeq(manyRelations+"|"+aliasRelation, "|") {
		many[stems(name)] = true
	}
	return same, many
})

// relationOf returns what a relation is compared by, and whether it has one value at a time.
func relationOf(name string) (id string, single bool) {
	same, many := relations()
	if id = stems(name); same[id] != "" {
		id = same[id]
	}
	return id, !many[id]
}

func isAlias(relation string) bool {
	id, _ := relationOf(relation)
	return id == stems(aliasRelation)
}

func isSelf(name string) bool {
	return strings.Contains("|user|the user|i|me|myself|usuario|el usuario|yo|我|用户|", "|"+string(text.NewPhrase(name))+"|")
}

// node names an entity in the graph.
func node(name string) int64 {
	if isSelf(name) {
		name = Self
	}
	return digest(name)
}

func (it *Item) setKeys() {
	switch {
	case it.Layer == Procedure:
		it.key, it.object = digest(it.Scope, it.Entity, it.Value), digest(it.Scope, it.Value)
	case it.Value != "":
		it.setSubject(node(it.Entity))
	case it.Layer == Fact:
		it.key = digest(it.Scope, it.Text)
	}
}

func (it *Item) setSubject(subject int64) {
	relation, single := relationOf(it.Relation)
	it.subject, it.object = subject, node(it.Value)
	it.key = digest(it.Scope, fmt.Sprint(subject), relation)
	if !single || it.Layer == Link {
		it.key = digest(it.Scope, fmt.Sprint(subject), relation, it.Value)
	}
}

// resolveNames files what is said of an alias under the entity that it stands for.
func (e *edit) resolveNames(it *Item) error {
	if it.subject == 0 || isAlias(it.Relation) {
		return nil
	}
	links, err := items(e.ctx, e.Tx, `WHERE object = ? AND object != 0 AND scope = ? AND superseded_by = ''`, it.subject, it.Scope)
	for _, link := range links {
		if isAlias(link.Relation) && !link.Untrusted {
			it.setSubject(link.subject)
		}
	}
	return err
}

// statements are the few that are understood with no model, by their relation.
var statements = sync.OnceValue(func() map[string]*regexp.Regexp {
	const who, what = `(?i)^(\pL+) (?:now |just |have |has )?`, `([^,.;?!，。？]{1,60}?)(?: now)?了?[.!。]?$`
	return map[string]*regexp.Regexp{
		"lives in": regexp.MustCompile(`(?:` + who + `(?:lives? in|moved to|vive en|se mudó a) |(?i)^(?:yo |ahora )?(?:vivo en|me mudé a) |^我(?:现在)?(?:住在|搬到了?))` + what),
		"works at": regexp.MustCompile(`(?:` + who + `(?:works? (?:at|for)|trabaja en) |(?i)^(?:yo |ahora )?trabajo en )` + what),
		"name":     regexp.MustCompile(`(?i)^()(?:my name is |me llamo |我叫)` + what),
	}
})

// stated returns the triple of a sentence such as "I moved to Quito", or none.
func stated(s string) Triple {
	if s = text.Compose(strings.TrimSpace(s)); len(s) > 200 {
		return Triple{}
	}
	for relation, pattern := range statements() {
		switch m := pattern.FindStringSubmatch(s); {
		case m == nil:
		case m[1] == "" || isSelf(m[1]):
			return Triple{Self, relation, m[2]}
		case cue.Words(m[1]) != nil: // "she" could be anybody
			return Triple{m[1], relation, m[2]}
		}
	}
	return Triple{}
}
