package manager

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/workdir"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// verdict is what the trial has found of one deployment.
type verdict struct {
	// here is nil unless it has been adopted before.
	here *store.Hold
	// outcome is "" until all deployments have been judged, unless it is Refused or Kept whatever the others are.
	outcome Outcome
	// These are as in arrival. Owner is the mark of the Component that has made it, and consumers is as in the store.
	providers, consumers map[string][]string
	children, blueprints map[string]string
	digest, owner        string
	remarks              []Finding
}

func (v *verdict) arrives() bool { return v != nil && (v.outcome == Taken || v.outcome == Refreshed) }

// verdicts is what the trial hands to the adoption.
type verdicts struct {
	of              map[estate.Key]*verdict
	blueprintOwners map[estate.Key]string
}

// judge looks at an estate's deployments, with all that they need in the overlay.
type judge struct {
	*intake
	verdicts
	// base is the store under the overlay.
	base *store.Store
	// asking keeps a cloud from being asked for all deployments at once.
	asking chan struct{}
	// unpacking has working folders read one at a time, as each may be large.
	unpacking sync.Mutex
}

func (in *intake) judgeDeployments(ctx context.Context, base *store.Store) (*verdicts, error) {
	j := &judge{intake: in, base: base, asking: make(chan struct{}, 8)}
	j.verdicts = verdicts{map[estate.Key]*verdict{}, map[estate.Key]string{}}
	needed := map[estate.Key]*estate.Deployment{}
	for key, d := range in.source.Deployments {
		j.of[key] = &verdict{}
		for _, id := range d.Needs() {
			if provider := in.source.Deployments[estate.Key{Tenant: key.Tenant, ID: id}]; provider != nil {
				needed[provider.Key()] = provider
			}
		}
	}
	if err := in.eachDeployment(ctx, slices.Collect(maps.Values(needed)), j.publishCapabilities); err != nil {
		return nil, err
	}
	if err := in.eachDeployment(ctx, slices.Collect(maps.Values(in.source.Deployments)), j.examine); err != nil {
		return nil, err
	}
	j.spreadRefusals()
	j.conclude()
	return &j.verdicts, j.noteVanished(ctx)
}

// noteVanished names the held deployments that the source does not list, as "confirm --all" would take them too.
func (j *judge) noteVanished(ctx context.Context) error {
	listed := map[string]int{}
	for key, v := range j.of {
		if v.here != nil {
			listed[key.Tenant]++
		}
	}
	return j.base.View(ctx, func(v *store.View) error {
		for _, tenant := range j.source.Whole() {
			held := store.Where(tenant, "deployment_status", store.HeldStanding)
			counting := held
			counting.Size = 0
			if _, count, err := v.Deployments().Find(counting); err != nil {
				return err
			} else if count == listed[tenant] {
				continue
			}
			all, _, err := v.Deployments().Find(held)
			if err != nil {
				return err
			}
			for _, d := range all {
				if key := estate.Key(d.DeploymentKey); d.Unconfirmed() && j.of[key] == nil {
					j.add(Noted, "deployment", key, "held here, but this source does not list it: "+
						"if it was uninstalled there, run \"cfy-go adopt drop\" on it before you confirm")
				}
			}
		}
		return nil
	})
}

// publishCapabilities puts a deployment in the overlay, as others may read from it where their clouds are.
func (j *judge) publishCapabilities(ctx context.Context, d *estate.Deployment, patternOf patternSource) error {
	a, err := j.draft(ctx, d, patternOf)
	if err == nil && len(a.Topology().Plan().Capabilities) > 0 {
		a.Record().Hold = &store.Hold{Stage: store.Arrived}
		err = j.store.Update(ctx, a.put)
	}
	if fault.IsRefusal(err) { // which examine meets again
		return nil
	}
	return err
}

func (j *judge) refuse(key estate.Key, reason string) {
	j.of[key].outcome = Refused
	j.add(Refused, "deployment", key, reason)
}

