package server

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/json5"
	"pinza/internal/schedule"
	"pinza/internal/text"
)

// MaxHookBytes is the limit on a webhook's body.
const MaxHookBytes = 256 << 10

// HooksConfig is the `hooks` block.
type HooksConfig struct {
	Enabled         bool          `key:"enabled"`
	Token           config.Secret `key:"token"`
	AllowSessionKey bool          `key:"allowRequestSessionKey"`
}

// Hooks is what webhooks need of the gateway.
type Hooks interface {
	HooksConfig() HooksConfig
	// Hook stores a job that is to run once: now or, if later is set, with its
	// agent's next heartbeat. A key that was used before gives the same id.
	Hook(job schedule.Job, key string, later bool) (id string, err error)
}

// ErrStorage marks a failure that is not the caller's.
var ErrStorage = errors.New("it could not be stored")

type hookRequest struct {
	Text, Mode                                                   string // of wake
	Message, Name, AgentID, SessionKey, Channel, Model, Thinking string
	To                                                           json5.Loose
	Deliver                                                      *bool
	TimeoutSeconds                                               float64
}

type hookAnswer struct {
	OK    bool   `json:"ok"`
	RunID string `json:"runId,omitempty"`
	Error string `json:"error,omitempty"`
}

func (a api) hook(w http.ResponseWriter, r *http.Request) {
	c, kind := a.HooksConfig(), r.PathValue("kind")
	secret, _ := c.Token.Reveal()
	switch {
	case !c.Enabled || secret == "" || kind != "wake" && kind != "agent":
		http.NotFound(w, r)
	case !isSecret(cmp.Or(r.Header.Get("X-Openclaw-Token"), bearer(r)), secret):
		w.Header().Set("WWW-Authenticate", "Bearer")
		respond(w, http.StatusUnauthorized, hookAnswer{Error: "send hooks.token as Authorization: Bearer"})
	default:
		id, err := a.acceptHook(w, r, c, kind)
		if err != nil {
			respond(w, hookStatus(err), hookAnswer{Error: err.Error()})
			return
		}
		respond(w, http.StatusOK, hookAnswer{OK: true, RunID: id})
	}
}

func hookStatus(err error) int {
	switch refusal, ok := errors.AsType[*apiError](err); {
	case ok:
		return refusal.status
	case errors.Is(err, schedule.ErrBusy):
		return http.StatusTooManyRequests
	case errors.Is(err, ErrStorage), errors.Is(err, chat.ErrShutdown):
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}

func (a api) acceptHook(w http.ResponseWriter, r *http.Request, c HooksConfig, kind string) (string, error) {
	body, err := readBody(w, r, MaxHookBytes)
	if err != nil {
		return "", err
	}
	var req hookRequest
	if err := decodeBody([]byte(text.Clean(body)), &req); err != nil {
		return "", err
	}
	job, err := req.job(c, kind)
	if err != nil {
		return "", err
	}
	return a.Hook(job, r.Header.Get("Idempotency-Key"), req.Mode == "next-heartbeat")
}

func (req hookRequest) job(c HooksConfig, kind string) (schedule.Job, error) {
	job := schedule.Job{Name: cmp.Or(text.Line(req.Name, 60), kind), Enabled: true, Agent: req.AgentID, Origin: schedule.Hook}
	job.Payload = schedule.Payload{Kind: schedule.AgentTurn, Message: req.Message, Model: req.Model, Thinking: req.Thinking}
	if kind == "wake" {
		job.Payload = schedule.Payload{Kind: schedule.SystemEvent, Text: req.Text}
	}
	job.Timeout = req.TimeoutSeconds
	job.Delivery.To = string(req.To)
	if req.Channel != "last" {
		job.Delivery.Channel = req.Channel
	}
	if req.Deliver != nil && !*req.Deliver {
		job.Delivery = schedule.Delivery{Mode: schedule.Nowhere}
	}
	switch {
	case strings.TrimSpace(job.Payload.Text+job.Payload.Message) == "":
		return job, errors.New("wake needs text, and agent needs message")
	case req.Mode != "" && req.Mode != "now" && req.Mode != "next-heartbeat":
		return job, errors.New("mode is now or next-heartbeat")
	case job.Delivery.IsURL():
		return job, errors.New("to names a chat, and not a URL")
	case req.SessionKey != "" && !c.AllowSessionKey:
		return job, errors.New("sessionKey needs hooks.allowRequestSessionKey")
	case req.SessionKey != "":
		job.Session = "session:" + req.SessionKey
	}
	return job, nil
}
