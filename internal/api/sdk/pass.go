package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/api/cloudify"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
)

// pass hands a request on to Cloudify's API.
func (a *API) pass(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	if c.OnAgent() && !narrowForAgent(r, c) {
		return fmt.Errorf("%s %s %w: give the operation \"executor: central_deployment_agent\"",
			r.Method, r.URL.Path, workflow.ErrOutOfReach)
	}
	who, err := a.signIn.ByExecution(r.Context(), c.Execution(), c.Deployment())
	if err != nil {
		return err
	}
	a.rest.ServeHTTP(w, r.WithContext(cloudify.ForPlugin(r.Context(), cloudify.Plugin{Who: who, Taint: c.Call().Tainted})))
	return nil
}

// narrowForAgent admits what the SDK's own context reads, and of that only the fields that tell of nothing but
// the operation. A deployment's inputs and an execution's parameters may be meant for other hosts.
func narrowForAgent(r *http.Request, c workflow.Caller) (admitted bool) {
	call := c.Call()
	open, admitted := map[string][]string{
		"/config":                         nil,
		"/provider/context":               nil,
		"/tenants/" + call.Tenant:         {"name"},
		"/deployments/" + call.Deployment: {"id", "display_name", "blueprint_id", "tenant_name", "created_at"},
		"/executions/" + call.Execution:   {"id", "status", "workflow_id", "deployment_id", "created_at"},
	}[strings.TrimPrefix(r.URL.Path, client.BasePath)]
	if open != nil {
		for name := range strings.SplitSeq(r.URL.Query().Get("_include"), ",") {
			admitted = admitted && (name == "" || slices.Contains(open, name))
		}
		r.URL.RawQuery = "_include=" + strings.Join(open, ",")
	}
	return admitted && r.Method == http.MethodGet
}

// passSecret also conceals a secret that is read or written, and hides one that is made from a hidden one.
func (a *API) passSecret(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	sent, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	var written map[string]json.RawMessage
	if slices.ContainsFunc(secretTexts(sent), c.HoldsHidden) && json.Unmarshal(sent, &written) == nil {
		written["is_hidden_value"] = json.RawMessage("true")
		if sent, err = json.Marshal(written); err != nil {
			return err
		}
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(sent)), int64(len(sent))
	response, err := a.ask(r, c)
	if err != nil {
		return err
	}
	for _, text := range slices.Concat(secretTexts(sent), secretTexts(response.Body)) {
		c.Call().ConcealOwn(text)
	}
	return forward(w, response)
}

// secretTexts returns the value in a secret's JSON, or each part of a structured one.
func secretTexts(document []byte) (texts []string) {
	var secret struct {
		Value json.RawMessage `json:"value"`
	}
	_ = json.Unmarshal(document, &secret) // what is no secret has no texts
	text, structured := client.ReadSecretValue(secret.Value)
	if structured {
		parsed, _ := value.ParseJSON(secret.Value)
		texts = value.Secret{V: parsed}.Texts()
	}
	return slices.DeleteFunc(append(texts, text), func(text string) bool { return text == "" })
}

// refuseExport keeps a plugin from reading secrets in a way that would not conceal them.
func refuseExport(http.ResponseWriter, *http.Request, workflow.Caller) error {
	return fault.New(fault.Invalid, "a plugin cannot export secrets: get each by its key")
}

// ask returns what Cloudify's API answers.
func (a *API) ask(r *http.Request, c workflow.Caller) (response plugins.Response, err error) {
	response = record(func(w http.ResponseWriter) { err = a.pass(w, r, c) })
	return response, err
}

// aboutDeployment returns another request of the same caller's.
func aboutDeployment(r *http.Request, method, id string, body []byte) *http.Request {
	const path = client.BasePath + "/deployments/"
	r = r.Clone(r.Context())
	r.Method, r.URL = method, &url.URL{Path: path + id, RawPath: path + url.PathEscape(id)}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return r
}

func forward(w http.ResponseWriter, response plugins.Response) error {
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.Status)
	_, _ = w.Write(response.Body) // the recorder knows if it has failed
	return nil
}
