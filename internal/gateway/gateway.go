// Package gateway is the only place where Pinza's parts are wired together:
// started, reloaded and stopped.
package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"pinza/internal/browser"
	"pinza/internal/chat"
	"pinza/internal/control"
	"pinza/internal/council"
	"pinza/internal/courier"
	"pinza/internal/delegate"
	"pinza/internal/disk"
	"pinza/internal/dispatch"
	"pinza/internal/export/pgsync"
	"pinza/internal/logs"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/pack"
	"pinza/internal/schedule"
	"pinza/internal/setup"
	"pinza/internal/skill"
	"pinza/internal/skill/workshop"
	"pinza/internal/store"
	"pinza/internal/tool/mcp"
	"pinza/internal/tool/shell"
	"pinza/skills"
)

// A Gateway is the parts of one state folder, open in this process: for good
// under Serve, or under Open for as long as a command needs them.
type Gateway struct {
	state   setup.State
	daemon  bool
	started time.Time
	address string // where HTTP is served, if it is

	host         *control.Host
	logFile      *logs.File
	log          *slog.Logger
	level        slog.LevelVar
	db           *store.DB
	client       *http.Client
	replies      skill.Cache
	processes    shell.Processes
	crew         delegate.Crew
	councils     council.Hall
	mcp          mcp.Pool
	trust        skill.Trust
	workshop     workshop.Shop
	courier      *courier.Courier
	dispatcher   *dispatch.Dispatcher
	scheduler    *schedule.Scheduler
	budget       model.Budget
	syncer       pgsync.Syncer
	responding   responding
	fetching     pack.Locks
	background   pack.Background
	browsers     browser.Pool
	scriptBin    func() string
	unpackSkills func()
	encoder      encoder
	memories     memories
	counters     counters
	damaged      atomic.Bool // a database was, when it was last read through

	live      atomic.Pointer[assembly]
	reloading sync.Mutex
	sources   disk.Stamps // of the last attempt to load
	configErr error       // why that attempt failed
	finding   sync.Mutex  // held while looking for a model

	pastDays sync.Map // the trends of days that are over, by their start in Unix seconds

	closing atomic.Bool
	close   sync.Once
}

// Open takes a state folder for a command. It fails with control.ErrHeld if
// another process has it, and then the command asks that one.
func Open(ctx context.Context, state setup.State) (*Gateway, error) {
	g, err := open(ctx, state, false, nil)
	if err != nil {
		return nil, err
	}
	if err := g.host.Serve(g.operations(), false); err != nil {
		return nil, errors.Join(err, g.Close(ctx))
	}
	return g, nil
}

// open opens everything but the ways in. If it fails, it leaves nothing open.
func open(ctx context.Context, state setup.State, daemon bool, console io.Writer) (_ *Gateway, err error) {
	if err := state.Create(); err != nil {
		return nil, err
	}
	g := &Gateway{state: state, daemon: daemon, started: time.Now(), client: model.NewClient()}
	if g.host, err = control.Acquire(string(state)); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = g.Close(ctx)
		}
	}()
	if g.logFile, err = logs.Open(state.Log()); err != nil {
		return nil, err
	}
	g.log = logs.New(g.logFile, console, &g.level, g.secrets)
	g.unpackSkills = sync.OnceFunc(func() {
		if err := skills.Unpack(g.bundledDir()); err != nil {
			g.log.Error("the bundled skills could not be unpacked", "error", err)
		}
	})
	g.scriptBin = sync.OnceValue(g.linkSelf)
	g.trust.Path = state.Path("skill-trust.json")
	g.workshop.Dir = state.Path("workshop")
	g.workshop.Log = g.log
	if err := g.loadFirst(); err != nil {
		return nil, err
	}
	if a, err := g.live.Load().Agent(""); err == nil {
		_, _ = a.Files.Files() // creates the workspace; a turn says so if it cannot
	}
	if g.db, err = store.Open(ctx, state.Path("pinza.db"), g.log); err != nil {
		return nil, err
	}
	g.replies.DB = g.db
	g.openBudget()
	g.browsers.Dir = state.Path("browser")
	if g.courier, err = courier.Open(ctx, g.db, g.receive, g.log); err != nil {
		return nil, err
	}
	g.scheduler = schedule.New(g.db, jobHost{g}, g.log)
	g.courier.Settled = g.scheduler.Settled
	g.configureChannels()
	g.dispatcher, err = dispatch.Open(ctx, dispatch.Parts{
		DB: g.db, Courier: g.courier, Media: g.media(), Socket: g.host.Socket, Owner: g.ownerAddress, Log: g.log,
		Setup: func() *dispatch.Setup { return &g.live.Load().Setup },
	})
	if err != nil {
		return nil, err
	}
	g.openCrew()
	return g, nil
}

func (g *Gateway) secrets() []string {
	if a := g.live.Load(); a != nil {
		return a.settings.doc.SecretValues()
	}
	return nil
}

// Warnings returns what is amiss in the configuration.
func (g *Gateway) Warnings() []string { return g.live.Load().settings.doc.Warnings }

// Ready reports whether messages are being accepted.
func (g *Gateway) Ready() bool { return !g.closing.Load() }

// Submit hands a message to the dispatcher, first finding a model if there is none.
func (g *Gateway) Submit(m chat.Message) (*mailbox.Ticket, error) {
	if _, err := g.findModel(context.Background(), FindModelRequest{Agent: m.Agent}); err != nil && !errors.Is(err, dispatch.ErrNoAgent) {
		g.log.Warn("a model was found, but could not be saved", "error", err)
	}
	return g.dispatcher.Submit(m)
}

// Collected implements server.Backend.
func (g *Gateway) Collected(t *mailbox.Ticket) { g.dispatcher.Collected(t) }

// Close lets turns finish until ctx ends, and gives up the state folder. What
// is unfinished then is resumed by the next owner.
func (g *Gateway) Close(ctx context.Context) error { return g.stop(ctx, nil) }

func (g *Gateway) stop(ctx context.Context, public *http.Server) (err error) {
	g.close.Do(func() {
		g.closing.Store(true)
		if g.scheduler != nil {
			g.scheduler.Close(ctx)
		}
		if g.dispatcher != nil {
			if !g.daemon { // a gateway goes on with them at its next start, and a command may have none
				g.crew.Close(ctx)
			}
			g.dispatcher.Close(ctx)
			g.crew.Close(ctx)
		}
		g.responding.close(ctx)
		if g.courier != nil {
			g.courier.Close(ctx)
		}
		// Every turn has ended, so callers only have their last bytes to take.
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if public != nil && public.Shutdown(last) != nil {
			_ = public.Close()
		}
		g.host.Shutdown(last)
		g.processes.Close()
		g.mcp.Close()
		g.background.Close()
		g.browsers.Close()
		err = g.memories.close()
		g.encoder.close()
		g.client.CloseIdleConnections()
		if g.db != nil {
			err = errors.Join(err, g.db.Close())
		}
		if g.logFile != nil {
			err = errors.Join(err, g.logFile.Close())
		}
		err = errors.Join(err, g.host.Release())
	})
	return err
}
