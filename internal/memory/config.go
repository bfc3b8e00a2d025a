package memory

import (
	"context"
	"net/http"
	"time"

	"pinza/internal/config"
	"pinza/internal/embed"
	"pinza/internal/memory/chroma"
)

// Config is the `memory` block, less `search`, which chooses the encoder.
type Config struct {
	Episodes Switch `key:"episodes"` // what is said in chats is kept
	Decay    Switch `key:"decay"`    // the daily job
	Recall   struct {
		Switch
		MaxTokens int `key:"maxTokens" min:"50"` // 0: 300
	} `key:"recall"`
	Extraction struct {
		Model string         `key:"model"`                // empty: nothing is extracted
		Quiet config.Seconds `key:"quietSeconds" min:"1"` // 0: a minute
	} `key:"extraction"`
	Chroma chroma.Config `key:"chroma"`
}

// A Switch is on unless it is turned off.
type Switch struct {
	Enabled *bool `key:"enabled"`
}

// On reports whether it is.
func (s Switch) On() bool { return s.Enabled == nil || *s.Enabled }

// Settings are what a store takes from the configuration, each time that it needs them.
type Settings struct {
	Config
	Workspace string
	Zone      *time.Location
	Encoder   embed.Encoder
	HTTP      *http.Client
	// Write has the extraction model answer one request. It is nil if there is none.
	Write func(ctx context.Context, system, request string) (string, error)
}
