package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pinza/internal/channel"
	"pinza/internal/channel/webhook"
	"pinza/internal/chat"
	"pinza/internal/config"
	"pinza/internal/courier"
	"pinza/internal/schedule"
	"pinza/internal/server"
	"pinza/internal/store"
	"pinza/internal/tool"
)

// decodeJobs reads the jobs that the configuration and its files declare.
func (s *settings) decodeJobs() (err error) {
	if s.jobs, err = schedule.DecodeJobs(s.doc, s.Cron.Jobs, "cron.jobs"); err != nil {
		return err
	}
	for _, job := range s.jobs {
		if job.Agent != "" && !s.hasAgent(strings.ToLower(job.Agent)) {
			err = errors.Join(err, s.Cron.Jobs.Get(job.ID).Errorf("cron.jobs.%s: there is no agent %q", job.ID, job.Agent))
		}
	}
	if s.Hooks.Enabled && !s.Hooks.Token.IsSet() {
		s.doc.Warnf(s.doc.Root.Get("hooks"), "hooks.token is not set, so webhooks are off")
	}
	return err
}

// jobSetup returns what is worked out only if jobs are used.
func (g *Gateway) jobSetup(live *assembly) func() *schedule.Setup {
	return sync.OnceValue(func() *schedule.Setup {
		s := live.settings
		setup := &schedule.Setup{Config: s.Cron, Zone: s.Agents.Defaults.Timezone.Location(), Language: s.Language, Declared: slices.Clone(s.jobs)}
		own := s.heartbeats()
		for _, b := range g.builtins(live) {
			when := schedule.Schedule{Kind: schedule.Cron, Expr: b.Cron}
			if b.Cron == "" {
				when = schedule.Schedule{Kind: schedule.Every, EveryMs: b.Every.Milliseconds()}
			}
			own = append(own, schedule.Job{ID: b.ID, Name: b.ID, Enabled: true, Origin: schedule.Builtin, Schedule: when,
				Task: schedule.Task{Payload: schedule.Payload{Kind: schedule.Upkeep}, Timeout: b.Timeout.Seconds()}})
		}
		for _, job := range own {
			if !slices.ContainsFunc(s.jobs, func(j schedule.Job) bool { return j.ID == job.ID }) {
				setup.Declared = append(setup.Declared, job)
			}
		}
		return setup
	})
}

// examineJobs checks declared jobs as `cron add` would, so that a mistake does not wait for its slot.
func (g *Gateway) examineJobs(e *Examination, live *assembly) {
	for _, job := range live.settings.jobs {
		for _, step := range job.Plan() {
			err := jobHost{g}.Check(&job, step.Task)
			if err != nil && job.Enabled {
				where := strings.TrimSuffix(job.ID+", step "+step.Name, ", step ")
				e.add("jobs", Warning, where+": "+err.Error(), "correct it where it is declared; `pinza cron run "+job.ID+"` tries it")
			}
		}
	}
}

// heartbeats returns every agent's or, if some have a block of their own, only theirs.
func (s *settings) heartbeats() (jobs []schedule.Job) {
	var chosen []string
	for _, m := range s.Agents.Entries.Fields() {
		if m.Value.Get("heartbeat") != nil {
			chosen = append(chosen, strings.ToLower(m.Key))
		}
	}
	for _, a := range s.agents {
		if chosen == nil || slices.Contains(chosen, a.id) {
			jobs = append(jobs, a.Heartbeat.Jobs(a.id)...)
		}
	}
	return jobs
}

func (s *settings) settingsOf(agent string) agentSettings {
	return s.agents[slices.IndexFunc(s.agents, func(a agentSettings) bool { return a.id == agent })]
}

func (g *Gateway) cronTool(agent string) *tool.Tool {
	return schedule.Tool(agent, func() *schedule.Scheduler { return g.scheduler }, func(caller chat.Caller) bool {
		a, err := g.live.Load().Agent(agent)
		if err != nil {
			return false
		}
		offered, rare := a.Tools.Usable(caller)
		return slices.ContainsFunc(append(offered, rare...), func(t *tool.Tool) bool { return t.Name == "message" })
	})
}

// webhookAccount is the courier's way to the URLs that jobs deliver to.
func (g *Gateway) webhookAccount() courier.Spec {
	return courier.Spec{Address: chat.Address{Channel: webhook.Name}, SendOnly: true, Open: func() (channel.Channel, error) {
		return webhook.Channel{Transport: g.client.Transport, Token: func() config.Secret { return g.live.Load().settings.Cron.WebhookToken }}, nil
	}}
}

// HooksConfig implements server.Hooks.
func (g *Gateway) HooksConfig() server.HooksConfig { return g.current().settings.Hooks }

// Hook implements server.Hooks.
func (g *Gateway) Hook(job schedule.Job, key string, later bool) (string, error) {
	if !g.Ready() {
		return "", chat.ErrShutdown
	}
	job.ID = "webhook"
	key = "hook:" + cmp.Or(url.QueryEscape(key), schedule.NewID())
	beat, err := g.scheduler.Get(schedule.BeatID(strings.ToLower(cmp.Or(job.Agent, g.live.Load().Default))))
	if later && err == nil && !beat.Next.IsZero() {
		job.ID = strings.Replace(key, ":", "-", 1)
		job.Schedule = schedule.Schedule{Kind: schedule.At, At: beat.Next.Format(time.RFC3339Nano)}
		_, err := g.scheduler.Add(job)
		return job.ID, hookError(err)
	}
	id, err := g.scheduler.Launch(job, key)
	return fmt.Sprint(id), hookError(err)
}

func hookError(err error) error {
	if store.IsFault(err) {
		return fmt.Errorf("%w: %w", server.ErrStorage, err)
	}
	return err
}
