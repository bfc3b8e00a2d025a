package model

import (
	"fmt"
	"slices"
	"strings"

	"pinza/internal/config"
)

// Config is the `models` block.
type Config struct {
	Mode      string                    `key:"mode" enum:"merge,replace"` // replace: no presets
	Providers map[string]ProviderConfig `key:"providers"`
}

// ProviderConfig says how to reach one server.
type ProviderConfig struct {
	API     string                   `key:"api"` // empty: the preset's, else openai-completions
	BaseURL config.URL               `key:"baseUrl"`
	Hosts   []config.URL             `key:"hosts"` // more servers with the same models
	APIKey  config.Secret            `key:"apiKey"`
	Headers map[string]config.Secret `key:"headers"`
	// Timeout is the longest silence from the server. 0: ten minutes, which a
	// home server may need to read a long prompt.
	Timeout config.Seconds `key:"timeoutSeconds" min:"1"`
	Models  []Listed       `key:"models"`
}

// Listed describes one of a provider's models. Unlisted models work too.
type Listed struct {
	ID            string   `key:"id"`
	Name          string   `key:"name"`
	Reasoning     *bool    `key:"reasoning"`
	Input         []string `key:"input"` // nil: unknown, so images are tried
	Tools         *bool    `key:"tools"`
	Cost          *Price   `key:"cost"`
	ContextWindow int      `key:"contextWindow" min:"512"`
	MaxTokens     int      `key:"maxTokens" min:"1"`
}

// A Price is in dollars for a million tokens.
type Price struct {
	Input      float64 `key:"input" min:"0"`
	Output     float64 `key:"output" min:"0"`
	CacheRead  float64 `key:"cacheRead" min:"0"`
	CacheWrite float64 `key:"cacheWrite" min:"0"`
}

// Tuning is an entry of `agents.defaults.models`.
type Tuning struct {
	Alias  string `key:"alias"`
	Params Params `key:"params"`
}

// Params are sampling options. Unset ones are left to the server.
type Params struct {
	Temperature *float64 `key:"temperature" min:"0"`
	TopP        *float64 `key:"topP" min:"0" max:"1"`
	MaxTokens   int      `key:"maxTokens" min:"1"`
	NumCtx      int      `key:"num_ctx" min:"512"`
	KeepAlive   string   `key:"keep_alive"`
	// CacheRetention is for Anthropic's prompt cache. Empty is short.
	CacheRetention string   `key:"cacheRetention" enum:"none,short,long"`
	XSearch        *XSearch `key:"x_search"`
}

// XSearch has xAI's server search X while it answers.
type XSearch struct {
	Allowed  []string `key:"allowed_x_handles" json:"allowed_x_handles,omitempty"`
	Excluded []string `key:"excluded_x_handles" json:"excluded_x_handles,omitempty"`
	From     string   `key:"from_date" json:"from_date,omitempty"`
	To       string   `key:"to_date" json:"to_date,omitempty"`
	Images   bool     `key:"enable_image_understanding" json:"enable_image_understanding,omitempty"`
	Videos   bool     `key:"enable_video_understanding" json:"enable_video_understanding,omitempty"`
}

// A Choice is a model and those that stand in for it, in order.
type Choice struct {
	Primary   string   `key:"primary"`
	Fallbacks []string `key:"fallbacks"`
}

// UnmarshalText takes a lone model name.
func (c *Choice) UnmarshalText(ref []byte) error {
	*c = Choice{Primary: strings.TrimSpace(string(ref))}
	return nil
}

// With returns the choice with ref, unless it is empty, in first place.
func (c Choice) With(ref string) Choice {
	if ref == "" || ref == c.Primary {
		return c
	}
	return Choice{ref, c.refs()}
}

func (c Choice) refs() []string {
	var refs []string
	for _, ref := range append([]string{c.Primary}, c.Fallbacks...) {
		if ref != "" && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Think is how hard a model should reason. The zero value leaves it to the server.
type Think string

// ThinkOff asks for no reasoning.
const ThinkOff Think = "off"

// ThinkLevels lists the levels, for people.
const ThinkLevels = "off, minimal, low, medium, high, xhigh, default"

// Tokens returns the level as a budget, for the protocols that take one.
func (t Think) Tokens() int {
	return map[Think]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 24_576}[t]
}

// UnmarshalText takes a level, or one of OpenClaw's other names for it.
func (t *Think) UnmarshalText(name []byte) error {
	switch level := strings.ToLower(string(name)); level {
	case "off", "minimal", "low", "medium", "high", "xhigh":
		*t = Think(level)
	case "default", "adaptive":
		*t = ""
	case "on":
		*t = "low"
	case "max", "ultra":
		*t = "xhigh"
	default:
		return fmt.Errorf("%q is not one of %s", name, ThinkLevels)
	}
	return nil
}
