package workflow_test

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// slowCloud gives each resource the status "live" after a delay.
type slowCloud struct{ delay time.Duration }

func (slowCloud) Live(*plan.Node) bool { return true }

func (c slowCloud) Read(ctx context.Context, _ *plugins.Call, _ []string) (value.Map, error) {
	select {
	case <-time.After(c.delay):
		return value.Map{"status": "live"}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// outputsOfMany reads the statuses of 100 resources, and the id of one.
func outputsOfMany(t *testing.T, cloud slowCloud) workflow.Outputs {
	s, err := store.Open(t.Context(), openBolt(t), make([]byte, store.KeySize))
	if err != nil {
		t.Fatal(err)
	}
	idle := func(context.Context, *plugins.Call) (any, error) { return nil, nil }
	plugin := plugins.Plugin{Operations: map[string]plugins.Operation{"make": idle}, Attributes: cloud}
	logger := slog.New(slog.DiscardHandler)
	executor := workflow.New(workflow.Config{Store: s, Logger: logger, Plugins: plugins.Set{plugin}})
	defer executor.Close()
	var p plan.Plan
	var records []*model.Instance
	var statuses []any
	for i := range 100 {
		name := strings.Repeat("r", i+1)
		node := &plan.Node{ID: plan.NodeID(name), Operations: plan.Operations{lifecycle.Create: {Function: "make"}}}
		record := model.NewInstance(&plan.Instance{ID: plan.InstanceID(name), Node: node.ID})
		record.Runtime = value.Map{plan.ResourceID: name, "status": "published"}
		record.Live = value.Map{"status": "last seen"}
		p.Nodes, records = append(p.Nodes, node), append(records, record)
		statuses = append(statuses, &value.Call{Name: "get_attr", Args: []any{name, "status"}})
	}
	d := executor.Draft(&store.Deployment{DeploymentKey: deployment}, topology.New(&p, records, nil), nil)
	id := &value.Call{Name: "get_resource", Args: "r"}
	return d.Outputs(t.Context(), value.Map{"statuses": statuses, "id": id})
}

func TestOutputsWaitForASlowCloudButNotForASilentOne(t *testing.T) {
	for _, c := range []struct {
		delay  time.Duration
		status string
		stale  []string
	}{{5 * time.Second, "live", nil}, {time.Minute, "last seen", []string{"statuses"}}} {
		synctest.Test(t, func(t *testing.T) {
			outputs := outputsOfMany(t, slowCloud{c.delay})
			statuses := slices.Compact(value.Strings(outputs.Values["statuses"]))
			if !slices.Equal(statuses, []string{c.status}) || !slices.Equal(outputs.Stale, c.stale) {
				t.Errorf("after %s, the statuses are %q and %q are stale", c.delay, statuses, outputs.Stale)
			}
			if told := strings.Contains(outputs.Cause, "has not answered"); told != (c.stale != nil) {
				t.Errorf("after %s, the cause is %q", c.delay, outputs.Cause)
			}
		})
	}
}
