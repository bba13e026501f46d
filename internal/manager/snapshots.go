package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

const (
	snapshotWorkflow       = "snapshot"
	deleteSnapshotWorkflow = "delete_snapshot"
)

// Snapshots shows and restores those of a deployment. Workflows make and delete them.
type Snapshots struct {
	records
	updates *Updates
}

// Snapshot is a revision of a deployment, with copies of the data that its resources then had.
type Snapshot struct {
	// ID is that of the execution which has made it.
	ID, Name, Deployment string
	Revision             int
	Phase                Phase
	Reason               string
	CreatedAt            time.Time
	Copies               []Copy
}

// Copy is that of one resource's data.
type Copy struct {
	Node plan.NodeID
	// Source is the resource's id. IDs has the copy's, once that is complete, under a name such as backup_id.
	Source string
	IDs    map[string]string
}

func showSnapshot(d *workflow.Deployment, snapshot topology.Snapshot) Snapshot {
	shown := Snapshot{
		ID: snapshot.ID, Name: d.Redactor().Text(snapshot.Name), Deployment: d.Record().ID, Revision: snapshot.Revision,
		CreatedAt: timeIn(snapshot.ID), Phase: Failed, Reason: "it was not finished",
	}
	for _, record := range snapshot.Copies {
		copied := Copy{Node: snapshot.SourceOf(record), IDs: map[string]string{}}
		copied.Source = value.Text(d.Topology().NodeOf(record.ID).Properties["source"])
		for name, id := range record.Runtime {
			if name != plan.ResourceID {
				copied.IDs[name] = value.Text(id)
			}
		}
		if shown.Copies = append(shown.Copies, copied); record.Broken != "" {
			shown.Reason = fmt.Sprintf("%s: %s", copied.Node, record.Broken)
		}
	}
	switch record := d.Record(); {
	case snapshot.Whole.State == lifecycle.Started:
		shown.Phase, shown.Reason = Complete, completed(store.StackSnapshot).Reason
	case snapshot.Whole.State == lifecycle.Deleting && record.Busy():
		shown.Phase, shown.Reason = InProgress, "it is being deleted"
	case snapshot.Whole.State == lifecycle.Deleting:
		shown.Reason = "its delete has failed: see the deployment's executions, and repeat it"
	case record.Busy() && string(record.Latest) == snapshot.ID:
		shown.Phase, shown.Reason = InProgress, started(store.StackSnapshot).Reason
	}
	return shown
}

// timeIn returns when an execution's id was drawn.
func timeIn(id string) time.Time {
	parsed, _ := uuid.Parse(id) // the executor draws no other
	return time.Unix(parsed.Time().UnixTime())
}

// List returns a deployment's, oldest first.
func (s *Snapshots) List(ctx context.Context, who auth.Principal, deployment string) ([]Snapshot, error) {
	d, err := s.open(ctx, who, deployment)
	if err != nil {
		return nil, err
	}
	return mapSlice(d.Topology().Snapshots(), func(one topology.Snapshot) Snapshot { return showSnapshot(d, one) }), nil
}

// Get returns one.
func (s *Snapshots) Get(ctx context.Context, who auth.Principal, deployment, id string) (Snapshot, error) {
	all, err := s.List(ctx, who, deployment)
	if i := slices.IndexFunc(all, func(snapshot Snapshot) bool { return snapshot.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Snapshot{}, cmp.Or[error](err,
		fault.New(fault.NotFound, "The Snapshot (%.80s) for Stack (%s) could not be found.", id, deployment))
}

// Restore is an update to a snapshot's revision, which ends by bringing its data back.
type Restore struct {
	Snapshot string
	// Preview and Digest are as in NewExecution.
	Preview bool
	Digest  string
	Patience
}

// Restore admits one, or previews it, and returns without waiting.
func (s *Snapshots) Restore(ctx context.Context, who auth.Principal, deployment string, asked Restore) (Update, error) {
	r, err := s.revision(ctx, who, deployment, asked)
	if err != nil {
		return Update{}, err
	}
	return r.start(ctx, deployment)
}

// revision returns an update that the caller starts.
func (s *Snapshots) revision(
	ctx context.Context, who auth.Principal, deployment string, asked Restore,
) (*revising, error) {
	snapshot, err := s.Get(ctx, who, deployment, asked.Snapshot)
	if err != nil {
		return nil, err
	}
	d, err := s.open(ctx, who, deployment)
	if err != nil {
		return nil, err
	}
	return &revising{service: s.updates, who: who, request: NewUpdate{
		Rollback: true, Revision: snapshot.Revision, Preview: asked.Preview, Digest: asked.Digest, Patience: asked.Patience,
		Options: planner.UpdateOptions{Restore: snapshot.ID, Install: true, Reinstall: brokenIn(d)},
	}}, nil
}

func brokenIn(d *workflow.Deployment) (broken []plan.InstanceID) {
	for _, record := range d.Topology().Records() {
		if record.Broken != "" && record.State == lifecycle.Started { // the planner sees to a failed create
			broken = append(broken, record.ID)
		}
	}
	return broken
}
