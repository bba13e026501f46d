package manager

import (
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// publish reveals the secrets among tainted values, as the blueprint has chosen
// to, but for what was made from a stored secret that the principal may not read.
func (s *Deployments) publish(ctx context.Context, who auth.Principal, tainted value.Map) (value.Map, error) {
	withheld := map[string]bool{}
	err := s.store.View(ctx, func(v *store.View) error {
		for _, secret := range value.Secrets(tainted) {
			for _, origin := range secret.Origins {
				if _, judged := withheld[origin]; judged {
					continue
				}
				reads, err := readsOrigin(v, who, origin)
				if err != nil {
					return err
				}
				withheld[origin] = !reads
			}
		}
		return nil
	})
	published := make(value.Map, len(tainted))
	for name, v := range tainted {
		published[name] = value.Portable(value.Withhold(v, func(secret value.Secret) bool {
			return slices.ContainsFunc(secret.Origins, func(origin string) bool { return withheld[origin] })
		}))
	}
	return published, err
}

// readsOrigin holds a value that was once hidden to that, whatever has become of its key.
func readsOrigin(v *store.View, who auth.Principal, origin string) (bool, error) {
	then := store.ParseOrigin(origin)
	now, err := optional(v.Secrets().Get(who.Tenant, then.Key))
	return err == nil && reads(who, then) && (now == nil || reads(who, now)), err
}

// showInputs hides by name too, as a blueprint's plan does not taint its own hidden inputs.
func showInputs(r *redact.Redactor, inputs value.Map, hidden []string) value.Map {
	shown := r.ShowMap(inputs)
	for _, name := range hidden {
		shown[name] = value.Redacted
	}
	return shown
}

func showOutputs(r *redact.Redactor, outputs map[string]plan.Output) map[string]plan.Output {
	shown := make(map[string]plan.Output, len(outputs))
	for name, output := range outputs {
		shown[name] = plan.Output{Description: output.Description, Value: value.Box{V: r.Show(output.Value.V)}}
	}
	return shown
}

// showNode leaves out what a parent carries to compile its children, which has whole files in it.
func showNode(r *redact.Redactor, node *plan.Node) plan.NodeDocument {
	bare := *node.WithSecrets()
	bare.Properties = maps.Clone(bare.Properties)
	delete(bare.Properties, plan.ChildrenProperty)
	return plan.DescribeNode(bare.Map(r.ShowMap))
}

func showRuntime(d *workflow.Deployment, record *model.Instance) value.Map {
	shown := make(value.Map, len(record.Runtime))
	for name, tainted := range d.TaintedRuntime(record) {
		shown[d.Redactor().MaskKey(name)] = value.Portable(value.Mask(tainted))
	}
	return shown
}

func showParameters(declared map[string]plan.Parameter) map[string]plan.Parameter {
	shown := maps.Clone(declared)
	for name, parameter := range shown {
		if parameter.Hidden {
			parameter.Default.V = value.Redacted
			shown[name] = parameter
		}
	}
	return shown
}

// unredact puts the stored runtime properties back wherever edited still has them as they were shown.
func unredact(d *workflow.Deployment, edited value.Map, record *model.Instance) value.Map {
	restored := maps.Clone(edited)
	for name, tainted := range d.TaintedRuntime(record) {
		shownAs := d.Redactor().MaskKey(name)
		if v, kept := edited[shownAs]; kept {
			delete(restored, shownAs)
			restored[name] = unredactValue(v, tainted)
		}
	}
	return restored
}

func unredactValue(edited, tainted any) any {
	if value.Equal(edited, value.Portable(value.Mask(tainted))) {
		return value.Reveal(tainted)
	}
	switch edited := edited.(type) {
	case map[string]any:
		stored, _ := tainted.(map[string]any)
		restored := make(map[string]any, len(edited))
		for key, v := range edited {
			restored[key] = unredactValue(v, stored[key])
		}
		return restored
	case []any:
		// Items may have come or gone, so each takes the first stored one that was shown like it.
		stored, _ := tainted.([]any)
		stored = slices.DeleteFunc(slices.Clone(stored), func(item any) bool { return !value.HasSecret(item) })
		restored := slices.Clone(edited)
		for i, v := range edited {
			at := slices.IndexFunc(stored, func(item any) bool { return value.Equal(v, value.Mask(item)) })
			if at >= 0 {
				restored[i], stored = value.Reveal(stored[at]), slices.Delete(stored, at, at+1)
			}
		}
		return restored
	}
	return edited
}
