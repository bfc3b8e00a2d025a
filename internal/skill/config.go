package skill

import (
	"cmp"
	"path/filepath"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/json5"
)

// Config is the `skills` block.
type Config struct {
	Entries      map[string]Entry `key:"entries"`
	AllowBundled []string         `key:"allowBundled"` // empty: all
	Load         struct {
		ExtraDirs           []string `key:"extraDirs"`
		AllowSymlinkTargets []string `key:"allowSymlinkTargets"`
	} `key:"load"`
	Limits struct {
		MaxFileBytes   int64 `key:"maxSkillFileBytes" min:"1"`    // 0: 256,000
		MaxInPrompt    int   `key:"maxSkillsInPrompt" min:"1"`    // 0: 150
		MaxPromptChars int   `key:"maxSkillsPromptChars" min:"1"` // 0: 5,500
	} `key:"limits"`
	Workshop WorkshopConfig `key:"workshop"`
}

// WorkshopConfig is the `skills.workshop` block.
type WorkshopConfig struct {
	Autonomous struct {
		Mode string `key:"mode" enum:"auto,propose,off"` // off: the agent proposes only when told to
	} `key:"autonomous"`
	MaxPending    int `key:"maxPending" min:"1"`    // 0: 50
	MaxSkillBytes int `key:"maxSkillBytes" min:"1"` // 0: 40,000
}

// An Entry is the owner's settings for one skill.
type Entry struct {
	Declared
	Enabled *bool                    `key:"enabled"` // nil: true
	APIKey  config.Secret            `key:"apiKey"`  // becomes the skill's primaryEnv
	Env     map[string]config.Secret `key:"env"`
	Config  *json5.Node              `key:"config"` // the skill's own, for its gates
}

func (c *Config) read(file string) (Manifest, string) {
	folder := filepath.Base(filepath.Dir(file))
	data, err := disk.Read(file, cmp.Or(c.Limits.MaxFileBytes, 256_000))
	if err != nil {
		return Manifest{Name: folder, Fault: err.Error()}, ""
	}
	return Parse(folder, data)
}

func (c *Config) entry(s *Skill) Entry { return c.Entries[c.KeyOf(s)] }

// KeyOf returns the key under skills.entries that a skill has, or would have.
func (c *Config) KeyOf(s *Skill) string {
	for _, key := range []string{s.Key, s.Name, filepath.Base(filepath.Dir(s.Location))} {
		if _, ok := c.Entries[key]; ok && key != "" {
			return key
		}
	}
	return cmp.Or(s.Key, s.Name)
}
