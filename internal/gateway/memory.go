package gateway

import (
	"context"
	"errors"
	"sync"
	"time"

	"pinza/internal/chat"
	"pinza/internal/export/pgsync"
	"pinza/internal/memory"
	"pinza/internal/model"
	"pinza/internal/session"
)

// extractionTimeout bounds one answer of the extraction model, since small ones loop.
const extractionTimeout = 5 * time.Minute

// memories are the agents' stores, which outlive a reload.
type memories struct {
	mu     sync.Mutex
	stores map[string]*memory.Store
}

func (m *memories) close() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.stores {
		err = errors.Join(err, s.Close())
	}
	return err
}

// memory returns an agent's store. That opens nothing.
func (g *Gateway) memory(agent string) *memory.Store {
	m := &g.memories
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stores == nil {
		m.stores = map[string]*memory.Store{}
	}
	if m.stores[agent] == nil {
		m.stores[agent] = &memory.Store{Path: g.state.Path("memory", agent+".db"), Log: g.log,
			Settings: func() memory.Settings { return g.memorySettings(agent) }}
	}
	return m.stores[agent]
}

// memoryOf is memory for a name as a command gives it.
func (g *Gateway) memoryOf(name string) (*memory.Store, error) {
	a, err := g.live.Load().Agent(name)
	if err != nil {
		return nil, err
	}
	return a.Memory, nil
}

func (g *Gateway) memorySettings(agent string) memory.Settings {
	live := g.live.Load()
	s := memory.Settings{Config: live.settings.Memory.Config, Zone: time.Local, Encoder: g.Encoder(), HTTP: g.client}
	if a := live.Agents[agent]; a != nil { // a reload may have taken it away
		s.Workspace, s.Zone = a.Files.Dir, a.Config.Timezone.Location()
	}
	if name := s.Extraction.Model; name != "" {
		s.Write = func(ctx context.Context, system, request string) (string, error) {
			ctx, cancel := context.WithTimeout(ctx, extractionTimeout)
			defer cancel()
			result, err := live.models.Chat(ctx, model.Call{Choice: model.Choice{Primary: name}, Tag: model.Tag{Agent: agent, Purpose: "memory"},
				Request: model.Request{System: system, Entries: []chat.Entry{{Role: chat.User, Text: request}}, Think: model.ThinkOff}})
			if e, ok := errors.AsType[*model.Error](err); ok && (e.Kind == model.Empty || e.Kind == model.Overflow) {
				return "", nil // asking again would only fail again, and hold up the rest
			}
			return result.Text, err
		}
	}
	return s
}

// locateForgotten finds the transcripts that still hold what was forgotten.
func (g *Gateway) locateForgotten(ctx context.Context, f *memory.Forgotten) (err error) {
	f.Sessions, err = session.Holding(ctx, g.db, f.Texts)
	return err
}

// memoryJobs fades what is due once a day, and finishes any work that a restart cut short.
func (g *Gateway) memoryJobs(live *assembly) []builtin {
	if !live.settings.Memory.Decay.On() {
		return nil
	}
	return []builtin{{ID: "memory-decay", Cron: "17 4 * * *", Timeout: 2 * time.Hour, Run: func(ctx context.Context) (_ string, err error) {
		for _, a := range g.live.Load().Agents {
			if a.Memory.Exists() {
				_, failure := a.Memory.Decay(ctx, time.Now())
				err = errors.Join(err, failure)
				a.Memory.Flush()
			}
		}
		return "", err
	}}}
}

// exportedMemories lists the agents' memories for the export to Postgres.
func (g *Gateway) exportedMemories() (tables []pgsync.Apart) {
	live := g.live.Load()
	for _, id := range live.IDs() {
		if s := live.Agents[id].Memory; s.Exists() {
			tables = append(tables, pgsync.Apart{Path: s.Path, Table: memory.Exported(id)})
		}
	}
	return tables
}

// rememberProcedure records in the default agent's memory what was tried for a task.
func (g *Gateway) rememberProcedure(ctx context.Context, source string, a memory.Attempt, untrusted bool) error {
	s, err := g.memoryOf("")
	if err == nil {
		_, err = s.AddProcedure(ctx, memory.Owner, source, a, untrusted)
	}
	return err
}
