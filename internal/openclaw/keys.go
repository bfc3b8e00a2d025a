package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pinza/internal/config"
	"pinza/internal/json5"
	"pinza/internal/setup"
)

// An authStore holds the credentials that `openclaw models auth` saves.
type authStore struct {
	Profiles map[string]authProfile `json:"profiles"`
}

type authProfile struct {
	Type, Provider, Key string
	KeyRef              json.RawMessage
}

// authProfiles returns every agent's profiles, under the shared ones.
func (im *Import) authProfiles(ctx context.Context) (map[string]authProfile, error) {
	var all authStore
	for _, a := range slices.Backward(im.agents) {
		dir := filepath.Join("agents", a.ID, "agent")
		db, err := im.agentDatabase(ctx, a.ID)
		if err == nil {
			err = im.readDocument(ctx, db, "auth_profile_store", `SELECT store_json FROM auth_profile_store`, filepath.Join(dir, "auth-profiles.json"), &all)
		}
		if err != nil {
			im.Report.Notef(Left, mendAndRepeat, "%v", err)
		}
	}
	err := im.readDocument(ctx, im.shared, "config_machine_state", `SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'`, "", &all)
	return all.Profiles, err
}

// addKeys gives each provider one stored API key, by way of .env.
func (im *Import) addKeys(ctx context.Context, doc *config.Document) error {
	profiles, err := im.authProfiles(ctx)
	served := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(profiles)) {
		p := profiles[id]
		keys := []string{"models", "providers", p.Provider, "apiKey"}
		given := doc.Raw.Get(keys...)
		variable := strings.ToUpper(regexp.MustCompile(`\W`).ReplaceAllString(p.Provider, "_")) + "_API_KEY"
		standIns := []string{id, variable, "${" + variable + "}", "${IMPORTED_" + variable + "}"} // what may be there in place of the key
		do := "Pinza takes one API key for a provider: set " + strings.Join(keys, ".") + "."
		switch {
		case p.Type != "api_key":
			im.Report.Notef(Left, do, "The login %s, of the kind %s.", id, p.Type)
		case served[p.Provider] || !im.ledger.has(kindKeys, id) && given != nil && !slices.Contains(standIns, given.Scalar()):
			im.Report.Notef(Left, do, "The spare key %s.", id)
		default:
			served[p.Provider] = true
			if err := im.once(kindKeys, id, func() error { return im.addKey(doc, p, keys, variable) }); err != nil {
				im.Report.Notef(Left, do, "The key %s: %v", id, err)
			}
		}
	}
	return err
}

func (im *Import) addKey(doc *config.Document, p authProfile, keys []string, variable string) error {
	if p.Key == "" || strings.Contains(p.Key, "${") {
		return im.edit(keys, im.paths.mend(cmp.Or(string(p.KeyRef), json5.Quote(p.Key))))
	}
	if taken := doc.Env.Get(variable); taken != "" && taken != p.Key {
		variable = "IMPORTED_" + variable
	}
	if err := setup.State(im.configDir()).SaveKey(variable, p.Key); err != nil {
		return err
	}
	return im.edit(keys, json5.Quote("${"+variable+"}"))
}
