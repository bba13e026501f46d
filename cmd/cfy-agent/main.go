// Command cfy-agent is the agent alone, for hosts that should not get all of cfy-go.
package main

import (
	"os"

	"github.com/cfy-go/cfy-go/agent"
)

func main() { os.Exit(agent.Main(os.Args[1:])) }
