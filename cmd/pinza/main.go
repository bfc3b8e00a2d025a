// Pinza connects a person's chats to their AI agents.
package main

import (
	"os"
	"runtime/debug"
	"time"

	"pinza/internal/cli"
)

func main() {
	collectAfterStart()
	os.Exit(cli.Run(os.Args))
}

// collectAfterStart puts the first garbage collection off. Starting allocates just
// enough to cause one, which most commands would exit too soon to gain from.
func collectAfterStart() {
	usual := debug.SetGCPercent(300)
	time.AfterFunc(500*time.Millisecond, func() {
		debug.SetGCPercent(usual)
		debug.FreeOSMemory()
	})
}
