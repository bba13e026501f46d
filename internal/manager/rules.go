package manager

import (
	"context"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/filter"
	"github.com/cfy-go/cfy-go/internal/store"
)

const schedulesAttribute = "schedules"

func blueprintSubject(b *store.Blueprint) filter.Subject {
	return filter.Subject{Labels: b.Labels, Attributes: map[string]string{
		"id": b.ID, "created_by": store.NameOf(b.CreatedBy), "tenant_name": b.Tenant, "visibility": b.Visibility.String(),
		"state": "uploaded", "main_file_name": b.Main, "description": b.Description,
	}}
}

// deploymentSubject leaves the schedules empty, as they are records of their own.
func deploymentSubject(d *store.Deployment) filter.Subject {
	shown := showDeployment(d)
	return filter.Subject{Labels: d.Labels, Attributes: map[string]string{
		"id": d.ID, "created_by": shown.CreatedBy, "tenant_name": d.Tenant, "visibility": d.Visibility.String(),
		"blueprint_id": d.Blueprint, "display_name": d.DisplayName, "description": d.Description, "site_name": d.Site,
		"installation_status": shown.Standing.Installation, "deployment_status": shown.Standing.Overall,
		"latest_execution_status": shown.Standing.Latest, "condition": string(d.Condition()), schedulesAttribute: "",
	}}
}

func checkRules(rules []filter.Rule, example filter.Subject) error {
	example.Choices = store.Choices()
	if err := filter.Check(rules, example); err != nil {
		return fault.New(fault.Invalid, "%v", err)
	}
	return nil
}

// FindBy is Find of those that meet some rules.
func (s *Blueprints) FindBy(
	ctx context.Context, among []auth.Principal, q store.Query, rules []filter.Rule,
) ([]Blueprint, int, error) {
	if err := checkRules(rules, blueprintSubject(&store.Blueprint{})); err != nil {
		return nil, 0, err
	}
	search := func(v *store.View, q store.Query) ([]*store.Blueprint, int, error) {
		subject := func(b *store.Blueprint) (filter.Subject, error) { return blueprintSubject(b), nil }
		return findByRules(q, rules, v.Blueprints().Find, subject)
	}
	return find(ctx, s.store, among, q, search, showBlueprint)
}

// FindBy is Find of those that meet some rules.
func (s *Deployments) FindBy(
	ctx context.Context, among []auth.Principal, q store.Query, rules []filter.Rule,
) ([]Deployment, int, error) {
	search := func(v *store.View, q store.Query) ([]*store.Deployment, int, error) {
		return findDeployments(v, q, rules)
	}
	return find(ctx, s.store, among, q, search, showDeployment)
}

func findDeployments(v *store.View, q store.Query, rules []filter.Rule) ([]*store.Deployment, int, error) {
	if err := checkRules(rules, deploymentSubject(&store.Deployment{})); err != nil {
		return nil, 0, err
	}
	readsSchedules := slices.ContainsFunc(rules, func(r filter.Rule) bool {
		return r.Type == filter.Attribute && strings.EqualFold(r.Key, schedulesAttribute)
	})
	return findByRules(q, rules, v.Deployments().Find, func(d *store.Deployment) (filter.Subject, error) {
		subject := deploymentSubject(d)
		if !readsSchedules {
			return subject, nil
		}
		schedules, err := v.Schedules().List(d.DeploymentKey)
		ids := mapSlice(schedules, func(s *store.Schedule) string { return s.ID })
		subject.Attributes[schedulesAttribute] = strings.Join(ids, ",")
		return subject, err
	})
}

// findByRules leaves to the index the rules that it can answer. For any other, it reads all that those keep.
func findByRules[T any](
	q store.Query, rules []filter.Rule,
	search func(store.Query) ([]T, int, error), subjectOf func(T) (filter.Subject, error),
) ([]T, int, error) {
	var others []filter.Rule
	for _, r := range rules {
		if r.Type == filter.Label && r.Operator == "any_of" && len(r.Values) == 1 {
			label := store.Filter{Field: store.LabelField, Values: []string{strings.ToLower(r.Key) + ":" + r.Values[0]}}
			q.Where = append(slices.Clip(q.Where), label)
		} else {
			others = append(others, r)
		}
	}
	if len(others) == 0 {
		return search(q)
	}
	offset, size := q.Offset, q.Size
	q.Offset, q.Size = 0, store.All
	all, _, err := search(q)
	var kept []T
	for i := 0; i < len(all) && err == nil; i++ {
		var subject filter.Subject
		if subject, err = subjectOf(all[i]); filter.Keeps(others, subject) {
			kept = append(kept, all[i])
		}
	}
	page := kept[min(offset, len(kept)):]
	return page[:min(size, len(page))], len(kept), err
}
