package workflow_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow"
)

func TestAPluginsRequestWaitsForTheDatabase(t *testing.T) {
	r := newRig(t, `
tosca_definitions_version: cloudify_dsl_1_3
imports: [cloudify/types/types.yaml]
plugins:
  remote: {executor: central_deployment_agent, source: 'http://127.0.0.1:1/remote.zip'}
node_templates:
  thing:
    type: cloudify.nodes.Root
    interfaces: {cloudify.interfaces.lifecycle: {create: remote.tasks.create}}
`)
	logger := slog.New(slog.DiscardHandler)
	runtime := python.New(python.Config{Dir: t.TempDir(), Logger: logger})
	defer runtime.Close()
	answers := make(chan plugins.Response, 2)
	answers <- plugins.Response{Status: http.StatusServiceUnavailable, Body: []byte(`{"message": "away"}`)}
	answers <- plugins.Response{Status: http.StatusBadRequest, Body: []byte(`{"message": "asked again"}`)}
	r.executor.Close()
	r.executor = workflow.New(workflow.Config{
		Store: r.store, Workers: 1, Logger: logger,
		Python: runtime, API: func(*http.Request) plugins.Response { return <-answers },
	})
	if failed := r.expect(r.start(request("install", nil)), store.Failed); !strings.Contains(failed.Error, "asked again") {
		t.Errorf("with no retries, it failed with %q", failed.Error)
	}
}
