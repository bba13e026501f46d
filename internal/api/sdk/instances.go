package sdk

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// maxSystemProperties is small, as they are notes and do not count towards the deployment's size.
const maxSystemProperties = 64 << 10

// instance has fields that the SDK cannot do without, even where they are empty.
type instance struct {
	client.NodeInstance
	Host   *plan.InstanceID `json:"host_id"`
	Groups []plan.GroupCopy `json:"scaling_groups"`
	System value.Map        `json:"system_properties"`
	// Digests has the model.Digest of each runtime property. The launcher keeps them for its writes.
	Digests map[string]string `json:"cfy_go_digests"`
}

var instanceFields = fields[*model.Instance]{
	"id":      func(i *model.Instance) string { return string(i.ID) },
	"node_id": func(i *model.Instance) string { return string(i.Node) },
	"host_id": func(i *model.Instance) string { return string(i.Host) },
	"state":   func(i *model.Instance) string { return string(i.State) },
	"index":   func(i *model.Instance) string { return fmt.Sprintf("%09d", i.Index) },
}

func describeInstance(c workflow.Caller, record *model.Instance) instance {
	document := plan.DescribeInstance(c.Topology().NodeOf(record.ID), &record.Instance)
	described := instance{
		NodeInstance: client.NodeInstance{
			InstanceDocument: document, Deployment: c.Call().Deployment, State: string(record.State),
			Version: record.Version, Runtime: portable(c.Runtime(record)), Origin: originOf(c),
		},
		Groups: append([]plan.GroupCopy{}, record.Groups...),
		System: portable(record.SystemProperties()), Digests: map[string]string{},
	}
	if record.Host != "" {
		described.Host = &record.Host
	}
	for key := range record.Runtime {
		described.Digests[key] = model.Digest(record.Runtime, key)
	}
	return described
}

func listInstances(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	query := r.URL.Query()
	if !isOwn(query, c) {
		return errForeign
	}
	records := slices.DeleteFunc(c.Topology().Records(), func(i *model.Instance) bool { return !c.Reaches(i.ID) })
	return list(w, query, records, instanceFields, func(record *model.Instance) (instance, error) {
		return describeInstance(c, record), nil
	})
}

func recordOf(r *http.Request, c workflow.Caller) (*model.Instance, error) {
	record := c.Topology().Record(plan.InstanceID(r.PathValue("id")))
	if record == nil {
		return nil, errForeign
	} else if !c.Reaches(record.ID) {
		return nil, fmt.Errorf("%s %w", record.ID, workflow.ErrOutOfReach)
	}
	return record, nil
}

func getInstance(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	record, err := recordOf(r, c)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, describeInstance(c, record))
}

type instanceChange struct {
	workflow.Write
	Relationships value.Box `json:"relationships"`
}

type conflict struct {
	client.Error
	Conflict *plugins.ConflictError `json:"conflict"`
}

func changeInstance(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	record, err := recordOf(r, c)
	if err != nil {
		return err
	}
	change, err := read[instanceChange](r.Body)
	switch {
	case err != nil:
		return err
	case change.ID == "":
		return fault.New(fault.Invalid, "a change of an instance needs an id")
	case change.Relationships.V != nil:
		return fault.New(fault.Invalid, "a plugin cannot change an instance's relationships")
	case weight.Check(change.System, maxSystemProperties) != nil:
		return fault.New(fault.Invalid, "an instance's system_properties may hold %d KiB", maxSystemProperties>>10)
	case change.State != "" && !slices.Contains(lifecycle.States(), change.State):
		return fault.New(fault.Invalid, "there is no state %q: use one of %v", change.State, lifecycle.States())
	}
	err = c.Write(r.Context(), record, change.Write)
	if cause, conflicts := errors.AsType[*plugins.ConflictError](err); conflicts {
		return reply(w, http.StatusConflict, conflict{client.Error{Code: client.Conflict, Message: cause.Error()}, cause})
	} else if err != nil {
		return err
	}
	return getInstance(w, r, c)
}
