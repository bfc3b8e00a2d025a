package embed

import (
	"cmp"
	"strings"
)

// The providers that are not servers.
const (
	Builtin = "builtin"
	None    = "none"
)

// Config is the `memory.search` block.
type Config struct {
	Enabled  *bool  `key:"enabled"`
	Provider string `key:"provider"` // Builtin, None, or one of models.providers
	Model    string `key:"model"`    // the server's name for it
}

// Choice returns the provider and its model, with OpenClaw's names translated.
// The model is "" if it is not set and the provider has no usual one.
func (c Config) Choice() (provider, model string) {
	if c.Enabled != nil && !*c.Enabled {
		return None, ""
	}
	provider, model = strings.TrimSpace(c.Provider), strings.TrimSpace(c.Model)
	model = strings.TrimPrefix(model, provider+"/")
	switch strings.ToLower(provider) {
	case "", Builtin, "local", "auto":
		return Builtin, ""
	case None:
		return None, ""
	case "ollama":
		return "ollama", cmp.Or(strings.TrimSuffix(model, ":latest"), "nomic-embed-text")
	case "openai":
		return "openai", cmp.Or(model, "text-embedding-3-small")
	case "gemini", "google":
		return "google", cmp.Or(model, "gemini-embedding-001")
	}
	return provider, model
}
