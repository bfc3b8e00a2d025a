package pokedex

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pinza/skills"
)

func TestEveryTriggerNameHasANumber(t *testing.T) {
	for name := range strings.SplitSeq(strings.TrimSpace(skills.Read("pokemon-dia/names.txt")), "\n") {
		if numberOf(name) == 0 && name != "Nidoran" {
			t.Errorf("%s has no number", name)
		}
	}
}

func TestANameInAnotherScriptIsLikeNone(t *testing.T) {
	if like := suggest("皮卡丘"); like != nil {
		t.Errorf("suggested %v", like)
	}
}

func TestTheNamesAgreeWithPokeAPI(t *testing.T) {
	data, err := os.ReadFile("../../../../shared/data/services/pokeapi/pokemon-species-list.json")
	if err != nil {
		t.Skipf("this test needs the outside data: %v", err)
	}
	var list struct{ Results []resource }
	if err := json.Unmarshal(data, &list); err != nil || len(list.Results) != bundledSpecies {
		t.Fatal(len(list.Results), err)
	}
	for _, r := range list.Results {
		if got := numberOf(r.Name); got != r.number() {
			t.Errorf("%s is %d, not %d", r.Name, r.number(), got)
		}
	}
}
