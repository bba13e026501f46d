package manager

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/fleet"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// busyPassed bounds how many busy members one look passes over.
const busyPassed = 256

// groupTurn takes an execution group's next step.
type groupTurn struct {
	*conductor
	id string
	// order is nil until the first look.
	order *store.GroupOrder
}

// groupSight is what one look at a group finds.
type groupSight struct {
	group *store.ExecutionGroup
	who   auth.Principal
	// ended are the running members whose executions have ended, and running the others' executions.
	ended   []*store.GroupMember
	running []*store.Execution
	due     []*store.GroupMember
	// halt, unless "", is why no more may be started.
	halt string
}

func (t *groupTurn) take(ctx context.Context) (moved, ended bool, err error) {
	first := t.order == nil
	seen, err := store.Read(ctx, t.store, t.look)
	if err != nil || seen.group.Status.Final() {
		return false, err == nil || errors.Is(err, store.ErrNotFound), optionalError(err)
	}
	for _, e := range seen.running {
		if first && t.executions.local { // an earlier command has left it
			t.executor.Continue(e.ID)
		}
		if err := t.passCancelOn(ctx, seen.group, e); err != nil {
			return false, false, err
		}
	}
	// Ends come first, so that no member starts past a failure that is known.
	if len(seen.ended) > 0 || seen.halt != "" {
		return true, false, t.settle(ctx, seen)
	}
	failures := make([]error, len(seen.due))
	sideBySide(len(seen.due), func(i int) {
		failures[i] = (&memberStart{t, seen.group, seen.who, seen.due[i]}).run(ctx)
	})
	for _, failure := range failures {
		if failure == nil {
			moved = true
		} else if !errors.Is(failure, errNotNow) {
			err = failure
		}
	}
	return moved, false, err
}

