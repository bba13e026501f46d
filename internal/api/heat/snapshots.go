package heat

import (
	"net/http"

	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

type snapshot struct {
	ID        string        `json:"id"`
	Name      *string       `json:"name"`
	Status    manager.Phase `json:"status"`
	Reason    *string       `json:"status_reason"`
	CreatedAt timestamp     `json:"creation_time"`
	Data      *snapshotData `json:"data"`
}

// snapshotData has only what readers may see of Heat's: the resources whose data is copied, by their paths.
type snapshotData struct {
	Name      string                  `json:"name"`
	ID        string                  `json:"id"`
	Action    store.StackAction       `json:"action"`
	Status    manager.Phase           `json:"status"`
	Resources map[string]resourceCopy `json:"resources"`
}

type resourceCopy struct {
	Name string            `json:"name"`
	ID   string            `json:"resource_id"`
	Data map[string]string `json:"resource_data"`
}

func (r *request) describeSnapshot(s manager.Snapshot) snapshot {
	described := snapshot{s.ID, nullable(s.Name), s.Phase, nullable(s.Reason), timestamp(s.CreatedAt), nil}
	if s.Phase != manager.InProgress {
		described.Data = &snapshotData{
			r.stack().Name, r.stack().ID, store.StackSnapshot, s.Phase, map[string]resourceCopy{},
		}
		for _, copied := range s.Copies {
			described.Data.Resources[string(copied.Node)] = resourceCopy{string(copied.Node), copied.Source, copied.IDs}
		}
	}
	return described
}

func (s *server) createSnapshot(r *request) (answer, error) {
	body, err := read[struct {
		Name string `json:"name"`
	}](r)
	if err != nil {
		return answer{}, err
	}
	made, err := s.Stacks.Snapshots().Create(r.Context(), r.who, r.stack(), body.Name, s.grantor(r))
	if err != nil {
		return answer{}, err
	}
	return ok(r.describeSnapshot(made))
}

func (s *server) listSnapshots(r *request) (answer, error) {
	all, err := s.Stacks.Snapshots().List(r.Context(), r.who, r.stack())
	if err != nil {
		return answer{}, err
	}
	return ok(map[string][]snapshot{"snapshots": describeAll(all, r.describeSnapshot)})
}

func (s *server) showSnapshot(r *request) (answer, error) {
	found, err := s.Stacks.Snapshots().Get(r.Context(), r.who, r.stack(), r.PathValue("snapshot"))
	if err != nil {
		return answer{}, err
	}
	return ok(map[string]snapshot{"snapshot": r.describeSnapshot(found)})
}

func (s *server) deleteSnapshot(r *request) (answer, error) {
	err := s.Stacks.Snapshots().Delete(r.Context(), r.who, r.stack(), r.PathValue("snapshot"), s.grantor(r))
	return answer{status: http.StatusNoContent}, err
}

func (s *server) restoreSnapshot(r *request) (answer, error) {
	err := s.Stacks.Snapshots().Restore(r.Context(), r.who, r.stack(), r.PathValue("snapshot"), s.grantor(r))
	return answer{status: http.StatusAccepted}, err
}