func (j *judge) examine(ctx context.Context, d *estate.Deployment, patternOf patternSource) error {
	v := j.of[d.Key()]
	here, err := optional(store.Read(ctx, j.base, func(v *store.View) (*store.Deployment, error) {
		return v.Deployments().Get(store.DeploymentKey(d.Key()))
	}))
	switch {
	case err != nil:
		return err
	case here != nil && here.UID != j.uidOf(d.Key(), d.CreatedAt):
		j.refuse(d.Key(), "another deployment of this id is here already")
		return nil
	case here != nil && !here.Unconfirmed():
		v.outcome = Kept
	case here != nil:
		v.here = here.Hold
	}
	a, err := j.draft(ctx, d, patternOf)
	if err == nil {
		v.providers, v.children, v.blueprints, v.digest = a.providers, a.children, a.blueprints, a.digest
	}
	if err != nil && !fault.IsRefusal(err) {
		return err
	} else if v.outcome == Kept {
		return nil
	}
	for _, e := range d.Executions {
		j.refuse(d.Key(), fmt.Sprintf("its execution %s of %q is %s at the source: wait for it, or cancel it",
			e.ID, e.Workflow, e.Status))
	}
	if err == nil {
		err = j.checkWorkdir(d, v)
	}
	if fault.IsRefusal(err) {
		j.refuse(d.Key(), err.Error())
		return nil
	} else if err != nil {
		return err
	}
	j.checkRunnable(ctx, a)
	j.remarkOn(a)
	if here == nil {
		err = j.remarkOnReturn(ctx, a)
	}
	v.remarks = a.remarks.all
	return cmp.Or(err, ctx.Err())
}

