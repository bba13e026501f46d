package cloudify

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// SnapshotFolder is where a manager keeps snapshots by their ids. They stay sealed.
type SnapshotFolder interface {
	Take(ctx context.Context, id string) error
	// Add keeps one that it finds whole.
	Add(id string, from io.Reader) error
	Get(id string) (StoredSnapshot, error)
	List() ([]StoredSnapshot, error)
	Open(id string) (*os.File, error)
	Delete(id string) error
	// Restore checks one. Once the request has been answered, the daemon stops, restores it and serves again.
	Restore(ctx context.Context, id string, force bool) error
	Restoring(context.Context) (Restoring, error)
}

// StoredSnapshot is a snapshot in a SnapshotFolder.
type StoredSnapshot struct {
	ID        string
	Size      int64
	CreatedAt time.Time
	// Damage tells why its header cannot be read, or is nil.
	Damage error
}

// Restoring is how a manager stands with restores.
type Restoring struct {
	// Last is when the store was last restored, or zero. Failure is why a later try failed, or nil.
	Last    time.Time
	Failure error
}

// snapshotWorkflow and a snapshot's id make the id of the execution that Cloudify would have taken it in.
const snapshotWorkflow = "create_snapshot"

type snapshotRoutes struct{ SnapshotFolder }

// newSnapshot has no field, as a snapshot always holds all that there is.
type newSnapshot struct{}

func addSnapshots(r *router, folder SnapshotFolder) {
	const one = "/snapshots/{id}"
	s := snapshotRoutes{folder}
	routeList(r, auth.Administer, "/snapshots", func(context.Context, caller) ([]client.StoredSnapshot, error) {
		all, err := folder.List()
		return describeAll(all, describeSnapshotFile), err
	})
	route(r, auth.Administer, "GET "+one, http.StatusOK,
		func(_ context.Context, _ caller, in *byID) (client.StoredSnapshot, error) {
			stored, err := folder.Get(in.ID)
			return describeSnapshotFile(stored), err
		})
	route(r, auth.Administer, "PUT "+one, http.StatusCreated, s.take)
	routeEmpty(r, auth.Administer, "DELETE "+one, func(_ context.Context, _ caller, in *byID) error {
		return folder.Delete(in.ID)
	})
	r.routeRaw(auth.Administer, "GET "+one+"/archive", http.StatusOK, "Download a snapshot", r.refusing(s.send))
	r.auditReads(one + "/archive")
	r.routeRaw(auth.Administer, "PUT "+one+"/archive", http.StatusCreated, "Upload a snapshot", r.refusing(s.receive))
	route(r, auth.Administer, "POST "+one+"/restore", http.StatusOK, s.restore)
	route(r, auth.Administer, "GET /snapshot-status", http.StatusOK, s.status)
	r.standIns = append(r.standIns, s.taking)

	// A snapshot waits for no execution, has one form, and brings the authority that signs certificates.
	passOver[newSnapshot](r, idle{
		"include_credentials": "true", "include_logs": "true", "include_events": "true",
		"queue": whatever, "legacy": whatever,
	})
	passOver[client.SnapshotRestore](r, idle{
		"restore_certificates": whatever, "no_reboot": whatever, "ignore_plugin_failure": whatever,
	})
}

func (s snapshotRoutes) take(ctx context.Context, c caller, in *withBody[*newSnapshot]) (client.Execution, error) {
	if err := s.Take(ctx, in.ID); err != nil {
		return client.Execution{}, err
	}
	taking, err := s.taking(ctx, c.principal, snapshotWorkflow+":"+in.ID)
	return describeExecution(taking), err
}

// taking is a standIn, which has ended as soon as there is a snapshot.
func (s snapshotRoutes) taking(_ context.Context, who auth.Principal, id string) (manager.Execution, error) {
	name, isTaking := strings.CutPrefix(id, snapshotWorkflow+":")
	if !isTaking || !who.Admin {
		return manager.Execution{}, store.ErrNotFound
	}
	stored, err := s.Get(name)
	return manager.Execution{
		ID: store.ExecutionID(id), Workflow: snapshotWorkflow, Status: store.Terminated,
		StartedAt: stored.CreatedAt, EndedAt: stored.CreatedAt, Origin: manager.Origin{CreatedAt: stored.CreatedAt},
	}, err
}

func (s snapshotRoutes) send(w http.ResponseWriter, r *http.Request) error {
	file, err := s.Open(r.PathValue("id"))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		sendFile(w, info.Name(), "application/octet-stream", io.NewSectionReader(file, 0, info.Size()))
	}
	return err
}

func (s snapshotRoutes) receive(w http.ResponseWriter, r *http.Request) error {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadPatience)) // only a connection can stall
	if err := s.Add(r.PathValue("id"), http.MaxBytesReader(w, r.Body, estate.MaxSize)); err != nil {
		return err
	}
	stored, err := s.Get(r.PathValue("id"))
	if err == nil {
		writeJSON(w, http.StatusCreated, describeSnapshotFile(stored))
	}
	return err
}

func (s snapshotRoutes) restore(
	ctx context.Context, c caller, in *withBody[*client.SnapshotRestore],
) (client.Execution, error) {
	force := in.Body != nil && bool(in.Body.Force)
	c.note("force %t", force)
	return describeExecution(manager.Execution{
		ID: store.ExecutionID("restore_snapshot:" + in.ID), Workflow: "restore_snapshot", Status: store.Started,
		Origin: manager.Origin{CreatedAt: time.Now()},
	}), s.Restore(ctx, in.ID, force)
}

func (s snapshotRoutes) status(ctx context.Context, _ caller, _ *struct{}) (client.RestoreStatus, error) {
	restoring, err := s.Restoring(ctx)
	status := client.RestoreStatus{Status: "not-running", RestoredAt: timeOf(restoring.Last)}
	if restoring.Failure != nil {
		status.Status, status.Error = "failed", restoring.Failure.Error()
	}
	return status, err
}

func describeSnapshotFile(s StoredSnapshot) client.StoredSnapshot {
	described := client.StoredSnapshot{
		ID: s.ID, Status: "created", Size: s.Size,
		Origin: client.Origin{CreatedAt: timeOf(s.CreatedAt), Visibility: string(store.Global)},
	}
	if s.Damage != nil {
		described.Status, described.Error = "failed", s.Damage.Error()
	}
	return described
}
