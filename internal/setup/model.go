package setup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pinza/internal/config"
	"pinza/internal/json5"
	"pinza/internal/model"
)

// probeTimeout is how long a server gets to list its models.
const probeTimeout = 4 * time.Second

// FindModel looks for a model to start with: one that the configuration lists,
// one on a server that runs here, or one whose provider's key is set. It
// returns the changes that choose it, or none.
func FindModel(ctx context.Context, pool *model.Pool) []config.Change {
	for _, ref := range pool.Listed() {
		if pool.Check(ref) == nil {
			return choose(ref)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pool.Config.Providers)) {
		if id := pick(list(ctx, pool, name), nil); id != "" {
			return choose(name + "/" + id)
		}
	}
	for _, preset := range model.Presets(pool.Getenv) {
		if pool.Check(preset.Name+"/*") != nil {
			continue
		}
		id := pick(list(ctx, pool, preset.Name), preset.Prefer)
		switch {
		case id != "" && preset.KeyVars == nil:
			// The address is saved, since a service starts without this shell's variables.
			return append(choose(preset.Name+"/"+id), set(preset.BaseURL, "models", "providers", preset.Name, "baseUrl"))
		case id != "":
			return choose(preset.Name + "/" + id)
		case preset.KeyVars != nil: // a key need not have the right to list
			return choose(preset.Name + "/" + preset.Prefer[0])
		}
	}
	return nil
}

// FindModelAt looks on the Ollama or OpenAI-compatible server at an address.
func FindModelAt(ctx context.Context, options model.Options, address string) ([]config.Change, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	var base config.URL
	if err := base.UnmarshalText([]byte(strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1"))); err != nil {
		return nil, err
	}
	options.Config = model.Config{Mode: "replace", Providers: map[string]model.ProviderConfig{
		"ollama": {API: "ollama", BaseURL: base},
		"local":  {API: "openai-completions", BaseURL: base + "/v1"},
	}}
	pool := model.NewPool(options)
	for _, name := range []string{"ollama", "local"} {
		if id := pick(list(ctx, pool, name), nil); id != "" {
			provider := options.Config.Providers[name]
			return append(choose(name+"/"+id), set(provider.API, "models", "providers", name, "api"),
				set(string(provider.BaseURL), "models", "providers", name, "baseUrl")), nil
		}
	}
	return nil, fmt.Errorf("no server with a chat model answers at %s", base)
}

func list(ctx context.Context, pool *model.Pool, provider string) []string {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	ids, _ := pool.Models(ctx, provider) // a server that does not answer has none
	return ids
}

// pick returns the best preferred model, or else the first that can chat.
func pick(ids, prefer []string) string {
	ids = slices.DeleteFunc(ids, func(id string) bool { return strings.Contains(id, "embed") || strings.Contains(id, "whisper") })
	for _, start := range append(slices.Clip(prefer), "") {
		if slices.Contains(ids, start) {
			return start
		}
		if i := slices.IndexFunc(ids, func(id string) bool { return strings.HasPrefix(id, start) }); i >= 0 {
			return ids[i]
		}
	}
	return ""
}

func choose(ref string) []config.Change {
	return []config.Change{set(ref, "agents", "defaults", "model")}
}

func set(value string, keys ...string) config.Change {
	return config.Change{Keys: keys, Literal: json5.Quote(value)}
}
