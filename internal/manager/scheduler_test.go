package manager

import (
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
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
	m, who := managers[0], actingFor(store.DefaultTenant, store.Admin)
	must(s.Update(ctx, func(tx *store.Tx) error {
		workflows := map[string]plan.Workflow{"install": {Function: "cloudify.plugins.workflows.install"}}
		tx.Deployments().Put(&store.Deployment{DeploymentKey: deploymentKey(who, "d")})
		tx.Deployments().PutPlan(deploymentKey(who, "d"), &plan.Plan{Workflows: workflows})
		return nil
	}))
	created, err := m.Schedules.Create(ctx, who, "d", "s", NewSchedule{
		ScheduleChange: ScheduleChange{Workflow: "install", Since: "+1h", Recurrence: "1d"},
	})
	must(err)

	var all sync.WaitGroup
	for _, m := range managers {
		all.Go(func() {
			if err := m.scheduler.runIfDue(ctx, scheduleKey(who, "d", "s"), created.Next); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	executions, err := m.Executions.List(ctx, who, "d")
	must(err)
	if len(executions) != 1 || !executions[0].ScheduledFor.Equal(created.Next) {
		t.Errorf("the executions are %+v", executions)
	}
	after, err := m.Schedules.Get(ctx, who, "d", "s")
	must(err)
	if after.Skipped != "" || after.Next.Sub(created.Next) != 24*time.Hour {
		t.Errorf("the schedule is %+v", after)
	}
}
