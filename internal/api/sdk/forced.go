package sdk

import (
	"bytes"
	"io"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/workflow"
)

// forcedID stands for what an operation has forced on its own deployment, which is no execution of its own.
const forcedID = "after-this-operation"

func startExecution(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	sent, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(sent))
	asked, err := read[client.NewExecution](bytes.NewReader(sent))
	if err != nil {
		return err
	} else if !isForced(asked, c) {
		return errForeign
	}
	if err := c.Force(r.Context(), asked.Parameters, bool(asked.AllowCustomParameters)); err != nil {
		return err
	}
	return reply(w, http.StatusCreated, client.Execution{
		ID: forcedID, Workflow: asked.Workflow, Deployment: asked.Deployment, Blueprint: c.Call().Blueprint,
		Status: client.Queued, StatusDisplay: string(client.Queued), Parameters: portable(asked.Parameters),
		Origin: originOf(c),
	})
}

func isForced(e client.NewExecution, c workflow.Caller) bool {
	atOnce := bool(e.Force && !e.DryRun && !e.Preview) && e.ScheduledTime == ""
	byOperation := c.Call().Self != nil && !c.OnAgent()
	return atOnce && byOperation && e.Deployment == c.Call().Deployment && e.Workflow == workflow.ForcibleWorkflow
}

func refuseToAwait(http.ResponseWriter, *http.Request, workflow.Caller) error {
	return fault.New(fault.Invalid, "what an operation forces on its own deployment runs after it, and cannot be awaited")
}
