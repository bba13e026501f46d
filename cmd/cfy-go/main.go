// Command cfy-go runs Cloudify blueprints: it is the command line and the daemon.
package main

import "github.com/cfy-go/cfy-go/cmd/cfygo"

func main() { cfygo.Main() }
