// Pinza connects a person's chats to their AI agents.
package main

import (
	"os"

	"pinza/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args)) }
