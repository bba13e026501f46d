package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// Origin is whose a record is, and when it was made.
type Origin struct {
	Tenant     string
	Visibility store.Visibility
	CreatedAt  time.Time
	// CreatedBy is a user's name.
	CreatedBy string
}

func originOf(tenant string, visibility store.Visibility, at time.Time, userID string) Origin {
	return Origin{
		Tenant: tenant, Visibility: cmp.Or(visibility, store.Shared), CreatedAt: at, CreatedBy: store.NameOf(userID),
	}
}

// records is how the services reach what is stored. With the functions of this file that take a view,
// it finds only what a principal may see. A method that reads in another way calls checkVisible first.
type records struct {
	store    *store.Store
	executor *workflow.Executor
}

// actingFor is the principal of the manager's own work in a tenant, for the user with an ID.
func actingFor(tenant, user string) auth.Principal {
	return auth.Principal{Tenant: tenant, User: user, Role: store.Manager, Admin: user == store.Admin}
}

func deploymentKey(who auth.Principal, id string) store.DeploymentKey {
	return store.DeploymentKey{Tenant: who.Tenant, ID: id}
}

func blueprintKey(who auth.Principal, id string) store.BlueprintKey {
	return store.BlueprintKey{Tenant: who.Tenant, ID: id}
}

// absent reads as the store's own error does, so it gives nothing away.
func absent(noun, id string) error { return fmt.Errorf("%s %q %w", noun, id, store.ErrNotFound) }

func readDeployment(v *store.View, who auth.Principal, id string) (*store.Deployment, error) {
	d, err := v.Deployments().Get(deploymentKey(who, id))
	if err == nil && !who.Sees(d.Visibility, d.CreatedBy) {
		return nil, absent("deployment", id)
	}
	return d, err
}

func (s records) open(ctx context.Context, who auth.Principal, id string) (*workflow.Deployment, error) {
	d, err := s.executor.Open(ctx, deploymentKey(who, id))
	if err == nil && !who.Sees(d.Record().Visibility, d.Record().CreatedBy) {
		return nil, absent("deployment", id)
	}
	return d, err
}

func (s records) deploymentRecord(ctx context.Context, who auth.Principal, id string) (*store.Deployment, error) {
	return store.Read(ctx, s.store, func(v *store.View) (*store.Deployment, error) { return readDeployment(v, who, id) })
}

// hides tells whether a deployment is there and is kept from the principal.
func hides(v *store.View, who auth.Principal, deployment string) (bool, error) {
	if who.Oversees() {
		return false, nil
	}
	d, err := optional(v.Deployments().Get(deploymentKey(who, deployment)))
	return d != nil && !who.Sees(d.Visibility, d.CreatedBy), err
}

func (s records) checkVisible(ctx context.Context, who auth.Principal, deployment string) error {
	if who.Oversees() {
		return nil
	}
	_, err := s.deploymentRecord(ctx, who, deployment)
	return err
}

// withoutPrivate drops the items of the deployments that are kept from the principal.
func withoutPrivate[T any](
	ctx context.Context, s *store.Store, who auth.Principal, items []T, deploymentOf func(T) string,
) ([]T, error) {
	private, err := store.Read(ctx, s, func(v *store.View) ([]string, error) {
		return v.Deployments().Private(who.Scope())
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item T) bool {
		_, found := slices.BinarySearch(private, deploymentOf(item))
		return found
	}), nil
}

func readBlueprint(v *store.View, who auth.Principal, id string) (*store.Blueprint, error) {
	b, err := v.Blueprints().Get(blueprintKey(who, id))
	if err == nil && !who.Sees(b.Visibility, b.CreatedBy) {
		return nil, absent("blueprint", id)
	}
	return b, err
}

func readSecret(v *store.View, who auth.Principal, key string) (*store.Secret, error) {
	s, err := v.Secrets().Get(who.Tenant, key)
	if err == nil && !who.Sees(s.Visibility, s.CreatedBy) {
		return nil, absent("secret", key)
	}
	return s, err
}

func readExecution(v *store.View, who auth.Principal, id string) (*store.Execution, error) {
	execution, err := v.Executions().Get(store.ExecutionID(id))
	if err != nil {
		return nil, err
	}
	hidden, err := hides(v, who, execution.Deployment.ID)
	if err != nil {
		return nil, err
	}
	if hidden || execution.Deployment.Tenant != who.Tenant {
		return nil, absent("execution", id)
	}
	return execution, nil
}

func (s records) executionRecord(ctx context.Context, who auth.Principal, id string) (*store.Execution, error) {
	return store.Read(ctx, s.store, func(v *store.View) (*store.Execution, error) { return readExecution(v, who, id) })
}

// find returns a page of what any of the principals may see, and how many all pages hold.
func find[Record, Shown any](
	ctx context.Context, s *store.Store, among []auth.Principal, q store.Query,
	search func(*store.View, store.Query) ([]Record, int, error), show func(Record) Shown,
) (page []Shown, total int, err error) {
	q.Scopes = mapSlice(among, auth.Principal.Scope)
	found, err := store.Read(ctx, s, func(v *store.View) (found []Record, err error) {
		found, total, err = search(v, q)
		return found, err
	})
	if err != nil {
		return nil, 0, err
	}
	return mapSlice(found, show), total, nil
}

// optional turns a record that is not there into nil.
func optional[T any](record *T, err error) (*T, error) {
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return record, err
}

func mapSlice[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
