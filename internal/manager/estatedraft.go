package manager

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// pattern is what all of a tenant's deployments of one blueprint share.
type pattern struct {
	blueprint   *store.Blueprint
	parsed      *dsl.Blueprint
	files       fs.FS
	confinement plugins.Confinement
	// judged has what holds for all of them found once.
	judged sync.Once
}

// patternSource makes a pattern when the first deployment wants it.
type patternSource func() (*pattern, error)

func (in *intake) patternOf(ctx context.Context, d *estate.Deployment) (_ *pattern, err error) {
	if reason := in.library().whyUnusable(d.Tenant, d.Blueprint); reason != "" {
		return nil, fault.New(fault.Needed, "its blueprint %q does not come along: %s", d.Blueprint, reason)
	}
	who, p := in.actingFor(d.Origin), &pattern{}
	if p.blueprint, p.parsed, err = in.compiler.parseStored(ctx, who, d.Blueprint, nil, pinOrder{}); err != nil {
		return nil, err
	}
	record, stored, err := in.compiler.readArchive(ctx, who, d.Blueprint)
	if err != nil {
		return nil, err
	}
	source, err := in.compiler.openSource(record, stored)
	if err != nil {
		return nil, err
	}
	if p.files, err = fs.Sub(source.Files, path.Dir(source.Main)); err != nil {
		return nil, err
	}
	p.confinement, err = in.compiler.confinement(ctx, who)
	return p, err
}

// eachDeployment works on many at once, and parses each blueprint once for them all.
func (in *intake) eachDeployment(
	ctx context.Context, all []*estate.Deployment,
	work func(ctx context.Context, d *estate.Deployment, patternOf patternSource) error,
) error {
	compare := func(a, b *estate.Deployment) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Blueprint, b.Blueprint))
	}
	// The index is in order of creation, so a commit then writes few of its pages.
	slices.SortFunc(all, func(a, b *estate.Deployment) int {
		return cmp.Or(compare(a, b), a.CreatedAt.Compare(b.CreatedAt.Time), cmp.Compare(a.ID, b.ID))
	})
	c, ctx := newCrew(ctx)
	var shared patternSource
	for i, d := range all {
		if i == 0 || compare(d, all[i-1]) != 0 {
			shared = sync.OnceValues(func() (*pattern, error) { return in.patternOf(ctx, d) })
		}
		own := shared
		c.start(ctx, in.source.Size(d), func() error { return work(ctx, d, own) })
	}
	return c.group.Wait()
}

// arrival is a source's deployment in this manager's terms.
type arrival struct {
	*workflow.Deployment
	source  *estate.Deployment
	pattern *pattern
	// secrets are the texts that it must not show.
	secrets   []redact.Secret
	schedules []*store.Schedule
	// providers has the reasons why it needs each other deployment.
	providers map[string][]string
	// children and blueprints have the mark of the Component that made each.
	children, blueprints map[string]string
	// digest is that of the source's records.
	digest  string
	remarks findings
}

func (a *arrival) candidate() workflow.Candidate {
	return workflow.Candidate{
		Record: a.Record(), Topology: a.Topology(), Files: a.pattern.files, Confinement: a.pattern.confinement,
	}
}

// draft stores nothing.
func (in *intake) draft(ctx context.Context, d *estate.Deployment, patternOf patternSource) (*arrival, error) {
	if err := checkID("deployment", d.ID); err != nil {
		return nil, err
	}
	pattern, err := patternOf()
	if err != nil {
		return nil, err
	}
	inputs, badInputs := mappingOf(d.Inputs)
	listed, badInstances := d.Instances()
	if err := sourcesFault(cmp.Or(badInputs, badInstances)); err != nil {
		return nil, err
	}
	p, problems := pattern.parsed.Plan(dsl.Inputs{Values: inputs})
	if err := fault.Diagnosed(fault.Undeployable, problems); err != nil {
		return nil, err
	}
	instances, counts, err := instancesFrom(p, d, listed)
	if err != nil {
		return nil, fault.New(fault.Undeployable, "%v", err)
	}
	a := &arrival{
		source: d, pattern: pattern, secrets: workflow.SecretsOf(p),
		providers: map[string][]string{}, children: map[string]string{}, blueprints: map[string]string{},
	}
	t := topology.Restore(p, d.Blueprint, instances, counts, nil)
	a.Deployment = in.executor.Draft(in.recordOf(d, t), t, nil)
	if err := cmp.Or(Labels(a.Record().Labels).check(), in.tie(ctx, a, instances)); err != nil {
		return nil, err
	}
	in.draftSchedules(ctx, a)
	a.taint(instances)
	text, err := json.Marshal([]any{d.Essence(), listed})
	a.digest = fmt.Sprintf("%x", sha256.Sum256(text))
	return a, err
}

func mappingOf(text json.RawMessage) (value.Map, error) {
	if len(text) == 0 {
		return value.Map{}, nil
	}
	parsed, err := value.ParseJSON(text)
	mapping, isMapping := parsed.(map[string]any)
	if parsed != nil && !isMapping {
		return nil, fmt.Errorf("a record has a %T in place of a mapping", parsed)
	} else if mapping == nil {
		mapping = value.Map{}
	}
	return mapping, err
}

