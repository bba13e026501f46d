// Noop is cfy-go with one more plugin, whose operation does nothing.
package main

import (
	"context"

	"github.com/cfy-go/cfy-go/cmd/cfygo"
	"github.com/cfy-go/cfy-go/plugins"
)

func main() {
	nothing := func(context.Context, *plugins.Call) (any, error) { return nil, nil }
	cfygo.Main(plugins.Plugin{Name: "noop", Operations: map[string]plugins.Operation{"noop.run": nothing}})
}
