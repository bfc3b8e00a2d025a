package main

import "fmt"

// A subject is a gateway, and what it is asked.
type subject struct {
	name, program, request string
	folder                 string // in its home: ".NAME" holds NAME.json and the workspace
	config                 string // $URL, $PORT, $MODEL, $WINDOW and $TOKEN are filled in
}

const pinzaConfig = `{
	gateway: { port: $PORT, auth: { token: "$TOKEN" } },
	models: { providers: { ollama: { api: "ollama", baseUrl: "$URL" } } },
	agents: { defaults: { model: "ollama/$MODEL",
		models: { "ollama/$MODEL": { params: { temperature: 0, maxTokens: 200, num_ctx: $WINDOW } } } } },
	skills: { entries: { %s } },
}`

func pinzaByTrigger(program string) subject {
	entry := fmt.Sprintf(`%q: { commands: { report: { run: ["sh", "{baseDir}/report.sh"], triggers: [%q] } } }`, skillName, trigger)
	return subject{name: "Pinza, trigger", program: program, request: trigger, folder: "pinza", config: fmt.Sprintf(pinzaConfig, entry)}
}

func pinzaByParaphrase(program, request string) subject {
	return subject{name: "Pinza, paraphrase", program: program, request: request, folder: "pinza", config: fmt.Sprintf(pinzaConfig, "")}
}

// OpenClaw runs without its heartbeat and its first-run interview, which would
// lengthen its prompt and its wait, and with nothing that calls home.
func openClawByParaphrase(program, request string) subject {
	return subject{name: "OpenClaw, paraphrase", program: program, request: request, folder: "openclaw", config: `{
		gateway: { mode: "local", port: $PORT, bind: "loopback", auth: { mode: "token", token: "$TOKEN" },
			http: { endpoints: { chatCompletions: { enabled: true } } } },
		update: { checkOnStart: false },
		discovery: { mdns: { mode: "off" } },
		memory: { search: { enabled: false } },
		models: { catalogRefresh: { enabled: false }, providers: { ollama: {
			api: "ollama", baseUrl: "$URL", apiKey: "ollama-local", timeoutSeconds: 3600,
			models: [{ id: "$MODEL", name: "$MODEL", contextWindow: $WINDOW, maxTokens: 200,
				params: { temperature: 0, num_predict: 200, num_ctx: $WINDOW } }] } } },
		agents: { defaults: { model: "ollama/$MODEL", skipBootstrap: true, heartbeat: { every: "0m" } } },
	}`}
}