func optionalError(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

func (t *groupTurn) look(v *store.View) (seen groupSight, err error) {
	groups := v.ExecutionGroups()
	if seen.group, err = groups.Get(t.id); err != nil {
		return seen, err
	}
	if t.order == nil {
		if t.order, err = groups.Order(t.id); err != nil {
			return seen, err
		}
	}
	var failure error
	err = groups.Members(t.id, store.MemberRunning, 0, func(m *store.GroupMember) bool {
		var e *store.Execution
		if e, failure = optional(v.Executions().Get(m.Execution)); e == nil || e.Status.Final() {
			seen.ended = append(seen.ended, m)
		} else {
			seen.running = append(seen.running, e)
		}
		return failure == nil
	})
	if err = cmp.Or(err, failure); err != nil || len(seen.ended) > 0 || fleet.Room(seen.group) == 0 {
		return seen, err
	}
	if seen.who, seen.halt, err = drivingPrincipal(v, seen.group); err != nil || seen.halt != "" {
		return seen, err
	}
	return seen, t.findDue(v, &seen)
}

// findDue passes over the members that are running something else. Their turn comes again.
func (t *groupTurn) findDue(v *store.View, seen *groupSight) (failure error) {
	g, busy := seen.group, 0
	err := v.ExecutionGroups().Members(t.id, store.MemberWaiting, 0, func(m *store.GroupMember) bool {
		if !fleet.IsDue(g, m) {
			return false
		}
		var d *store.Deployment
		if d, failure = deploymentOfMember(v, g, m); d != nil {
			seen.halt, failure = v.Users().ShutOut(g.Driver.User, d)
		}
		if d != nil && d.Busy() && !t.executions.local {
			busy++
		} else {
			seen.due = append(seen.due, m)
		}
		return failure == nil && seen.halt == "" && busy < busyPassed && len(seen.due) < fleet.Room(g)
	})
	return cmp.Or(err, failure)
}

// drivingPrincipal sees no more than the driver did, nor than they do now. Or else halt tells why none may act.
func drivingPrincipal(v *store.View, g *store.ExecutionGroup) (who auth.Principal, halt string, err error) {
	who = auth.Principal{Tenant: g.Tenant, User: g.Driver.User, Role: store.Operator, Shared: g.Driver.Shared}
	restored, err := store.RestoredAt(v)
	if restored.After(g.DrivenAt) { // it may have been stopped or rolled back since the snapshot
		return who, "the store was restored from a snapshot", err
	} else if err != nil {
		return who, "", err
	}
	user, err := optional(v.Users().Owner(g.Driver.User))
	if g.Driver.Oversees && user != nil && user.Oversees(g.Tenant) {
		who.Role = store.Manager
	}
	return who, "", err
}

func (t *groupTurn) passCancelOn(ctx context.Context, g *store.ExecutionGroup, e *store.Execution) error {
	if g.Status == store.Started || g.LetsFinish || e.Status == g.Status || e.Status == store.ForceCancelling {
		return nil
	}
	if _, err := t.executor.Cancel(ctx, e.ID, g.Status == store.ForceCancelling); !fault.IsRefusal(err) {
		return err
	}
	return nil // it has just ended
}

func (t *groupTurn) settle(ctx context.Context, seen groupSight) error {
	return t.store.Update(ctx, func(tx *store.Tx) error {
		g, err := tx.ExecutionGroups().Get(t.id)
		for i := 0; i < len(seen.ended) && err == nil; i++ {
			err = settleMember(tx, g, seen.ended[i].Number)
		}
		if err != nil {
			return err
		}
		if seen.halt != "" && g.DrivenAt.Equal(seen.group.DrivenAt) {
			g.Error = cmp.Or(g.Error, "stopped, as "+seen.halt)
		}
		putConcluded(tx, g)
		return nil
	})
}

var memberStates = map[store.Status]store.MemberState{
	store.Terminated: store.MemberSucceeded, store.Failed: store.MemberFailed, store.Cancelled: store.MemberCancelled,
}

func settleMember(tx *store.Tx, g *store.ExecutionGroup, number int) error {
	m, err := tx.ExecutionGroups().Member(g.ID, number)
	if err != nil || m.State != store.MemberRunning { // another manager came first
		return err
	}
	switch e, err := optional(tx.Executions().Get(m.Execution)); {
	case err != nil:
		return err
	case e == nil:
		return endMember(tx, g, m, store.MemberSkipped, "its execution has been deleted")
	case e.Status.Final():
		events := store.GroupLogEntry{Deployment: m.Deployment, Execution: e.ID, From: m.Logged, Count: e.Events - m.Logged}
		tx.ExecutionGroups().Log(g, events)
		m.Logged = e.Events
		return endMember(tx, g, m, memberStates[e.Status], e.Error)
	}
	return nil
}

// endMember leaves it to the caller to store g.
func endMember(
	tx *store.Tx, g *store.ExecutionGroup, m *store.GroupMember, state store.MemberState, reason string,
) error {
	if m.State == store.MemberWaiting { // no execution tells of it
		logGroup(tx, g, model.WorkflowStage, m.Deployment, "%s: %s", state, reason)
	}
	m.Reason = reason
	tx.ExecutionGroups().PutMember(g, *m, state)
	next, err := optional(tx.ExecutionGroups().Member(g.ID, g.Canaries))
	fleet.Judge(g, m, state, next != nil && next.State == store.MemberWaiting)
	return cmp.Or(err, sortMember(tx, g, m, state))
}

// putConcluded stores a group, which it ends if there is no more to do.
func putConcluded(tx *store.Tx, g *store.ExecutionGroup) {
	if fleet.Conclude(g, time.Now()) {
		kinds := map[store.Status]model.EventType{
			store.Terminated: model.WorkflowSucceeded, store.Failed: model.WorkflowFailed,
			store.Cancelled: model.WorkflowCancelled,
		}
		logGroup(tx, g, kinds[g.Status], "", "'%s' on group %s: %s", g.Workflow, g.Group, cmp.Or(g.Error, endingOf(g)))
	}
	tx.ExecutionGroups().Put(g)
}

func endingOf(g *store.ExecutionGroup) string {
	if g.Members[store.MemberWaiting]+g.Members[store.MemberCancelled] > 0 {
		return "stopped"
	}
	return g.Status.Display()
}
