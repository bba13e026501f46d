package heat

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// hookIn returns the hook that a signal's body asks to clear.
func hookIn(body []byte) (hook plan.Hook, asks bool) {
	var fields struct {
		Hook json.RawMessage `json:"unset_hook"`
	}
	_ = json.Unmarshal(body, &fields) // whether any other body is good is for its resource to say
	return plan.Hook(cmp.Or(textOf(fields.Hook), string(fields.Hook))), fields.Hook != nil
}

func (s *server) clearHook(r *request, hook plan.Hook) (answer, error) {
	err := s.Stacks.ClearHook(r.Context(), r.who, r.stack(), r.PathValue("resource"), hook)
	if fault.Invalid.Is(err) {
		err = &failure{http.StatusBadRequest, "InvalidBreakPointHook", err.Error()}
	}
	return answer{status: http.StatusOK}, err
}
