//go:build cloud

package parity

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"
)

// heatStack is a stack of the cloud's Heat. Its requests return before the work is done.
type heatStack struct {
	cloud      cloud
	name, path string
}

type shownStack struct {
	Stack struct {
		ID      string
		Status  string `json:"stack_status"`
		Reason  string `json:"stack_status_reason"`
		Outputs []struct {
			Key   string `json:"output_key"`
			Value any    `json:"output_value"`
		}
	}
}

func (h *heatStack) exists() bool { return h.path != "" }

func (h *heatStack) send(t *testing.T, d design) {
	member, err := os.ReadFile("testdata/member.yaml")
	check(t, err)
	body := map[string]any{
		"template": d.template(t), "files": map[string]string{"member.yaml": string(member)},
		"parameters": parameters(), "disable_rollback": !h.exists(),
	}
	if h.exists() {
		h.cloud.call(t, http.MethodPut, h.path, body, nil)
		return
	}
	var created shownStack
	body["stack_name"] = h.name
	h.cloud.call(t, http.MethodPost, "heat/stacks", body, &created)
	h.path = "heat/stacks/" + h.name + "/" + created.Stack.ID
}

// await returns an error unless the work ends in the wanted status.
func (h *heatStack) await(t *testing.T, wanted string) error {
	// UPDATE_FAILED is not among them, as a rollback follows.
	ends := []string{
		"CREATE_COMPLETE", "CREATE_FAILED", "UPDATE_COMPLETE", "ROLLBACK_COMPLETE", "ROLLBACK_FAILED",
		"DELETE_COMPLETE", "DELETE_FAILED",
	}
	var shown shownStack
	for deadline := time.Now().Add(15 * time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Second) {
		if !h.cloud.call(t, http.MethodGet, h.path+"?resolve_outputs=false", nil, &shown) {
			shown.Stack.Status = "DELETE_COMPLETE"
		}
		if slices.Contains(ends, shown.Stack.Status) {
			break
		}
	}
	if shown.Stack.Status != wanted {
		return fmt.Errorf("the stack of Heat is in %s: %s", shown.Stack.Status, shown.Stack.Reason)
	}
	return nil
}

func (h *heatStack) outputs(t *testing.T) map[string]any {
	var shown shownStack
	h.cloud.call(t, http.MethodGet, h.path, nil, &shown)
	outputs := map[string]any{}
	for _, output := range shown.Stack.Outputs {
		outputs[output.Key] = output.Value
	}
	return outputs
}

func (h *heatStack) delete(t *testing.T) {
	if h.exists() {
		h.cloud.call(t, http.MethodDelete, h.path, nil, nil)
		time.Sleep(2 * time.Second) // Heat answers before it changes the status
		if err := h.await(t, "DELETE_COMPLETE"); err != nil {
			t.Error(err)
		}
		h.path = ""
	}
}
