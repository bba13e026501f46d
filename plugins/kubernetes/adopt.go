package kubernetes

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

// givenNamesKey is the private property that holds, by nameKey, what the cluster has named adopted objects.
const givenNamesKey = "kubernetes.given_names"

// pythonManagers are the names under which releases of the Python client own fields.
var pythonManagers = []string{"OpenAPI-Generator", "Swagger-Codegen"}

// sharedKinds are those that several deployments commonly define, each using what the first has made.
var sharedKinds = []string{"Namespace", "CustomResourceDefinition"}

// adopter implements plugins.Adopter.
type adopter struct{}

// Adopts is also true for what is not supported, so that it is refused by name.
func (adopter) Adopts(name string) bool {
	_, supported := functions[name]
	return !supported || strings.HasSuffix(name, "_create")
}

func (adopter) Adopt(ctx context.Context, call *plugins.Call, dryRun bool) error {
	f, supported := functions[call.Function]
	if !supported {
		return unsupported(call)
	}
	a := adoption{step: newStep(call, f.form), dryRun: dryRun}
	a.noteGivenNames()
	defined := map[string]bool{}
	err := a.each(ctx, func(t target) error {
		defined[t.ref.String()] = true
		return a.take(ctx, t)
	})
	if err != nil {
		return err
	}
	return a.takeUndefined(ctx, defined)
}

// Drift compares the objects that the dry run has claimed, though they have no mark yet.
func (adopter) Drift(ctx context.Context, call *plugins.Call) ([]plugins.Drift, error) {
	s := newStep(call, functions[call.Function].form)
	var drifts []plugins.Drift
	err := s.each(ctx, func(t target) error {
		if t.live == nil || s.Self.Private[claimKey(t.ref)] == nil {
			return nil
		}
		found, err := s.driftOf(ctx, t)
		if cluster.Invalid(err) || cluster.OutsideSchema(err) {
			found, err = []plugins.Drift{{Field: t.ref.String(), Wanted: "as defined", Actual: err.Error()}}, nil
		}
		drifts = append(drifts, found...)
		return err
	})
	return drifts, err
}

// adoption is a step that takes over objects. It leaves their runtime properties as upstream wrote them.
type adoption struct {
	*step
	dryRun bool
}

// results returns what upstream has stored of each object: by its file and number, or under "" if it is inline.
func (a adoption) results() map[string]any {
	stored := mapping(a.Self.Runtime[resultKey])
	if _, single := stored["kind"].(string); single {
		return map[string]any{"": stored}
	}
	return stored
}

// nameKey is the same for both keys under which the only object of a file may be stored.
func nameKey(keys ...string) string { return strings.TrimSuffix(cmp.Or(keys...), "#0") }

func (a adoption) noteGivenNames() {
	names := map[string]any{}
	for key, result := range a.results() {
		metadata := mapping(mapping(result)["metadata"])
		if value.Truthy(metadata["generate_name"]) || value.Truthy(metadata["generateName"]) {
			names[nameKey(key)] = metadata["name"]
		}
	}
	if len(names) > 0 {
		a.Self.Private[givenNamesKey] = names
	}
}

// take claims all that is not external, as upstream deletes even what it has only found.
func (a adoption) take(ctx context.Context, t target) error {
	switch {
	case t.live == nil:
		return plugins.Fatalf("%s is missing", t.ref)
	case t.live.GetDeletionTimestamp() != nil:
		return plugins.Fatalf("%s is being deleted", t.ref)
	case isSecret(t.live):
		a.concealData(value.Strings(t.live.Object["data"])...)
	}
	if a.flag("use_external_resource") {
		return nil
	}
	if mark := t.live.GetLabels()[markLabel]; mark != "" && mark != a.Self.Mark {
		return a.share(t.ref, mark)
	}
	c, err := a.ledger().claimOf(t.ref, t.file)
	if err != nil {
		return err
	}
	c.Host = a.cluster.Host()
	if err := a.ledger().store(c); err != nil || a.dryRun || a.ledger().owns(t.live) {
		return err
	}
	if err := a.Engine.Checkpoint(ctx); err != nil {
		return err
	}
	return a.label(ctx, t)
}

func (a adoption) share(ref cluster.Ref, mark string) error {
	deployment, knowsOthers := a.Engine.(plugins.Ownership)
	shared := slices.Contains(sharedKinds, ref.Kind) || knowsOthers && deployment.InDeployment(mark)
	if shared && a.flag("use_if_exists") {
		a.say(slog.LevelWarn, "%s is another instance's: it is used as it is, and will not be deleted", ref)
		return nil
	}
	return plugins.Fatalf("%s belongs to another deployment: it has the label %s=%s", ref, markLabel, mark)
}

// label writes nothing but metadata, so no pod restarts.
func (a adoption) label(ctx context.Context, t target) error {
	metadata := map[string]any{"labels": map[string]any{markLabel: a.Self.Mark}}
	owners, err := a.fieldOwners(ctx, t)
	if err != nil {
		return err
	} else if len(owners) > 0 {
		metadata["managedFields"] = owners
	}
	err = a.cluster.SetMetadata(ctx, t.ref, t.live, metadata, a.Self.Mark)
	if cluster.Changed(err) {
		return plugins.Wait(waitLimit, "%s to stop changing", t.ref)
	} else if err == nil {
		a.say(slog.LevelInfo, "took over %s", t.ref)
	}
	return err
}

// fieldOwners puts the instance in the place of an object's maker, as if it had applied
// the definition. A field that both owned would stay when it leaves the definition.
func (a adoption) fieldOwners(ctx context.Context, t target) ([]meta.ManagedFieldsEntry, error) {
	if t.Object == nil {
		return nil, nil
	}
	applied, err := a.apply(ctx, t, true)
	if cluster.Invalid(err) || cluster.OutsideSchema(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(t.live.GetManagedFields(), func(entry meta.ManagedFieldsEntry) bool {
		isMaker := slices.Contains(pythonManagers, entry.Manager) || strings.HasPrefix(entry.Manager, "cfy-")
		return isMaker && entry.Subresource == ""
	})
	return append(others, slices.DeleteFunc(applied.GetManagedFields(), func(entry meta.ManagedFieldsEntry) bool {
		return entry.Manager != a.Self.Mark
	})...), nil
}

// takeUndefined claims what operations that were run by name have made from other files, if that is still there.
func (a adoption) takeUndefined(ctx context.Context, defined map[string]bool) error {
	results := a.results()
	for _, key := range slices.Sorted(maps.Keys(results)) {
		stored := &cluster.Object{Object: maps.Clone(mapping(results[key]))}
		if version, inSnakeCase := stored.Object["api_version"].(string); inSnakeCase {
			stored.SetAPIVersion(version)
		}
		ref := cluster.Ref{
			APIVersion: stored.GetAPIVersion(), Kind: stored.GetKind(), Namespace: stored.GetNamespace(),
			Name: stored.GetName(),
		}
		if defined[ref.String()] || ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
			continue
		}
		ref, served, err := a.cluster.Relocate(ctx, ref, "")
		t := target{ref: ref}
		if served {
			t.file, _, _ = strings.Cut(key, "#")
			t.live, err = a.cluster.Get(ctx, ref)
		}
		if t.live != nil && t.live.GetUID() == stored.GetUID() {
			err = a.take(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
