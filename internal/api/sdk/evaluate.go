package sdk

import (
	"errors"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

const evaluationPath = client.BasePath + "/evaluate/functions"

type evaluation struct {
	Deployment string `json:"deployment_id"`
	Context    struct {
		Self   plan.InstanceID `json:"self"`
		Source plan.InstanceID `json:"source"`
		Target plan.InstanceID `json:"target"`
	} `json:"context"`
	Payload value.Box `json:"payload"`
}

func evaluate(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	e, err := read[evaluation](r.Body)
	if err != nil {
		return err
	}
	if e.Deployment != c.Call().Deployment || c.OnAgent() {
		return fault.New(fault.Invalid, "a plugin evaluates functions only on the manager, and in its own deployment")
	}
	subject := plan.Subject{Self: e.Context.Self, Source: e.Context.Source, Target: e.Context.Target}
	values, err := c.Evaluate(r.Context(), value.Map{"payload": dsl.Calls(value.Written(e.Payload.V))}, subject)
	if err != nil {
		return unevaluated(err)
	}
	e.Payload.V = value.Portable(values["payload"])
	return reply(w, http.StatusOK, e)
}

// unevaluated blames the expressions for a failure, unless the store was away.
func unevaluated(err error) error {
	if errors.Is(err, store.ErrUnavailable) {
		return store.ErrUnavailable
	}
	return fault.New(fault.Invalid, "%v", err)
}
