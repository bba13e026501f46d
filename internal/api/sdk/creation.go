package sdk

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/workflow"
)

// Cloudify makes a deployment in an execution, which a plugin that has made one looks for and waits for.
// Here a deployment is made at once, so to a plugin its creation reads as an execution that has ended.
const (
	creationWorkflow = "create_deployment_environment"
	// creationPrefix and a deployment's id make the id of its creation.
	creationPrefix = "creation-of-"
)

var executionFields = fields[client.Execution]{
	"id":           func(e client.Execution) string { return e.ID },
	"workflow_id":  func(e client.Execution) string { return e.Workflow },
	"blueprint_id": func(e client.Execution) string { return e.Blueprint },
	"status":       func(e client.Execution) string { return string(e.Status) },
	"created_by":   func(e client.Execution) string { return e.CreatedBy },
}

// listExecutions offers a deployment's creation where no execution of it is found.
func (a *API) listExecutions(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	response, err := a.ask(r, c)
	if err != nil {
		return err
	}
	var found client.List[struct{}]
	query := r.URL.Query()
	if response.Status == http.StatusOK && json.Unmarshal(response.Body, &found) == nil &&
		found.Metadata.Pagination.Total == 0 && len(query["deployment_id"]) == 1 {
		if creation, exists := a.creationOf(r, c, query.Get("deployment_id")); exists {
			query.Del("_sort")
			return list(w, query, []client.Execution{creation}, executionFields,
				func(e client.Execution) (client.Execution, error) { return e, nil })
		}
	}
	return forward(w, response)
}

func (a *API) getExecution(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	if creation, exists := a.creationNamed(r, c, r.PathValue("id")); exists {
		return reply(w, http.StatusOK, creation)
	}
	return a.pass(w, r, c)
}

func (a *API) listEvents(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	if _, exists := a.creationNamed(r, c, r.URL.Query().Get("execution_id")); exists {
		return reply(w, http.StatusOK, client.List[client.Event]{Items: []client.Event{}})
	}
	return a.pass(w, r, c)
}

func (a *API) creationNamed(r *http.Request, c workflow.Caller, id string) (creation client.Execution, exists bool) {
	if deployment, isCreation := strings.CutPrefix(id, creationPrefix); isCreation {
		return a.creationOf(r, c, deployment)
	}
	return creation, false
}

// creationOf finds none of a deployment that the caller may not read.
func (a *API) creationOf(r *http.Request, c workflow.Caller, id string) (creation client.Execution, exists bool) {
	response, err := a.ask(aboutDeployment(r, http.MethodGet, id, nil), c)
	var d client.Deployment
	if err != nil || response.Status != http.StatusOK || json.Unmarshal(response.Body, &d) != nil {
		return creation, false
	}
	return client.Execution{
		ID: creationPrefix + d.ID, Workflow: creationWorkflow, Deployment: d.ID, Blueprint: d.Blueprint,
		Status: client.Terminated, StatusDisplay: "completed", Parameters: portable(nil),
		StartedAt: d.CreatedAt, EndedAt: d.CreatedAt, Origin: d.Origin,
	}, true
}
