package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"pinza/internal/chat"
)

// maxRunning bounds memory, of which a browser takes a few hundred megabytes.
const maxRunning = 3

// A Pool owns the running browsers. With none running it holds nothing.
type Pool struct {
	Dir string // of the profiles

	mu      sync.Mutex
	running map[string]*instance
	closed  bool
}

// use calls do with the profile's browser, which it starts if need be.
func (p Profile) use(ctx context.Context, do func(*instance) error) error {
	if !p.Config.On() {
		return errors.New("the browser is switched off (browser.enabled)")
	}
	if err := CheckName(p.Name); err != nil {
		return err
	}
	var in *instance
	err := poll(ctx, func() (claimed bool, err error) {
		in, err = p.Pool.claim(p)
		return in != nil, err
	})
	if err != nil {
		return err
	}
	defer p.Pool.release(in)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-in.started:
	}
	if in.err != nil {
		return in.err
	}
	return do(in)
}

// claim returns nil if the caller must wait for a browser to end.
func (p *Pool) claim(profile Profile) (*instance, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	in := p.running[profile.Name]
	switch {
	case p.closed:
		return nil, chat.ErrShutdown
	case in == nil && len(p.running) >= maxRunning:
		idle := slices.DeleteFunc(slices.Collect(maps.Values(p.running)), func(in *instance) bool { return in.users > 0 })
		if len(idle) > 0 {
			slices.MinFunc(idle, func(a, b *instance) int { return a.used.Compare(b.used) }).quit()
		}
		return nil, nil
	case in == nil:
		in = p.launch(profile)
	case in.life.Err() != nil:
		return nil, nil
	case !reflect.DeepEqual(in.Config, profile.Config) || !reflect.DeepEqual(in.Policy, profile.Policy):
		if in.users == 0 { // pages under different rules never share a process
			in.quit()
		}
		return nil, nil
	}
	in.users++
	return in, nil
}

func (p *Pool) launch(profile Profile) *instance {
	in := &instance{Profile: profile, dir: filepath.Join(p.Dir, profile.Name), started: make(chan struct{}), gone: make(chan struct{})}
	in.life, in.quit = context.WithCancel(context.Background())
	in.idle = time.AfterFunc(time.Hour, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if in.users == 0 {
			in.quit()
		}
	})
	if p.running == nil {
		p.running = map[string]*instance{}
	}
	p.running[profile.Name] = in
	go func() {
		in.run()
		p.mu.Lock()
		defer p.mu.Unlock()
		in.idle.Stop()
		delete(p.running, profile.Name)
		close(in.gone)
	}()
	return in
}

func (p *Pool) release(in *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	in.users--
	in.used = time.Now()
	in.idle.Reset(cmp.Or(in.Config.Idle, 300).Duration())
}

func (p *Pool) instances() []*instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.running), func(a, b *instance) int { return cmp.Compare(a.Name, b.Name) })
}

// A Status is the health of one profile's browser.
type Status struct {
	Profile string `json:"profile"`
	PID     int    `json:"pid,omitempty"` // 0 if it is not Pinza's own process
	Tabs    int    `json:"tabs"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail,omitempty"`
}

// Health asks each running browser for a sign of life. It starts none.
func (p *Pool) Health(ctx context.Context) []Status {
	statuses := []Status{}
	for _, in := range p.instances() {
		status := Status{Profile: in.Name, OK: true}
		select {
		case <-in.started:
			if in.life.Err() != nil {
				continue
			}
			status.PID, status.Tabs = in.pid, len(in.tabsOf(nil))
			if err := in.ping(ctx); errors.Is(err, context.Canceled) && ctx.Err() == nil {
				continue // it has just died, and the next page starts another
			} else if err != nil {
				status.OK, status.Detail = false, fmt.Sprint("it does not answer: ", err)
			}
		default:
			status.Detail = "starting"
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// Stop ends a profile's browser, or all if the name is empty, and returns how
// many that was. The next page starts it again.
func (p *Pool) Stop(name string) int {
	stopping := slices.DeleteFunc(p.instances(), func(in *instance) bool { return name != "" && in.Name != name })
	for _, in := range stopping {
		in.quit()
	}
	for _, in := range stopping {
		<-in.gone
	}
	return len(stopping)
}

// Close ends every browser for good.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.Stop("")
}

// poll asks until the answer is yes, or an error.
func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
