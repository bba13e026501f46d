package sdk

import (
	"cmp"
	"io"
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow"
)

// managerQueue is Cloudify's name for where an operation runs that is not a host's.
const managerQueue = "cloudify.management"

// work is what upstream's dispatcher takes. The launcher adds the way to the manager.
type work struct {
	Context   dispatchContext `json:"context"`
	Arguments value.Map       `json:"kwargs"`
}

type dispatchContext struct {
	Version string `json:"__cloudify_context"`
	Type    string `json:"type"`
	TaskID  string `json:"task_id"`
	// Function is the one to call, and Target and Queue say where.
	Function string `json:"task_name"`
	Target   string `json:"task_target"`
	Queue    string `json:"task_queue"`
	Executor string `json:"executor"`

	Tenant       named     `json:"tenant"`
	Blueprint    string    `json:"blueprint_id"`
	Deployment   string    `json:"deployment_id"`
	DisplayName  string    `json:"deployment_display_name"`
	Creator      string    `json:"deployment_creator"`
	ResourceTags value.Map `json:"deployment_resource_tags"`
	Execution    string    `json:"execution_id"`
	Starter      string    `json:"execution_creator_username"`
	Workflow     string    `json:"workflow_id"`
	Parameters   value.Map `json:"workflow_parameters"`

	subject
	Host      plan.InstanceID  `json:"host_id,omitempty"`
	Related   *related         `json:"related,omitempty"`
	Plugin    pluginContext    `json:"plugin"`
	Operation operationContext `json:"operation"`

	Timeout            float64 `json:"timeout,omitempty"`
	TimeoutRecoverable bool    `json:"timeout_recoverable"`
}

type named struct {
	Name string `json:"name"`
}

// subject has Cloudify's names, in which a node's id is that of its instance.
type subject struct {
	Instance plan.InstanceID `json:"node_id,omitempty"`
	Node     plan.NodeID     `json:"node_name,omitempty"`
}

type related struct {
	subject
	IsTarget bool `json:"is_target"`
}

type pluginContext struct {
	Name       string              `json:"name"`
	Package    string              `json:"package_name"`
	Version    string              `json:"package_version"`
	Tenant     string              `json:"tenant_name"`
	Properties map[string]property `json:"properties"`
}

type property struct {
	Value value.Box `json:"value"`
}

type operationContext struct {
	Name       string `json:"name"`
	Retry      int    `json:"retry_number"`
	MaxRetries int    `json:"max_retries"`
	// Side is "source" or "target" in a relationship.
	Side string `json:"relationship,omitempty"`
}

func describeWork(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	call, p := c.Call(), c.Topology().Plan()
	code, _, err := c.Code(r.Context())
	if err != nil {
		return err
	}
	tags, badTags := c.Evaluate(r.Context(), p.ResourceTags, plan.Subject{})
	properties, badProperties := c.Evaluate(r.Context(), p.PluginProperties[c.Mapping().Plugin], plan.Subject{})
	parameters, badParameters := c.Evaluate(r.Context(), c.Execution().Parameters, plan.Subject{})
	if err := cmp.Or(badTags, badProperties, badParameters); err != nil {
		return unevaluated(err)
	}
	context := dispatchContext{
		Version: "0.3", Type: "operation", TaskID: call.ID, Function: call.Function,
		Target: managerQueue, Queue: managerQueue, Executor: string(plan.OnManager),
		Tenant: named{call.Tenant}, Blueprint: call.Blueprint, Deployment: call.Deployment,
		DisplayName: cmp.Or(c.Deployment().DisplayName, call.Deployment), Creator: store.NameOf(c.Deployment().CreatedBy),
		ResourceTags: portable(tags), Execution: call.Execution, Starter: store.NameOf(c.Execution().CreatedBy),
		Workflow: call.Workflow, Parameters: portable(parameters),
		Plugin:    pluginContext{call.Plugin.Name, code.Package, code.Version, call.Tenant, map[string]property{}},
		Operation: operationContext{Name: call.Operation, Retry: call.Retry, MaxRetries: call.MaxRetries},
		Timeout:   c.Mapping().Timeout, TimeoutRecoverable: c.Mapping().TimeoutRecoverable,
	}
	for name, v := range portable(properties) {
		context.Plugin.Properties[name] = property{value.Box{V: v}}
	}
	context.place(call)
	if c.OnAgent() {
		context.Target, context.Queue, context.Executor = string(context.Host), string(context.Host), string(plan.OnHost)
		context.Parameters = value.Map{} // they may be meant for other hosts
		if err := beginOnAgent(w, r, call); err != nil {
			return err
		}
	}
	return reply(w, http.StatusOK, work{context, portable(call.Inputs)})
}

// beginOnAgent notes the ID under which a function has begun, until it is seen to fail. An agent
// that has been killed reports a failure, and knows nothing of the function when the call is retried.
func beginOnAgent(w http.ResponseWriter, r *http.Request, call *plugins.Call) error {
	if begun := call.Memo[plugins.Detached]; begun == nil {
		call.Memo[plugins.Detached] = call.ID
	} else if begun != call.ID {
		w.Header().Set(python.RepeatHeader, "true")
	}
	return call.Engine.Checkpoint(r.Context())
}

func endWork(_ http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	if !c.OnAgent() {
		return nil
	}
	delete(c.Call().Memo, plugins.Detached)
	return c.Call().Engine.Checkpoint(r.Context())
}

// place names the instances of a call.
func (context *dispatchContext) place(call *plugins.Call) {
	if call.Self == nil {
		context.Type = "workflow"
		return
	}
	context.subject, context.Host = subject{call.Self.ID, call.Self.Node}, call.Self.Host
	switch call.Self {
	case call.Source:
		context.Related, context.Operation.Side = &related{subject{call.Target.ID, call.Target.Node}, true}, "source"
	case call.Target:
		context.Related, context.Operation.Side = &related{subject{call.Source.ID, call.Source.Node}, false}, "target"
	}
}

// portable is never nil, as the SDK takes a null for no mapping.
func portable(values value.Map) value.Map {
	if len(values) == 0 {
		return value.Map{}
	}
	return value.Portable(values).(map[string]any)
}

func describeCode(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	code, _, err := c.Code(r.Context())
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, code)
}

func sendWagon(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	_, wagon, err := c.Code(r.Context())
	if err != nil {
		return err
	} else if wagon == nil {
		return fault.New(fault.NotFound, "plugin %s has no wagon", c.Call().Plugin.Name)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, wagon)
	return nil
}

func sendInitScript(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	if c.OnAgent() {
		return fault.New(fault.Invalid, "an agent cannot install other agents")
	}
	script, err := c.Call().Engine.InitScript(r.Context(), c.Call().Self.ID)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, script)
	return err
}
