// Pinza connects a person's chats to their AI agents.
package main

import (
	"os"

	"pinza/internal/cli"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	os.Exit(cli.Run(os.Args))
}
