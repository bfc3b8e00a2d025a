package main

import "fmt"

// A question is a message, and what a right reply holds.
type question struct{ kind, request, wanted string }

// A subject is a gateway, and what it is asked.
type subject struct {
	question
	name, program string
	folder        string // in its home: ".NAME" holds NAME.json and the workspace
	config        string // $URL, $PORT, $MODEL, $WINDOW and $TOKEN are filled in
}

const pinzaConfig = `{
	gateway: { port: $PORT, auth: { token: "$TOKEN" } },
	models: { providers: { ollama: { api: "ollama", baseUrl: "$URL" } } },
	agents: { defaults: { model: "ollama/$MODEL", skipBootstrap: true, heartbeat: { every: "0m" },
		models: { "ollama/$MODEL": { params: { temperature: 0, maxTokens: 200, num_ctx: $WINDOW } } } } },
	skills: { entries: { %s } },
}`

// Like Pinza, OpenClaw runs without its heartbeat and its first-run interview.
// Nothing of it calls home, and its memory search, which lengthens its prompt,
// is on only for the fact.
const openClawConfig = `{
	gateway: { mode: "local", port: $PORT, bind: "loopback", auth: { mode: "token", token: "$TOKEN" },
		http: { endpoints: { chatCompletions: { enabled: true } } } },
	update: { checkOnStart: false },
	discovery: { mdns: { mode: "off" } },
	memory: { search: { enabled: %t, provider: "none" } },
	models: { catalogRefresh: { enabled: false }, providers: { ollama: {
		api: "ollama", baseUrl: "$URL", apiKey: "ollama-local", timeoutSeconds: 3600,
		models: [{ id: "$MODEL", name: "$MODEL", contextWindow: $WINDOW, maxTokens: 200,
			params: { temperature: 0, num_predict: 200, num_ctx: $WINDOW } }] } } },
	agents: { defaults: { model: "ollama/$MODEL", skipBootstrap: true, heartbeat: { every: "0m" } } },
}`

func subjects(pinza, openClaw string, questions []question) (all []subject) {
	for _, q := range questions {
		entry := ""
		if q.kind == "trigger" {
			entry = fmt.Sprintf(`%q: { commands: { report: { run: ["sh", "{baseDir}/report.sh"], triggers: [%q] } } }`, skillName, trigger)
		}
		all = append(all, subject{q, "Pinza, " + q.kind, pinza, "pinza", fmt.Sprintf(pinzaConfig, entry)},
			subject{q, "OpenClaw, " + q.kind, openClaw, "openclaw", fmt.Sprintf(openClawConfig, q.kind == "fact")})
	}
	return all
}
