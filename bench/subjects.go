package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A subject is a gateway, and a way to talk to it.
type subject struct {
	name, binary       string
	configFile, config string     // in its home; $URL, $PORT and $HOME are filled in
	prepare            [][]string // commands that a new user would run first
	readyPath          string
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
	s.name, s.turn = "Pinza, Telegram", overTelegram
	s.config = strings.Replace(s.config, "{", `{
		channels: { telegram: { botToken: "`+botToken+`", apiRoot: "$URL", dmPolicy: "open", allowFrom: ["*"], rateLimit: false } },
		commands: { ownerAllowFrom: ["telegram:1"] },`, 1)
	return s
}

func picoClaw(binary string) subject {
	return subject{
		name: "PicoClaw, Telegram", binary: binary, configFile: ".picoclaw/config.json", readyPath: "/ready", turn: overTelegram,
		prepare: [][]string{{"onboard"}},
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

func overTelegram(r *rig, chat int64, text string) error { return r.telegram.turn(chat, text) }

func overHTTP(r *rig, chat int64, text string) error {
	body := fmt.Appendf(nil, `{"model":"pinza","user":"%d","messages":[{"role":"user","content":%q}]}`, chat, text)
	req, err := http.NewRequest(http.MethodPost, r.url("/v1/chat/completions"), bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer bench")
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
