package main

import (
	"errors"
	"fmt"
	"time"
)

const (
	killedChats   = 10
	rapidMessages = 20
)

// settle waits until count reaches want, or has stood still for the subject's
// quiet time, and then a moment more for any excess.
func (r *rig) settle(want int, count func() int) int {
	for last, since := count(), time.Now(); last < want && time.Since(since) < r.quiet; time.Sleep(20 * time.Millisecond) {
		if now := count(); now != last {
			last, since = now, time.Now()
		}
	}
	time.Sleep(r.quiet / 5)
	return count()
}

// answeredAfterKill kills the gateway while chats wait for the model, and counts
// those that are answered exactly once after it has started again.
func answeredAfterKill(r *rig) (float64, error) {
	release, before := r.model.hold(), r.model.calls.Load()
	for chat := range int64(killedChats) {
		r.telegram.post(50+chat, "hi")
	}
	waiting := r.settle(killedChats, func() int { return int(r.model.calls.Load() - before) })
	r.kill()
	release()
	if waiting == 0 {
		return 0, errors.New("no turn reached the model before the kill")
	}
	_, err := r.start()
	return float64(r.settle(killedChats, func() (once int) {
		for chat := range int64(killedChats) {
			if r.telegram.answersTo(50+chat) == 1 {
				once++
			}
		}
		return once
	})), err
}

// droppedOfRapid writes to one chat while its turn runs, and counts the
// messages that never reach the model.
func droppedOfRapid(r *rig) float64 {
	seen, release := r.model.lookFor("rapid-"), r.model.hold()
	for i := range rapidMessages {
		r.telegram.post(70, fmt.Sprintf("rapid-%02d", i))
		time.Sleep(50 * time.Millisecond)
	}
	time.Sleep(time.Second)
	release()
	return float64(rapidMessages - r.settle(rapidMessages, seen))
}
