package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// A subject is a gateway, and a way to talk to it.
type subject struct {
	name, binary       string
	configFile, config string     // in its home; $URL, $PORT and $HOME are filled in
	prepare            [][]string // commands that a new user would run first
	readyPath          string
	hasTelegram        bool
	slow               bool          // it gets one round, with one start
	quiet              time.Duration // after this long with no sign, it is taken to have no more to do
	// turn writes in a chat and returns once the answer is there.
	turn func(r *rig, chat int64, text string) error
}

const botToken = "123456789:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

func pinzaOverHTTP(binary string) subject {
	return subject{
		name: "Pinza, HTTP", binary: binary, configFile: ".pinza/pinza.json", readyPath: "/readyz", turn: overHTTP,
		config: `{
			gateway: { port: $PORT, auth: { token: "bench" } },
			models: { providers: { lab: { baseUrl: "$URL/v1" } } },
			agents: { defaults: { model: "lab/mock" } },
		}`,
	}
}

func pinzaOverTelegram(binary string) subject {
	s := pinzaOverHTTP(binary)
	s.name = "Pinza, Telegram"
	s.turn = overTelegram
	s.hasTelegram = true
	s.quiet = 3 * time.Second
	s.config = strings.Replace(s.config, "{", `{
		channels: { telegram: { botToken: "`+botToken+`", apiRoot: "$URL", dmPolicy: "open", allowFrom: ["*"], rateLimit: false } },
		commands: { ownerAllowFrom: ["telegram:1"] },`, 1)
	return s
}

func picoClaw(binary string) subject {
	return subject{
		name: "PicoClaw, Telegram", binary: binary, configFile: ".picoclaw/config.json", readyPath: "/ready", turn: overTelegram,
		prepare: [][]string{{"onboard"}}, hasTelegram: true, quiet: 3 * time.Second,
		config: `{
			"version": 3,
			"agents": { "defaults": { "workspace": "$HOME/.picoclaw/workspace", "model_name": "mock", "max_parallel_turns": 32 } },
			"model_list": [{ "model_name": "mock", "model": "openai/mock", "api_keys": ["bench"], "api_base": "$URL/v1" }],
			"channel_list": { "telegram": { "enabled": true, "type": "telegram", "allow_from": ["*"],
				"placeholder": { "enabled": false }, "typing": { "enabled": false },
				"settings": { "token": "` + botToken + `", "base_url": "$URL", "streaming": { "enabled": false } } } },
			"heartbeat": { "enabled": false },
			"gateway": { "host": "127.0.0.1", "port": $PORT }
		}`,
	}
}

// openClaw runs with nothing that calls home, and without its heartbeat.
func openClaw(program string) subject {
	return subject{
		name: "OpenClaw, HTTP", binary: program, configFile: ".openclaw/openclaw.json", readyPath: "/readyz", turn: overHTTP,
		hasTelegram: true, slow: true, quiet: 30 * time.Second,
		config: `{
			gateway: { mode: "local", port: $PORT, bind: "loopback", auth: { mode: "token", token: "bench" }, http: { endpoints: { chatCompletions: { enabled: true } } } },
			update: { checkOnStart: false }, discovery: { mdns: { mode: "off" } }, session: { dmScope: "per-peer" },
			channels: { telegram: { botToken: "` + botToken + `", apiRoot: "$URL", dmPolicy: "open", allowFrom: ["*"], streaming: { mode: "off" } } },
			models: { catalogRefresh: { enabled: false }, providers: { lab: { api: "openai-completions", baseUrl: "$URL/v1", apiKey: "bench",
				models: [{ id: "mock", name: "mock", contextWindow: 128000, maxTokens: 1000 }] } } },
			agents: { defaults: { model: "lab/mock", heartbeat: { every: "0m" } } },
		}`,
	}
}

func overTelegram(r *rig, chat int64, text string) error { return r.telegram.turn(chat, text) }

func overHTTP(r *rig, chat int64, text string) error {
	body := fmt.Appendf(nil, `{"model":"openclaw","user":"%d","messages":[{"role":"user","content":%q}]}`, chat, text)
	req, err := http.NewRequest(http.MethodPost, r.url("/v1/chat/completions"), bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer bench")
	req.Header.Set("Content-Type", "application/json")
	resp, err := r.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err == nil && !bytes.Contains(body, []byte(answer)) {
		return fmt.Errorf("unexpected answer: %s", body)
	}
	return err
}
