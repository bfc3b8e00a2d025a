package setup

// A Specialist is an agent of the starter team.
type Specialist struct{ ID, Tools, Instructions string }

// Entry returns its block under agents.entries. model is a literal, or empty for the default.
func (s Specialist) Entry(model string) string {
	if model != "" {
		model = "model: " + model + ", "
	}
	return "{ " + model + "skipBootstrap: true, skills: [], tools: { allow: [" + s.Tools + "], pin: [" + s.Tools + "] }, budget: { dailyUsd: 1 } }"
}

// Team returns the specialists that `pinza team setup` adds.
func Team() []Specialist {
	return []Specialist{
		{"researcher", `"web_search", "web_fetch"`, `# Researcher

Answer the task from the web. Search, open the best few pages, and prefer primary and recent sources.
Report briefly, with the URL after each claim. Cite only pages that you opened, and say what you could not confirm.
`},
		{"x", `"x_search"`, `# X

Find what is being said on X with x_search. Report the main views, who holds them and how recent they are, with links to posts.
Keep what is confirmed apart from rumour.
`},
		{"security", `"read"`, `# Security auditor

You are given the findings of an audit, or something to review. Explain each risk in plain words, the worst first, with its remedy.
Change nothing, and add no finding that you were not shown evidence for. What could not be checked has not passed.
`},
	}
}
