package workflow

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// ModificationStatus is in Cloudify's words.
type ModificationStatus string

// The statuses of a Modification.
const (
	ModificationStarted    ModificationStatus = "started"
	ModificationFinished   ModificationStatus = "finished"
	ModificationRolledBack ModificationStatus = "rolledback"
)

// Modification is a change of counts whose instances a custom workflow installs and
// uninstalls itself. It belongs to its execution, which has one under way at a time.
type Modification struct {
	ID     string
	Status ModificationStatus
	// Added exist from its start, and Removed until its finish.
	Added, Removed []plan.InstanceID
}

func endKey(id string) string { return "end of " + id }

// describe runs on the loop's goroutine.
func (s Steps) describe(m *graph.Modification) Modification {
	described := Modification{m.ID, ModificationStarted, m.Rollback.Remove, m.Finish.Remove}
	if end, ended := s.inv.run.machine.Requests().Find(endKey(m.ID)); ended && end.Request.Undoes != "" {
		described.Status = ModificationRolledBack
	} else if ended {
		described.Status = ModificationFinished
	}
	return described
}

// Modifications lists those of the execution.
func (s Steps) Modifications() ([]Modification, error) {
	var all []Modification
	err := s.durably(func() error {
		for _, start := range s.inv.run.machine.Requests().Modifications() {
			all = append(all, s.describe(start.Request.Modification))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// StartModification adds the instances that counts call for, and chooses those that are to go.
func (s Steps) StartModification(
	ctx context.Context, key string, counts map[string]planner.Count,
) (Modification, error) {
	return s.modify(func() (*graph.Modification, error) {
		requests := s.inv.run.machine.Requests()
		if step, repeated := requests.Find(key); repeated && step.Request.Modification != nil {
			return step.Request.Modification, nil
		}
		if requests.Stopping() {
			return nil, ErrStopping
		}
		for _, start := range requests.Modifications() {
			if other := s.describe(start.Request.Modification); other.Status == ModificationStarted {
				return nil, refusef(Busy, "modification %s has been started: finish it or roll it back first", other.ID)
			}
		}
		edit, m, err := planner.Modify(s.inv.run.planning(ctx), counts)
		if err != nil {
			return nil, s.inv.run.unfit(err)
		}
		m.ID = uuid.NewString()
		requests.Add(graph.Task{Edit: edit, Request: &graph.Request{Key: key, Modification: m}})
		return m, nil
	})
}

// EndModification finishes one or rolls it back. It gives ErrNotNow while the instances that go are in use.
func (s Steps) EndModification(id string, status ModificationStatus) (Modification, error) {
	return s.modify(func() (*graph.Modification, error) {
		requests := s.inv.run.machine.Requests()
		starts := requests.Modifications()
		at := slices.IndexFunc(starts, func(start *graph.Task) bool { return start.Request.Modification.ID == id })
		if at < 0 {
			return nil, refusef(BadParameters, "this execution has started no modification %q", id)
		}
		m := starts[at].Request.Modification
		end := graph.Task{Edit: m.Finish, Request: &graph.Request{Key: endKey(id)}}
		if status == ModificationRolledBack {
			end.Edit, end.Request.Undoes = m.Rollback, starts[at].Request.Key
		}
		switch present := s.describe(m).Status; {
		case present == status:
			return m, nil
		case present != ModificationStarted:
			return nil, refusef(WrongStatus, "modification %s has ended already, as %s", id, present)
		case requests.Stopping(): // the function cannot have uninstalled what would be forgotten
			return nil, ErrStopping
		case requests.Needs(end.Edit.Remove):
			return nil, ErrNotNow
		}
		s.warnOfLeftovers(end.Edit.Remove)
		requests.Add(end)
		return m, nil
	})
}

func (s Steps) modify(work func() (*graph.Modification, error)) (Modification, error) {
	var described Modification
	err := s.durably(func() error {
		m, err := work()
		if err == nil {
			described = s.describe(m)
		}
		return err
	})
	if err != nil {
		return Modification{}, err
	}
	return described, nil
}

func (s Steps) warnOfLeftovers(going []plan.InstanceID) {
	var left []string
	for _, id := range going {
		if state := s.inv.view.Record(id).State; !state.Absent() {
			left = append(left, fmt.Sprintf("%s (%s)", id, state))
		}
	}
	if len(left) > 0 {
		s.inv.run.reporter().emit(model.Event{
			Type: model.Log, Level: slog.LevelWarn,
			Message: "The workflow removes instances that it has not uninstalled: " + strings.Join(left, ", "),
		})
	}
}
