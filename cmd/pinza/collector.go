package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector puts the first garbage collection off. Starting allocates just
// enough to cause one, which most commands would exit too soon to gain from.
func paceCollector() {
	debug.SetGCPercent(300)
	time.AfterFunc(500*time.Millisecond, func() {
		followHeap()
		debug.FreeOSMemory()
	})
}

// followHeap sets the collector's pace now, and again after each collection.
func followHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(garbagePercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { followHeap() }, struct{}{})
}

// garbagePercent is how much garbage a heap may gather, as a share of what it
// keeps. A large heap is nearly all the index of memories, which has few
// pointers: collecting it often costs little, and letting it double costs much.
func garbagePercent(live uint64) int {
	const enough = 12 << 20
	return int(min(max(100*enough/max(live, 1), 20), 100))
}
