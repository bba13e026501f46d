package sdk

import (
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const modificationsPath = client.BasePath + "/deployment-modifications"

type modificationRequest struct {
	Deployment string `json:"deployment_id"`
	Nodes      map[string]struct {
		Instances *int     `json:"instances"`
		Include   []string `json:"removed_ids_include_hint"`
		Exclude   []string `json:"removed_ids_exclude_hint"`
	} `json:"nodes"`
}

type modification struct {
	ID         string                      `json:"id"`
	Deployment string                      `json:"deployment_id"`
	Status     workflow.ModificationStatus `json:"status"`
	Instances  struct {
		Added   []modifiedInstance `json:"added_and_related"`
		Removed []modifiedInstance `json:"removed_and_related"`
	} `json:"node_instances"`
}

type modifiedInstance struct {
	instance
	// Modification is "" for one that is only related to those that come or go.
	Modification string `json:"modification,omitempty"`
}

func describeModification(c workflow.Caller, m workflow.Modification) modification {
	described := modification{ID: m.ID, Deployment: c.Call().Deployment, Status: m.Status}
	described.Instances.Added = withRelated(c, m.Added, "added")
	described.Instances.Removed = withRelated(c, m.Removed, "removed")
	return described
}

// withRelated describes instances and their neighbours, of whose relationships only those to the instances count.
func withRelated(c workflow.Caller, ids []plan.InstanceID, change string) []modifiedInstance {
	changed, targeted := map[plan.InstanceID]bool{}, map[plan.InstanceID]bool{}
	for _, id := range ids {
		if record := c.Topology().Record(id); record != nil {
			changed[id] = true
			for _, link := range record.Links {
				targeted[link.Target] = true
			}
		}
	}
	described := []modifiedInstance{}
	for _, record := range c.Topology().Records() {
		if changed[record.ID] {
			described = append(described, modifiedInstance{describeInstance(c, record), change})
			continue
		}
		related := *record
		related.Links = slices.DeleteFunc(slices.Clone(record.Links), func(l plan.Link) bool { return !changed[l.Target] })
		if targeted[record.ID] || len(related.Links) > 0 {
			described = append(described, modifiedInstance{instance: describeInstance(c, &related)})
		}
	}
	return described
}

func startModification(w http.ResponseWriter, r *http.Request, c workflow.Caller, steps workflow.Steps) error {
	request, err := read[modificationRequest](r.Body)
	if err != nil {
		return err
	}
	key := r.Header.Get(python.StepHeader)
	if request.Deployment != c.Call().Deployment || key == "" {
		return fault.New(fault.Invalid, "a workflow modifies only its own deployment, and through the SDK")
	}
	counts := map[string]planner.Count{}
	for name, wanted := range request.Nodes {
		if wanted.Instances == nil {
			return fault.New(fault.Invalid, "the modification gives %q no number of instances", name)
		}
		counts[name] = planner.Count{Instances: *wanted.Instances, Include: wanted.Include, Exclude: wanted.Exclude}
	}
	m, err := steps.StartModification(r.Context(), key, counts)
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, describeModification(c, m))
}

func endModification(status workflow.ModificationStatus) handler {
	return forWorkflows(func(w http.ResponseWriter, r *http.Request, c workflow.Caller, steps workflow.Steps) error {
		m, err := steps.EndModification(r.PathValue("id"), status)
		if err != nil {
			return err
		}
		return reply(w, http.StatusOK, describeModification(c, m))
	})
}

var modificationFields = fields[workflow.Modification]{
	"id":     func(m workflow.Modification) string { return m.ID },
	"status": func(m workflow.Modification) string { return string(m.Status) },
}

func listModifications(w http.ResponseWriter, r *http.Request, c workflow.Caller, steps workflow.Steps) error {
	if !isOwn(r.URL.Query(), c) {
		return fault.New(fault.Invalid, "a workflow lists only the modifications of its own deployment")
	}
	all, err := steps.Modifications()
	if err != nil {
		return err
	}
	return list(w, r.URL.Query(), all, modificationFields, func(m workflow.Modification) (modification, error) {
		return describeModification(c, m), nil
	})
}
