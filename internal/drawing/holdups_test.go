package drawing

import (
	"reflect"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

func TestHoldupsLeadToWhatHasFailedOrBegun(t *testing.T) {
	task := func(instance plan.InstanceID, after ...graph.TaskID) graph.Task {
		return graph.Task{Instance: instance, Operation: "create", After: after}
	}
	got := FindHoldups([]*graph.Entry{{
		Segments: []graph.Segment{{Graph: graph.Graph{Tasks: []graph.Task{
			task("net"), task("slow", 0), task("broken", 0), {After: []graph.TaskID{1, 2}}, task("app", 3), task("proxy", 4),
			task("queued", 0), task("group"), task("user", 7),
		}}}},
		Progress: []graph.Progress{
			{Task: 0, Status: graph.Done}, {Task: 1, Status: graph.Running}, {Task: 2, Status: graph.Failed},
		},
	}, {
		Segments: []graph.Segment{
			{Parent: new(graph.TaskID(7)), Graph: graph.Graph{Tasks: []graph.Task{task("first"), task("second", 0)}}},
		},
		Progress: []graph.Progress{{Task: 7, Status: graph.Expanded}, {Task: 9, Status: graph.Running}},
	}})
	want := Holdups{Ready: 1, Blocked: 4, Items: []Holdup{
		{Task: 3, Name: "broken.create", Begun: true, Count: 2, Behind: []string{"app.create", "proxy.create"}},
		{Task: 10, Name: "first.create", Begun: true, Count: 2, Behind: []string{"user.create", "second.create"}},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}
