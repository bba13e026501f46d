package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const maxOrchestrationReply = 64 << 20

// Orchestrator is the Orchestration API of one region, which Heat or cfy-go may serve.
type Orchestrator struct {
	client *gophercloud.ServiceClient
	region string
	// SettleTime is how long a request that was not answered may take to have its effect.
	SettleTime time.Duration
}

// Orchestrator returns that of a region, or with "" of the credentials' own.
func (c *Client) Orchestrator(ctx context.Context, region string) (Orchestrator, error) {
	provider, err := c.loggedIn(ctx)
	if err != nil {
		return Orchestrator{}, err
	}
	at := c.credentials.endpointOf(nova)
	o := Orchestrator{region: cmp.Or(region, at.region), SettleTime: c.credentials.settleTime}
	o.client, err = openstack.NewOrchestrationV1(provider, gophercloud.EndpointOpts{
		Region: o.region, Availability: gophercloud.Availability(at.availability),
	})
	if _, missing := errors.AsType[*gophercloud.ErrEndpointNotFound](err); missing { // in Heat's words
		return o, plugins.Fatalf(`Cannot establish connection to Heat endpoint at region %q due to `+
			`"%s endpoint for orchestration service in %s region not found"`, o.region, at.availability, o.region)
	}
	return o, err
}

// OrchestratorAt returns the one at a URL, with or without its "/v1/PROJECT". It acts in the credentials' project.
func (c *Client) OrchestratorAt(ctx context.Context, address string) (Orchestrator, error) {
	at, err := url.Parse(address)
	if err != nil || at.Scheme != "http" && at.Scheme != "https" || at.Host == "" || at.User != nil ||
		strings.ContainsAny(address, "?#") {
		return Orchestrator{}, plugins.Fatalf("Heat's URL must be like https://heat.example.com:8004/v1")
	}
	provider, err := c.loggedIn(ctx)
	if err != nil {
		return Orchestrator{}, err
	}
	base, _, _ := strings.Cut(at.EscapedPath()+"/", "/v1/")
	base = strings.TrimRight(base, "/")
	endpoint := fmt.Sprintf("%s://%s%s/v1/%s/", at.Scheme, at.Host, base, projectOf(provider))
	client := &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: endpoint}
	return Orchestrator{client: client, SettleTime: c.credentials.settleTime}, nil
}

// URL ends with the project's id.
func (o Orchestrator) URL() string { return strings.TrimSuffix(o.client.Endpoint, "/") }

// Send returns a reply as it came, for those to whom the order of its keys matters. Doing leads an error's message.
func (o Orchestrator) Send(ctx context.Context, doing, method, path string, body any) ([]byte, error) {
	data, err := o.roundTrip(ctx, method, path, body)
	if err = classify(doing, err); isConflict(err) {
		return nil, plugins.Wait(buildLimit, "Heat to finish another action before %s", doing)
	}
	return data, err
}

func (o Orchestrator) exchange(ctx context.Context, method, path string, body any) (Object, error) {
	data, err := o.roundTrip(ctx, method, path, body)
	parsed, _ := value.ParseJSON(data) // Heat accepts an update in plain text
	return AsObject(parsed), err
}

func (o Orchestrator) roundTrip(ctx context.Context, method, path string, body any) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options := &gophercloud.RequestOpts{OkCodes: successCodes, KeepResponseBody: true, JSONBody: body}
	reply, err := o.client.Request(ctx, method, o.client.ServiceURL(path), options)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxOrchestrationReply+1))
	if len(data) > maxOrchestrationReply {
		return nil, plugins.Fatalf("the reply is larger than %d MB", maxOrchestrationReply>>20)
	}
	return data, err
}

// Validate fails with the first line of what the service has against a request's template.
func (o Orchestrator) Validate(ctx context.Context, request Object) error {
	_, err := o.exchange(ctx, http.MethodPost, "validate", request)
	reply, refused := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !refused || reply.Actual != http.StatusBadRequest {
		return classify("validating the remote stack's template", err)
	}
	body, _ := value.ParseJSON(reply.Body)
	reason, _, _ := strings.Cut(AsObject(body).Object("error").Text("message"), "\n")
	return plugins.Fatalf(`Failed validating stack template using Heat endpoint at region %q due to "ERROR: %s"`,
		o.region, reason)
}

// Find returns the id of the stack that has a name and, as a tag, a mark. It is "" if there is none.
func (o Orchestrator) Find(ctx context.Context, name, mark string) (string, error) {
	// Heat fails if it is asked for a name together with "tags".
	reply, err := o.exchange(ctx, http.MethodGet, "stacks?name="+url.QueryEscape(name), nil)
	for _, stack := range reply.Objects("stacks") {
		if slices.Contains(value.Strings(stack["tags"]), mark) {
			return stack.ID(), nil
		}
	}
	return "", classify("looking for stack "+name, err)
}

// Create returns the new stack's id.
func (o Orchestrator) Create(ctx context.Context, request Object) (string, error) {
	reply, err := o.exchange(ctx, http.MethodPost, "stacks", request)
	return reply.Object("stack").ID(), classify("creating stack "+request.Text("stack_name"), err)
}

// RemoteStack is one that an Orchestrator has.
type RemoteStack struct {
	Orchestrator
	Name, ID string
}

func (s RemoteStack) send(ctx context.Context, doing, method, suffix string, body any) (Object, error) {
	path := fmt.Sprintf("stacks/%s/%s%s", url.PathEscape(s.Name), url.PathEscape(s.ID), suffix)
	reply, err := s.exchange(ctx, method, path, body)
	if err = classify(doing+" stack "+s.Name, err); isConflict(err) {
		return nil, plugins.Wait(buildLimit, "stack %s to finish another action", s.Name)
	}
	return reply, err
}

// Read returns nil for one that has been deleted.
func (s RemoteStack) Read(ctx context.Context, withOutputs bool) (Object, error) {
	reply, err := s.send(ctx, "reading", http.MethodGet, fmt.Sprintf("?resolve_outputs=%t", withOutputs), nil)
	if stack := reply.Object("stack"); stack.Text("stack_status") != "DELETE_COMPLETE" {
		return stack, IgnoreGone(err)
	}
	return nil, nil
}

// Update starts to make it match a request.
func (s RemoteStack) Update(ctx context.Context, request Object) error {
	_, err := s.send(ctx, "updating", http.MethodPut, "", request)
	return err
}

// Act starts an action, such as "check".
func (s RemoteStack) Act(ctx context.Context, action string) error {
	_, err := s.send(ctx, "asking for the "+action+" of", http.MethodPost, "/actions", Object{action: nil})
	return err
}

// Delete starts to remove it.
func (s RemoteStack) Delete(ctx context.Context) error {
	_, err := s.send(ctx, "deleting", http.MethodDelete, "", nil)
	return IgnoreGone(err)
}
