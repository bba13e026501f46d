// Noop is cfy-go with one more plugin, whose operations do nothing, at once or slowly.
package main

import (
	"context"
	"time"

	"github.com/cfy-go/cfy-go/cmd/cfygo"
	"github.com/cfy-go/cfy-go/plugins"
)

func main() {
	nothing := func(context.Context, *plugins.Call) (any, error) { return nil, nil }
	slowly := func(context.Context, *plugins.Call) (any, error) {
		time.Sleep(250 * time.Millisecond)
		return nil, nil
	}
	operations := map[string]plugins.Operation{"noop.run": nothing, "noop.slow": slowly}
	cfygo.Main(plugins.Plugin{Name: "noop", Operations: operations})
}
