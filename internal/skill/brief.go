package skill

// BuildBrief asks a model, or a coding agent, to write a skill from an idea.
func BuildBrief(name, idea string) string {
	return "Build a skill named " + name + " from scratch, in the current folder, which is empty. Do not look for an existing one.\n\nThe idea:\n" + idea + `

Write SKILL.md. Start it with YAML frontmatter between two --- lines, holding name, and description: what it does and when to use it, in one sentence.
Then give the steps for an AI agent, with each command in a code block. Put any scripts beside it, use only standard libraries in them, and write their folder as {baseDir}.
If it needs the network or a key, declare that in the frontmatter, as in: metadata: {pinza: {permissions: {network: true, env: [THE_KEY]}}}`
}
