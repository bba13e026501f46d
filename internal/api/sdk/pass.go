package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/api/cloudify"
	"github.com/cfy-go/cfy-go/workflow"
)

// pass hands a request on to Cloudify's API.
func (a *API) pass(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	if c.OnAgent() && !openToAgents(r, c) {
		return fmt.Errorf("%s %s %w: give the operation \"executor: central_deployment_agent\"",
			r.Method, r.URL.Path, workflow.ErrOutOfReach)
	}
	who, err := a.signIn.ByExecution(r.Context(), c.Execution(), c.Deployment())
	if err != nil {
		return err
	}
	a.rest.ServeHTTP(w, r.WithContext(cloudify.ForPlugin(r.Context(), who)))
	return nil
}

// openToAgents admits what the SDK's own context reads, which tells of nothing but the operation.
func openToAgents(r *http.Request, c workflow.Caller) bool {
	call := c.Call()
	open := []string{
		"/config", "/provider/context", "/tenants/" + call.Tenant, "/deployments/" + call.Deployment,
		"/executions/" + call.Execution,
	}
	return r.Method == http.MethodGet && slices.Contains(open, strings.TrimPrefix(r.URL.Path, client.BasePath))
}

// passSecret also conceals a secret that is read or written.
func (a *API) passSecret(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	sent, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(sent))
	response := record(func(w http.ResponseWriter) { err = a.pass(w, r, c) })
	if err != nil {
		return err
	}
	for _, document := range [][]byte{sent, response.Body} {
		var secret struct {
			Value string `json:"value"`
		}
		if json.Unmarshal(document, &secret) == nil && secret.Value != "" {
			c.Call().ConcealOwn(secret.Value)
		}
	}
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.Status)
	_, _ = w.Write(response.Body) // the recorder knows if it has failed
	return nil
}