func (in *intake) recordOf(d *estate.Deployment, t *topology.Topology) *store.Deployment {
	record := &store.Deployment{
		DeploymentKey: store.DeploymentKey(d.Key()), UID: in.uidOf(d.Key(), d.CreatedAt), Blueprint: d.Blueprint,
		DisplayName: cmp.Or(d.DisplayName, d.ID), Labels: labelsFrom(d.Labels), Visibility: visibilityOf(d.Origin),
		CreatedAt: cmp.Or(d.CreatedAt.Time, time.Now()), CreatedBy: in.accounts().idOf(d.CreatedBy),
		Counts: t.Counts(), Size: t.Size(), Installed: t.Activity().All,
		Site: in.fleets().siteOf(d), Groups: slices.Clone(in.groupsOf[d.Key()]),
	}
	if d.Global() {
		record.Visibility = store.Shared
	}
	return record
}

// tie finds the secrets and the other deployments that an arrival needs or has made.
func (in *intake) tie(ctx context.Context, a *arrival, instances []*model.Instance) error {
	p := a.Topology().Plan()
	for _, record := range instances {
		ties, err := component.Adopt(a.Topology().Node(record.Node), record)
		if err != nil {
			return fault.New(fault.Undeployable, "instance %s: resource_config: %v", record.ID, err)
		}
		if ties.Child != "" {
			a.providers[ties.Child] = append(a.providers[ties.Child], string(record.ID))
		}
		if ties.Owns {
			a.children[ties.Child] = a.Mark(record.ID)
		}
		if ties.Blueprint != "" {
			a.blueprints[ties.Blueprint] = a.Mark(record.ID)
		}
		if ties.Password != "" {
			if record.Runtime["password"], err = in.readSecretFor(ctx, a, ties.Password); err != nil {
				return err
			}
		}
	}
	for _, id := range capabilityProviders(p, a.Record()) {
		a.providers[id] = append(a.providers[id], readsCapability)
	}
	for _, dependency := range a.source.Dependencies {
		if id := dependency.Provider; id != "" && id != a.source.ID && a.providers[id] == nil {
			a.providers[id] = []string{readsCapability}
		}
	}
	for _, key := range p.Secrets {
		if _, err := in.readSecretFor(ctx, a, key); err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) readSecretFor(ctx context.Context, a *arrival, key string) (string, error) {
	secret, err := optional(store.Read(ctx, in.store, func(v *store.View) (*store.Secret, error) {
		return v.Secrets().Get(a.source.Tenant, key)
	}))
	if err != nil {
		return "", err
	} else if secret == nil {
		return "", fault.New(fault.MissingSecret,
			"it reads the secret %q, which does not come along: store it with \"cfy-go secrets create\"", key)
	}
	a.secrets = append(a.secrets, secret.Texts()...)
	return secret.Value, nil
}

// taint marks the secrets in runtime properties, which Cloudify keeps as it does any other value.
func (a *arrival) taint(instances []*model.Instance) {
	for _, record := range instances {
		a.secrets = append(a.secrets, credentialsIn("", map[string]any(record.Runtime))...)
	}
	a.secrets = slices.DeleteFunc(a.secrets, func(secret redact.Secret) bool { return !a.Redactor().Add(secret) })
	for _, record := range instances {
		plain := record.Runtime
		record.Runtime = nil // so that none of it passes for what is known to hold no secret
		a.Rewrite(record, plain)
	}
}

// draftSchedules leaves those that cannot run here.
func (in *intake) draftSchedules(ctx context.Context, a *arrival) {
	d := a.source
	// An update compares its declarations with these. One that cannot be read is for that update to refuse.
	declared, _ := declaredSchedules(ctx, in.actingFor(d.Origin), a.Deployment)
	for _, id := range slices.Sorted(maps.Keys(d.Schedules)) {
		key := estate.Key{Tenant: d.Tenant, ID: d.ID + "/" + id}
		s, err := in.scheduleFrom(a, d.Schedules[id])
		if err != nil {
			a.remarks.add(Left, "schedule", key, err.Error())
			continue
		}
		if i := slices.IndexFunc(declared, func(other *store.Schedule) bool { return other.ID == id }); i >= 0 {
			s.Declared = declared[i].Declared
		}
		a.schedules = append(a.schedules, s)
		a.secrets = append(a.secrets, credentialsIn("", map[string]any(s.Parameters))...)
		a.remarks.add(Taken, "schedule", key, "")
	}
}

func (in *intake) scheduleFrom(a *arrival, s *estate.Schedule) (*store.Schedule, error) {
	parameters, err := mappingOf(s.Parameters)
	if err != nil {
		return nil, err
	}
	request := NewSchedule{
		ScheduleChange: ScheduleChange{
			Workflow: s.Workflow, Since: s.Since.Format(time.RFC3339),
			RRule: s.Rule.RRule, Recurrence: cmp.Or(s.Rule.Recurrence, s.Rule.Frequency),
			Count: s.Rule.Count, Weekdays: s.Rule.Weekdays,
			Slip: &s.Slip, StopOnFail: &s.StopOnFail, Enabled: &s.Enabled,
		},
		Parameters: parameters,
		Arguments: ScheduleArguments{
			AllowUndeclared: s.Arguments.AllowUndeclared, Force: s.Arguments.Force, Preview: s.Arguments.DryRun,
			WaitAfterFail: s.Arguments.WaitAfterFail,
		},
	}
	if !s.Until.IsZero() {
		request.Until = s.Until.Format(time.RFC3339)
	}
	who := in.actingFor(estate.Origin{Tenant: a.source.Tenant, CreatedBy: s.CreatedBy})
	return newSchedule(who, a.Topology().Plan(), scheduleKey(who, a.source.ID, s.ID), request)
}
