package main

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheCollectorFollowsTheHeap(t *testing.T) {
	await := func(percent uint64) {
		t.Helper()
		pace := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			runtime.GC()
			if metrics.Read(pace); pace[0].Value.Uint64() == percent {
				return
			}
		}
		t.Fatalf("the pace is %d%%, want %d%%", pace[0].Value.Uint64(), percent)
	}
	followHeap()
	kept := make([]byte, 100<<20)
	await(20)
	runtime.KeepAlive(kept)
	await(100)
}
