package pokedex

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"pinza/internal/pack"
	"pinza/internal/text"
	"pinza/skills"
)

// bundledSpecies is how many lines of the skill's names.txt are species, in the
// order of their numbers. The rest are other spellings, for its triggers.
const bundledSpecies = 1025

// otherNames are the Spanish names that differ, and ways to say a sign.
var otherNames = map[string]int{
	"Código Cero": 772, "Colmilargo": 984, "Colagrito": 985, "Furioseta": 986, "Melenaleteo": 987, "Reptalada": 988, "Pelarena": 989,
	"Ferrodada": 990, "Ferrosaco": 991, "Ferropalmas": 992, "Ferrocuello": 993, "Ferropolilla": 994, "Ferropúas": 995, "Bramaluna": 1005,
	"Ferropaladín": 1006, "Ondulagua": 1009, "Ferroverdor": 1010, "Flamariete": 1020, "Electrofuria": 1021, "Ferromole": 1022, "Ferrotesta": 1023,
	"Nidoran hembra": 29, "Nidoran female": 29, "Nidoran macho": 32, "Nidoran male": 32,
}

type name struct {
	shown, key string
	number     int
}

// keyOf is the same for "Mr. Mime" and "mr-mime", and for "Nidoran♀" and "nidoran-f".
func keyOf(s string) string {
	return strings.Join(text.Words(strings.NewReplacer("♀", "f", "♂", "m").Replace(s)), "")
}

var names = sync.OnceValue(func() (all []name) {
	for i, shown := range strings.Split(skills.Read("pokemon-dia/names.txt"), "\n")[:bundledSpecies] {
		all = append(all, name{shown, keyOf(shown), i + 1})
	}
	for _, shown := range slices.Sorted(maps.Keys(otherNames)) {
		all = append(all, name{shown, keyOf(shown), otherNames[shown]})
	}
	return all
})

// numberOf returns 0 for a name that it does not know.
func numberOf(asked string) int {
	key := keyOf(asked)
	if i := slices.IndexFunc(names(), func(n name) bool { return n.key == key }); i >= 0 {
		return names()[i].number
	}
	return 0
}

// suggest returns up to three names like one that is unknown.
func suggest(asked string) (shown []string) {
	key, distances := keyOf(asked), map[string]int{}
	for _, n := range names() {
		if d := pack.Distance(key, n.key); d <= max(text.Len(key)/3, 1) {
			distances[n.shown], shown = d, append(shown, n.shown)
		} else if len(key) > 2 && (strings.HasPrefix(n.key, key) || len(n.key) > 3 && strings.Contains(key, n.key)) {
			distances[n.shown], shown = 2, append(shown, n.shown)
		}
	}
	slices.SortStableFunc(shown, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return shown[:min(len(shown), 3)]
}

var spanishTypes = map[string]string{
	"normal": "Normal", "fire": "Fuego", "water": "Agua", "electric": "Eléctrico", "grass": "Planta", "ice": "Hielo", "fighting": "Lucha",
	"poison": "Veneno", "ground": "Tierra", "flying": "Volador", "psychic": "Psíquico", "bug": "Bicho", "rock": "Roca", "ghost": "Fantasma",
	"dragon": "Dragón", "dark": "Siniestro", "steel": "Acero", "fairy": "Hada",
}
