package simulation

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// bug is a mistake that a plugin or the engine might have. The zero one is none.
type bug func(ctx context.Context, call *plugins.Call, operation plugins.Operation) (any, error)

func (b bug) plant(operation plugins.Operation) plugins.Operation {
	if b == nil {
		return operation
	}
	return func(ctx context.Context, call *plugins.Call) (any, error) { return b(ctx, call, operation) }
}

type noCheckpoints struct{ plugins.Engine }

func (noCheckpoints) Checkpoint(context.Context) error { return nil }

type noFollowUps struct{ plugins.Engine }

func (noFollowUps) FollowUp(string, time.Duration) {}

var plantedBugs = map[string]struct {
	bug bug
	// caughtAs begins the violation that shows it.
	caughtAs []string
}{
	"a create is sent before its claim is durable": {
		func(ctx context.Context, call *plugins.Call, operation plugins.Operation) (any, error) {
			call.Engine = noCheckpoints{call.Engine}
			return operation(ctx, call)
		},
		[]string{"twin", "orphan", "leak"},
	},
	"nobody looks again for a request that lands late": {
		func(ctx context.Context, call *plugins.Call, operation plugins.Operation) (any, error) {
			call.Engine = noFollowUps{call.Engine}
			return operation(ctx, call)
		},
		[]string{"twin", "orphan", "leak"},
	},
	"a delete that was cut off counts as done": {
		func(ctx context.Context, call *plugins.Call, operation plugins.Operation) (any, error) {
			if call.Interrupted && call.Operation == lifecycle.Delete {
				return nil, nil
			}
			return operation(ctx, call)
		},
		[]string{"leak", "orphan", "no way out"},
	},
	"a result is stored apart from the end of its operation": {
		func(ctx context.Context, call *plugins.Call, operation plugins.Operation) (any, error) {
			result, err := operation(ctx, call)
			if err == nil {
				leaveReceipt(call)
				err = call.Engine.Checkpoint(ctx)
			}
			return result, err
		},
		[]string{"rerun"},
	},
	"an operation that was cut off never ends": {
		func(ctx context.Context, call *plugins.Call, operation plugins.Operation) (any, error) {
			if call.Interrupted {
				<-ctx.Done()
			}
			return operation(ctx, call)
		},
		[]string{"no owner"},
	},
}

func TestPlantedBugsAreCaught(t *testing.T) {
	newDisk := disks(t)
	for name, planted := range plantedBugs {
		t.Run(name, func(t *testing.T) {
			for seed := range 1000 {
				s := scenarios.Example(seed)
				if err := simulate(t, setting{workers: s.Workers, newDisk: newDisk, bug: planted.bug}, s.play); err != nil {
					first, _, _ := strings.Cut(err.Error(), "\n")
					t.Logf("seed %d: %s", seed, first)
					for _, kind := range planted.caughtAs {
						if strings.HasPrefix(first, kind+":") {
							return
						}
					}
				}
			}
			t.Error("no scenario showed it")
		})
	}
}
