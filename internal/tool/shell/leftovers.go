package shell

import (
	"context"
	"slices"
	"time"

	"pinza/internal/sandbox"
	"pinza/internal/tool"
)

// Leftovers are the processes that a command left behind, as with nohup. They
// stay confined and watched, and end with the command's timeout at the latest.
type leftovers struct {
	session string
	message string
	cancel  context.CancelFunc
	gone    chan struct{}
}

// noCell stands in for the cell of a command that is not confined.
type noCell struct{}

func (noCell) Occupied() bool { return false }
func (noCell) Close()         {}

// vacate deals with what is in a cell once its command has ended.
func (ps *Processes) vacate(p *process, cell sandbox.Cell, watch tool.Watch, killed bool) {
	if killed || !cell.Occupied() {
		cell.Close()
		p.held, p.need = watch(true)
		return
	}
	p.held, p.need = watch(false)
	ctx, cancel := context.WithDeadline(context.Background(), p.started.Add(p.launch.timeout))
	l := &leftovers{p.session, p.launch.message, cancel, make(chan struct{})}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.left = append(ps.left, l)
	go func() {
		defer close(l.gone)
		defer cancel()
		for wait := 20 * time.Millisecond; ctx.Err() == nil && cell.Occupied(); wait = min(2*wait, time.Second) {
			select {
			case <-ctx.Done():
			case <-time.After(wait):
			}
		}
		cell.Close()
		_, _ = watch(true) // changes are held back, and the turn that could ask about them is over
		ps.mu.Lock()
		defer ps.mu.Unlock()
		ps.left = slices.DeleteFunc(ps.left, func(other *leftovers) bool { return other == l })
	}()
}

// clear ends the leftovers of a session's message. What is empty stands for all.
func (ps *Processes) clear(session, message string) (cleared int) {
	ps.mu.Lock()
	left := slices.Clone(ps.left)
	ps.mu.Unlock()
	for _, l := range left {
		if (session == "" || l.session == session) && (message == "" || l.message == message) {
			l.cancel()
			<-l.gone
			cleared++
		}
	}
	return cleared
}
