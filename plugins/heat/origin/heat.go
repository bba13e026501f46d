// Package origin reads a stack from the Heat that holds it, and has that Heat let go of it without touching its
// resources. It acts as an ordinary member of the stack's project, and does not need Heat's abandon.
//
//	heat, err := origin.Open(ctx, client, "")
//	stack, findings, err := heat.Read(ctx, "shop")
//	refusals, err := heat.CheckRelease(ctx, stack)
//	// ... take the resources, and then, until it returns no plugins.WaitError:
//	err = heat.Release(ctx, stack, memo, checkpoint)
//
// Only Release changes anything.
package origin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const pageSize = 200

// ErrNotFound is wrapped by the error for a stack that Heat does not have.
var ErrNotFound = errors.New("no such stack")

// Heat is the Orchestration API of an OpenStack Heat, as one project sees it.
type Heat struct {
	cloud   *cloud.Client
	api     cloud.Orchestrator
	project string
}

// Open finds the Heat at a URL, or with "" in the catalog. It refuses an API that cfy-go serves.
func Open(ctx context.Context, client *cloud.Client, heatURL string) (*Heat, error) {
	h := &Heat{cloud: client}
	var err error
	if h.project, err = client.ProjectID(ctx); err != nil {
		return nil, err
	}
	if heatURL != "" {
		h.api, err = client.OrchestratorAt(ctx, heatURL)
	} else if h.api, err = client.Orchestrator(ctx, ""); err != nil {
		err = fmt.Errorf("%w; name Heat with --heat-url", err)
	}
	if err != nil {
		return nil, err
	}
	switch build, err := h.build(ctx); {
	case err != nil:
		return nil, fmt.Errorf("%w; if Heat is elsewhere, name it with --heat-url", err)
	case isOurBuild(build):
		return nil, plugins.Fatalf("%s is served by cfy-go, not by Heat: name the old Heat with --heat-url", h.URL())
	case build.child("engine") == nil:
		return nil, plugins.Fatalf("%s does not answer as Heat does: name Heat with --heat-url", h.URL())
	}
	return h, nil
}

func (h *Heat) build(ctx context.Context) (*mapping, error) {
	return h.get(ctx, "asking "+h.URL()+" what it is", "build_info")
}

func isOurBuild(build *mapping) bool {
	return strings.HasPrefix(build.child("api").text("revision"), "cfy-go")
}

// URL ends with the project's id. Open takes it, for any project.
func (h *Heat) URL() string { return h.api.URL() }

// Entry is a stack in a list.
type Entry struct {
	Name    string `json:"name"`
	ID      string `json:"id"`
	Project string `json:"project"`
}

// List returns the root stacks, also those that a tag hides. Only an administrator can list all projects.
func (h *Heat) List(ctx context.Context, allProjects bool) ([]Entry, error) {
	query := url.Values{}
	if !allProjects {
		query.Set("tenant", h.project)
	}
	listed, err := h.list(ctx, query)
	var entries []Entry
	for _, item := range listed {
		if allProjects && item.text("project") == "" { // Heat tells only an administrator
			return nil, plugins.Fatalf("only an administrator can list the stacks of all projects")
		}
		entries = append(entries, h.entryOf(item))
	}
	return entries, err
}

func (h *Heat) entryOf(item *mapping) Entry {
	entry := Entry{Name: item.text("stack_name"), ID: item.text("id"), Project: item.text("project")}
	if entry.Project == "" {
		entry.Project = h.project
	}
	return entry
}

func (h *Heat) list(ctx context.Context, query url.Values) ([]*mapping, error) {
	query.Set("show_hidden", "true")
	query.Set("limit", fmt.Sprint(pageSize))
	var all []*mapping
	for {
		reply, err := h.get(ctx, "listing Heat's stacks", "stacks?"+query.Encode())
		if err != nil {
			return nil, err
		}
		page := reply.children("stacks")
		if all = append(all, page...); len(page) < pageSize {
			return all, nil
		}
		last := page[len(page)-1].text("id")
		if last == query.Get("marker") {
			return nil, plugins.Fatalf("listing Heat's stacks: it sends the same page again")
		}
		query.Set("marker", last)
	}
}

// find prefers the project's own stack of a name to any of an id.
func (h *Heat) find(ctx context.Context, nameOrID string) (Entry, error) {
	for _, query := range []url.Values{{"name": {nameOrID}, "tenant": {h.project}}, {"id": {nameOrID}}} {
		query.Set("show_nested", "true")
		listed, err := h.list(ctx, query)
		if err != nil {
			return Entry{}, err
		}
		for _, item := range listed {
			if entry := h.entryOf(item); entry.Name == nameOrID || entry.ID == nameOrID {
				return entry, nil
			}
		}
	}
	return Entry{}, notFound(nameOrID)
}

func notFound(name string) error { return plugins.Fatalf("Heat has %w as %q", ErrNotFound, name) }

func (h *Heat) get(ctx context.Context, doing, path string) (*mapping, error) {
	return h.ask(ctx, doing, http.MethodGet, path, nil)
}

func (h *Heat) ask(ctx context.Context, doing, method, path string, body any) (*mapping, error) {
	data, err := h.api.Send(ctx, doing, method, path, body)
	if err != nil {
		return nil, err
	}
	reply, err := parseMapping(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", doing, err)
	}
	return reply, nil
}
