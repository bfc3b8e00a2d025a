package model

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"net"
	"net/url"
	"strings"

	"pinza/internal/config"
)

//go:embed presets.json
var presetData []byte

// A Preset is a provider that needs no entry in the configuration.
type Preset struct {
	Name    string
	API     string
	BaseURL string
	KeyVars []string // where its key may be; none for a local server
	// Prefer holds the starts of model names for set-up to pick, best first.
	Prefer []string
}

// Presets returns the known providers, local ones first, at the addresses that
// the environment gives them.
func Presets(getenv func(string) string) []Preset {
	var presets []Preset
	if err := json.Unmarshal(presetData, &presets); err != nil {
		panic(err) // the file is part of the program
	}
	for i := range presets {
		p := &presets[i]
		switch p.Name { // each server's own way of being told where to listen
		case "ollama":
			p.BaseURL = relocate(p.BaseURL, getenv("OLLAMA_HOST"), "")
		case "llamacpp":
			p.BaseURL = relocate(p.BaseURL, getenv("LLAMA_ARG_HOST"), getenv("LLAMA_ARG_PORT"))
		}
		p.BaseURL = strings.TrimRight(cmp.Or(getenv(strings.ToUpper(p.Name)+"_BASE_URL"), p.BaseURL), "/")
	}
	return presets
}

// Config returns the preset as a provider, with the first key that is set.
func (p Preset) Config(getenv func(string) string) ProviderConfig {
	c := ProviderConfig{API: p.API, BaseURL: config.URL(p.BaseURL)}
	for _, name := range p.KeyVars {
		if c.APIKey = config.PlainSecret(getenv(name)); c.APIKey.IsSet() {
			break
		}
	}
	return c
}

func relocate(base, host, port string) string {
	if strings.Contains(host, "://") {
		return host
	}
	u, _ := url.Parse(base)
	if h, p, err := net.SplitHostPort(host); err == nil {
		host, port = h, p
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = u.Hostname()
	}
	u.Host = net.JoinHostPort(host, cmp.Or(port, u.Port()))
	return u.String()
}
