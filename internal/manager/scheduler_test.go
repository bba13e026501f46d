package manager

import (
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/store"
)

func TestManagersThatShareAStoreMakeARunOnce(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	s, err := datadir.Dir(t.TempDir()).OpenStore(ctx, "")
	must(err)
	defer s.Close()
	managers := make([]*Manager, 8)
	for i := range managers {
		managers[i] = New(Config{Store: s, Hub: hub.New(hub.Config{}), Workers: 1, Logger: slog.New(slog.DiscardHandler)})
		defer managers[i].Close()
	}
	a := managers[0].As(DefaultTenant, Admin)
	must(s.Update(ctx, func(tx *store.Tx) error {
		tx.Deployments().Put(&store.Deployment{DeploymentKey: a.deploymentKey("d")})
		tx.Deployments().PutPlan(a.deploymentKey("d"), &plan.Plan{Workflows: map[string]plan.Workflow{"install": {Function: "cloudify.plugins.workflows.install"}}})
		return nil
	}))
	created, err := a.CreateSchedule(ctx, "d", "s", client.NewSchedule{
		ScheduleChange: client.ScheduleChange{Workflow: "install", Since: "+1h", ScheduleRule: client.ScheduleRule{Recurrence: "1d"}},
	})
	must(err)

	var all sync.WaitGroup
	for _, m := range managers {
		all.Go(func() {
			if err := m.runSchedule(ctx, a.scheduleKey("d", "s"), created.Next.Time); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	executions, err := a.Executions(ctx, "d")
	must(err)
	after, err := a.Schedule(ctx, "d", "s")
	must(err)
	if len(executions) != 1 || !executions[0].ScheduledFor.Equal(created.Next.Time) || after.Skipped != "" || after.Next.Sub(created.Next.Time) != 24*time.Hour {
		t.Errorf("executions %+v, and the schedule is %+v", executions, after)
	}
}