// remarkOnReturn warns of a source that is older than an uninstall here.
func (j *judge) remarkOnReturn(ctx context.Context, a *arrival) error {
	_, err := store.Read(ctx, j.base, func(v *store.View) (time.Time, error) {
		return v.Deployments().DeletedAt(a.Record().DeploymentKey)
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	a.remarks.add(Noted, "deployment", a.source.Key(),
		"one of this id was removed here before: if it was uninstalled, the source is out of date, so drop it again")
	return err
}

func (j *judge) checkWorkdir(d *estate.Deployment, v *verdict) error {
	j.unpacking.Lock()
	defer j.unpacking.Unlock()
	spool := &archive.Spool{Folder: j.compiler.scratch}
	defer spool.Close()
	zipped, err := j.source.Workdir(d, spool)
	if err == nil && zipped != nil && len(zipped.File) > 0 {
		var digest string
		digest, err = workdir.Check(zipped)
		v.digest += digest
	}
	if err != nil {
		return sourcesFault(fmt.Errorf("its working folder: %w", err))
	}
	return nil
}

// checkRunnable refuses what no plugin here can run, and what a cloud does not have as the source says.
func (j *judge) checkRunnable(ctx context.Context, a *arrival) {
	key := a.source.Key()
	for _, problem := range workflow.Validate(a.Topology().Plan(), j.builtIn) {
		j.refuse(key, problem.Message)
	}
	for _, dependency := range a.source.Dependencies {
		if len(dependency.RemoteProvider) > 0 {
			j.refuse(key, "it depends on a deployment of another manager, which is not supported")
		} else if len(dependency.RemoteConsumer) > 0 {
			a.remarks.add(Noted, "deployment", key, "a deployment of another manager depends on it, and will lose it")
		}
	}
	if j.of[key].outcome == Refused {
		return
	}
	a.pattern.judged.Do(func() {
		for _, reason := range j.executor.Blocked(ctx, a.candidate()) {
			j.add(Blocked, "blueprint", estate.Key{Tenant: key.Tenant, ID: a.source.Blueprint}, reason)
		}
	})
	j.asking <- struct{}{}
	defer func() { <-j.asking }()
	report := j.executor.CheckAdoption(ctx, a.candidate())
	for _, reason := range report.Refused {
		if reason = a.Redactor().Text(reason); strings.Contains(reason, plugins.ErrConfined.Error()) {
			a.remarks.add(Blocked, "deployment", key, reason)
		} else {
			j.refuse(key, reason)
		}
	}
	for _, reason := range report.Unchecked {
		a.remarks.add(Noted, "deployment", key, a.Redactor().Text(reason))
	}
	for id, all := range report.Drift {
		for _, drift := range all {
			a.remarkOnDrift(string(id), drift)
		}
	}
}

func (a *arrival) remarkOnDrift(instance string, drift plugins.Drift) {
	reason := fmt.Sprintf("%s: %s is %s, and should be %s", instance, drift.Field, drift.Actual, drift.Wanted)
	if drift.Field == "" {
		reason = fmt.Sprintf("%s: %s", instance, drift.Actual)
	}
	a.remarks.add(Drifted, "deployment", a.source.Key(), a.Redactor().Text(reason))
}

func (j *judge) remarkOn(a *arrival) {
	key := a.source.Key()
	if a.source.Global() {
		a.remarks.add(Noted, "deployment", key, "it was global, and only this tenant will see it")
	}
	for _, warning := range automationWarnings(a.Topology().Plan(), false) {
		a.remarks.add(Noted, "deployment", key, warning)
	}
	for _, record := range a.Topology().Records() {
		if model.HasNamedAgent(record.Runtime) && !record.State.Absent() {
			a.remarks.add(Noted, "agent", estate.Key{Tenant: key.Tenant, ID: key.ID + "/" + string(record.ID)},
				"Cloudify's, so nothing runs on its host until \"cfy-go agents install\" has replaced it")
		}
		if record.Broken != "" {
			a.remarkOnDrift(string(record.ID), plugins.Drift{Actual: "its last status check failed: " + record.Broken})
		}
		for _, drift := range record.Drift {
			a.remarkOnDrift(string(record.ID), drift.Drift)
		}
	}
}

// spreadRefusals keeps together what cannot work apart: a deployment, those that it needs, and its Components'.
func (j *judge) spreadRefusals() {
	followers := map[estate.Key][]estate.Key{}
	var refused []estate.Key
	for _, key := range estate.Keys(j.of) {
		v := j.of[key]
		for id, reasons := range v.providers {
			provider := estate.Key{Tenant: key.Tenant, ID: id}
			followers[provider] = append(followers[provider], key)
			if v.children[id] != "" {
				followers[key] = append(followers[key], provider)
			}
			switch home := j.source.HomeOf(id); {
			case j.of[provider] != nil || v.outcome == Kept:
			case home != "" && home != key.Tenant:
				j.refuse(key, fmt.Sprintf("it depends on the global deployment %q of tenant %q, which only that tenant "+
					"will see here: give it those values as inputs or global secrets", id, home))
			case reasons[0] != readsCapability:
				j.refuse(key, fmt.Sprintf("%s stands for deployment %q, which its tenant does not have", reasons[0], id))
			}
		}
		if v.outcome == Refused {
			refused = append(refused, key)
		}
	}
	for ; len(refused) > 0; refused = refused[1:] {
		for _, key := range followers[refused[0]] {
			if v := j.of[key]; v != nil && v.outcome == "" {
				j.refuse(key, fmt.Sprintf("it goes with deployment %q, which is refused", refused[0].ID))
				refused = append(refused, key)
			}
		}
	}
}

// conclude gives each deployment its ties to the others, and then its outcome.
func (j *judge) conclude() {
	for _, key := range estate.Keys(j.of) {
		v := j.of[key]
		if v.outcome == Refused {
			continue
		}
		for id, reasons := range v.providers {
			if provider := j.of[estate.Key{Tenant: key.Tenant, ID: id}]; provider != nil {
				provider.owner = cmp.Or(provider.owner, v.children[id])
				if provider.consumers == nil {
					provider.consumers = map[string][]string{}
				}
				provider.consumers[key.ID] = reasons
			}
		}
		for id, mark := range v.blueprints {
			j.verdicts.blueprintOwners[estate.Key{Tenant: key.Tenant, ID: id}] = mark
		}
	}
	for key, v := range j.of {
		v.digest = fmt.Sprintf("%x", sha256.Sum256([]byte(v.digest+v.owner)))
		switch {
		case v.outcome == Refused && v.here != nil:
			j.add(Noted, "deployment", key, "an earlier state of it is held here, which is not to be confirmed")
			continue
		case v.outcome == Refused:
			continue
		case v.outcome == Kept || v.here != nil && v.here.Stage == store.Arrived && v.here.Digest == v.digest:
			v.outcome = Kept
		case v.here != nil:
			v.outcome = Refreshed
		default:
			v.outcome = Taken
		}
		j.add(v.outcome, "deployment", key, "")
		for _, remark := range v.remarks {
			if remark.Outcome == Taken {
				remark.Outcome = v.outcome
			}
			j.add(remark.Outcome, remark.Kind, remark.Key, remark.Reason)
		}
	}
}
