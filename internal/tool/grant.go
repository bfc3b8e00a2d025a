package tool

import "pinza/internal/sandbox"

// A Grant is what one skill's commands may use.
type Grant struct {
	Skill   string
	Dir     string // with links followed
	Fixed   bool   // its folder may not be written
	Foreign bool   // it was installed from elsewhere
	// Declared are its author's permissions, which open no credential store, and
	// Given are the owner's.
	Declared, Given sandbox.Permissions
	Env             map[string]string
	Quarantined     bool
	// Wanted returns what `pinza skills grant` would add.
	Wanted func() sandbox.Permissions
}

// A Workshop turns an agent's changes to skills into proposals for the owner.
// Its paths have their links followed.
type Workshop interface {
	// Holds reports whether a file belongs to a skill, or would.
	Holds(path string) bool
	// Draft returns a file as it has been proposed.
	Draft(path string) ([]byte, bool)
	// Propose takes a file's new content, and returns what to tell the model.
	Propose(path string, data []byte) (string, error)
	// Instructs reports whether a file is one of those that make the prompt.
	Instructs(path string) bool
	// Watch is called before a command starts. own is the folder of its skill, if
	// it has one. If wary, the files that make the prompt are watched too.
	Watch(own string, wary bool) (Watch, error)
}

// A Watch puts back what a command has changed so far, and says what that was.
// last ends it.
type Watch func(last bool) (note string, need *Need)
