package chat

// A Spawn marks a task that one agent gave another. It carries the limits of
// those who asked, which hold for the one who works.
type Spawn struct {
	Callers  []string `json:"callers"`  // the agents above it, the first one first
	Sessions []string `json:"sessions"` // and their sessions
	Wary     bool     `json:"wary,omitempty"`
	Keep     bool     `json:"keep,omitempty"`
	// NoShell means that a stranger's skill asked, whose grant a shell would exceed.
	NoShell bool `json:"noShell,omitempty"`
}
