package store

import (
	"slices"
	"strings"
)

// The fields by which records are found, under their names in the API.
var (
	BlueprintFields  = []string{"created_by", "visibility"}
	DeploymentFields = []string{
		"created_by",
		"visibility",
		"blueprint_id",
		"installation_status",
		"deployment_status",
		"latest_execution_status",
		conditionField,
	}
	ExecutionFields = []string{"deployment_id", "blueprint_id", "workflow_id", "status", "created_by", ExecutionGroupField}
	SecretFields    = []string{"created_by", "visibility"}
	ScheduleFields  = []string{"deployment_id", "workflow_id", "created_by"}
)

// Further indexed fields, each of which takes one value in a filter.
const (
	// ImportsField has the blueprints that a blueprint imports, and ForField the
	// deployment that it was uploaded for.
	ImportsField = "imports"
	ForField     = "for"
	// ReturnsField has the other blueprints that a deployment may yet run under.
	ReturnsField = "returns"
	// PluginField has the ids of the uploaded plugins that a blueprint or a deployment needs.
	PluginField = "plugin"
	// GroupField has a deployment's groups, SiteField its site, and ExecutionGroupField an execution's group.
	GroupField          = "group"
	SiteField           = "site"
	ExecutionGroupField = "execution_group_id"
)

// conditionField is new in format 2.
const conditionField = "condition"

// listFields are those of which a record may have no value or several. Of any other it has one.
var listFields = []string{
	LabelField, ImportsField, ForField, ReturnsField, PluginField, privateTo, secretField,
	GroupField, SiteField, ExecutionGroupField,
}

// termsOf has a term for each of the values but "".
func termsOf(field string, values ...string) (terms []term) {
	for _, value := range values {
		if value != "" {
			terms = append(terms, term{field, value})
		}
	}
	return terms
}

func inTenant(m member) string { return join(m.tenant(), m.id()) }

func blueprintProfile(b *Blueprint) profile {
	terms := commonTerms(b.CreatedBy, b.Visibility, b.Labels)
	for _, id := range b.Imported {
		terms = append(terms, term{ImportsField, id})
	}
	terms = append(terms, pluginTerms(b.Plugins)...)
	if b.For != "" {
		terms = append(terms, term{ForField, b.For})
	}
	return profile{
		tenant: b.Tenant, id: b.ID, created: b.CreatedAt, visibility: b.Visibility, terms: terms,
		words: labelWords(b.Labels),
	}
}

func deploymentProfile(d *Deployment) profile {
	installation, overall, latest := d.Standing()
	terms := append(
		commonTerms(d.CreatedBy, d.Visibility, d.Labels),
		term{"blueprint_id", d.Blueprint},
		term{
			"installation_status",
			installation,
		},
		term{"deployment_status", overall},
		term{"latest_execution_status", latest},
		term{conditionField, string(d.Condition())},
	)
	terms = slices.Concat(terms,
		termsOf(ReturnsField, d.Previous, d.Next), termsOf(GroupField, d.Groups...), termsOf(SiteField, d.Site))
	for _, key := range slices.Concat(d.Named, d.Used) {
		terms = append(terms, term{secretField, key})
	}
	terms = append(terms, pluginTerms(d.Plugins, d.GoodPlugins())...)
	sizes := d.stateWeights()
	if d.Size.Nodes+d.Size.Instances > 0 {
		sizes[nodeSizes], sizes[instanceSizes] = d.Size.Nodes, d.Size.Instances
	}
	return profile{
		tenant: d.Tenant, id: d.ID, created: d.CreatedAt, visibility: d.Visibility, terms: terms, sizes: sizes,
		words: append(labelWords(d.Labels), d.DisplayName),
	}
}

func executionProfile(e *Execution) profile {
	return profile{
		tenant:  e.Deployment.Tenant,
		id:      string(e.ID),
		created: e.CreatedAt,
		weights: e.eventWeights(),
		terms: append(termsOf(ExecutionGroupField, e.Group),
			term{"deployment_id", e.Deployment.ID},
			term{"blueprint_id", e.Blueprint},
			term{"workflow_id", e.Workflow},
			term{"status", string(e.Status)},
			term{"created_by", NameOf(e.CreatedBy)},
		),
	}
}

func secretProfile(s *Secret) profile {
	return profile{
		tenant:     s.Tenant,
		id:         s.Key,
		created:    s.CreatedAt,
		visibility: s.Visibility,
		terms:      commonTerms(s.CreatedBy, s.Visibility, nil),
	}
}

func scheduleProfile(s *Schedule) profile {
	return profile{tenant: s.Deployment.Tenant, id: join(s.ID, s.Deployment.ID), created: s.CreatedAt, terms: []term{
		{"deployment_id", s.Deployment.ID}, {"workflow_id", s.Workflow}, {"created_by", NameOf(s.CreatedBy)},
	}, words: []string{s.Deployment.ID, s.Workflow}}
}

func inDeployment(m member) string {
	deployment := strings.Split(string(m), separator)[1]
	return join(m.tenant(), deployment, m.id())
}

func (x indexed[T]) findVisible(v *View, q Query) ([]*T, int, error) {
	private, err := v.index().withheld(x.name, q.Scopes)
	if err != nil {
		return nil, 0, err
	}
	return x.find(v, q, private)
}

// Find returns a page, and how many all pages hold.
func (in BlueprintView) Find(q Query) ([]*Blueprint, int, error) {
	return blueprints.findVisible(in.v, q)
}

// Find returns a page, and how many all pages hold.
func (in DeploymentView) Find(q Query) ([]*Deployment, int, error) {
	return deployments.findVisible(in.v, q)
}

// Find returns a page, and how many all pages hold.
func (in SecretView) Find(q Query) ([]*Secret, int, error) { return secrets.findVisible(in.v, q) }

// ofPrivate returns the records that belong to the deployments which scopes leave out.
func (in indexView) ofPrivate(kind string, scopes []Scope) ([]member, error) {
	private, err := in.withheld(deployments.name, scopes)
	if err != nil {
		return nil, err
	}
	lists := make([]string, len(private))
	for i, d := range private {
		lists[i] = in.listName(kind, d.tenant(), term{"deployment_id", d.id()})
	}
	return in.members(lists...)
}

// findOwned is for what is as visible as its deployment.
func (x indexed[T]) findOwned(v *View, q Query) ([]*T, int, error) {
	theirs, err := v.index().ofPrivate(x.name, q.Scopes)
	if err != nil {
		return nil, 0, err
	}
	return x.find(v, q, theirs)
}

// Find returns a page, and how many all pages hold.
func (in ExecutionView) Find(q Query) ([]*Execution, int, error) {
	return executions.findOwned(in.v, q)
}

// Find returns a page, and how many all pages hold.
func (in ScheduleView) Find(q Query) ([]*Schedule, int, error) { return schedules.findOwned(in.v, q) }

// Private returns the ids of those that a scope leaves out, sorted.
func (in DeploymentView) Private(scope Scope) (ids []string, err error) {
	private, err := in.v.index().withheld(deployments.name, []Scope{scope})
	for _, m := range private {
		ids = append(ids, m.id())
	}
	slices.Sort(ids)
	return ids, err
}
