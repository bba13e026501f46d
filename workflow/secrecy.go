package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// SecretsOf returns the secrets that a plan holds.
func SecretsOf(p *plan.Plan) []redact.Secret {
	secrets := append(redact.Of(p.Inputs), redact.Untainted(p.HiddenTexts)...)
	for _, name := range p.HiddenInputs {
		secrets = append(secrets, redact.Of(value.Hide(p.Inputs[name], nil))...)
	}
	for _, node := range p.Nodes {
		if node.Tainted != nil {
			secrets = append(secrets, redact.Of(node.Tainted.Expressions())...)
		}
	}
	// Many nodes share one secret.
	seen := map[string]bool{}
	return slices.DeleteFunc(secrets, func(secret redact.Secret) bool {
		key := fmt.Sprint(secret)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// conceal remembers secrets for good, so that they are found in what scripts print long after they have changed.
func (d *Deployment) conceal(secrets ...redact.Secret) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, secret := range secrets {
		if d.redactor.Add(secret) {
			d.unsaved = append(d.unsaved, secret)
		}
	}
}

func (d *Deployment) hasUnsaved() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.unsaved) > 0
}

func (d *Deployment) takeUnsaved() []redact.Secret {
	d.mu.Lock()
	defer d.mu.Unlock()
	unsaved := d.unsaved
	d.unsaved = nil
	return unsaved
}

// evaluateTainted conceals the secrets in its result, which may be new texts that functions have made.
func (d *Deployment) evaluateTainted(expression any, subject plan.Subject, s plan.Scope) (any, error) {
	tainted, err := dsl.EvaluateTainted(expression, subject, s)
	d.conceal(redact.Of(tainted)...)
	return tainted, err
}

// TaintedRuntime returns an instance's runtime properties with their secrets tainted.
func (d *Deployment) TaintedRuntime(record *model.Instance) value.Map {
	tainted := make(value.Map, len(record.Runtime))
	for name, v := range record.Runtime {
		tainted[name] = d.taintAttribute(record, name, v)
	}
	return tainted
}

func (d *Deployment) taintAttribute(record *model.Instance, name string, v any) any {
	if record == nil || !value.Equal(v, record.Runtime[name]) { // the cloud has it now, or another generation
		return d.redactor.Taint(v)
	}
	if tainted, isSecret := record.Tainted[name]; isSecret && value.Equal(tainted, v) {
		v = tainted
	}
	return d.redactor.Complete(v)
}

// TaintAttribute implements plan.TaintTracker.
func (s scope) TaintAttribute(id plan.InstanceID, name string, v any) any {
	return s.deployment.taintAttribute(s.Record(id), name, v)
}

// TaintedSecret implements plan.TaintTracker.
func (s scope) TaintedSecret(key string) (any, error) {
	secret, err := secrets{s.deployment}.read(s.ctx, key)
	if err != nil {
		return nil, err
	}
	return secret.Tainted(), nil
}

// secretLabels returns the expressions of the labels whose values are shown redacted.
func (s scope) secretLabels() value.Map {
	labels := maps.Clone(s.Plan().LateLabels)
	maps.DeleteFunc(labels, func(key string, _ any) bool {
		return !slices.ContainsFunc(s.deployment.record.Labels[strings.ToLower(key)], func(text string) bool {
			return strings.Contains(text, value.Redacted)
		})
	})
	return labels
}

// taints is the part of engine that follows secrets into and out of an operation.
type taints struct{ *invocation }

func (inv *invocation) taints() taints { return taints{inv} }

// hand returns the plain copy of tainted values that the operation gets.
func (inv taints) hand(tainted value.Map) value.Map {
	inv.given.Add(tainted)
	return value.CloneMap(value.RevealMap(tainted))
}

// handRuntime is hand for an instance's runtime properties.
func (inv taints) handRuntime(record *model.Instance) value.Map {
	if len(record.Tainted) == 0 {
		inv.given.Add(record.Runtime)
		return value.CloneMap(record.Runtime)
	}
	return inv.hand(inv.run.TaintedRuntime(record))
}

// Taint implements plugins.TaintTracker.
func (inv taints) Taint(values value.Map) value.Map {
	tainted := make(value.Map, len(values))
	for key, v := range values {
		tainted[key] = inv.run.redactor.Complete(inv.run.redactor.TaintWritten(&inv.given, key, v))
	}
	return tainted
}

// Take implements plugins.TaintTracker.
func (inv taints) Take(tainted value.Map) value.Map {
	inv.run.conceal(redact.Of(tainted)...)
	return inv.hand(tainted)
}

// Conceal implements plugins.Engine. A text that the operation was handed as
// plain is a credential that the blueprint writes in the open.
func (inv taints) Conceal(text string) {
	if !inv.run.redactor.Knows(text) {
		inv.run.conceal(redact.Secret{Text: text, Untainted: inv.given.HoldsUntainted(text)})
	}
}

// holdsHidden tells whether a text was made from what not all of the tenant may read: a
// hidden or private secret, or one that was handed over and is in no store, as a hidden input is.
func (inv taints) holdsHidden(text string) bool {
	for _, secret := range value.Secrets(inv.run.redactor.TaintWritten(&inv.given, "", text)) {
		if slices.ContainsFunc(secret.Origins, func(origin string) bool { return store.ParseOrigin(origin).Hidden }) {
			return true
		}
	}
	unstored := slices.DeleteFunc(inv.given.Secrets(), func(secret redact.Secret) bool { return len(secret.Origins) > 0 })
	return value.HasSecret(redact.New(unstored).Taint(text))
}

// ConcealOwn implements plugins.TaintTracker.
func (inv taints) ConcealOwn(text string) { inv.run.conceal(redact.Secret{Text: text}) }

// redactFindings takes the secrets out of what a plugin has seen, as that carries no taints.
func (d *Deployment) redactFindings(found plugins.Findings) plugins.Findings {
	found.Changes = slices.Clone(found.Changes)
	for i := range found.Changes {
		change := &found.Changes[i]
		change.Old, change.New = d.redactor.Taint(change.Old), d.redactor.Taint(change.New)
		change.Note = d.redactor.Text(change.Note)
	}
	return found
}

// taintPlain taints by their texts the secrets in values that have lost their taints, as those of a Basis have.
func (d *Deployment) taintPlain(values value.Map) value.Map {
	tainted := make(value.Map, len(values))
	for key, v := range values {
		tainted[key] = d.redactor.Taint(v)
	}
	return tainted
}

// taintsOf returns the change of model.Instance.Tainted that goes with one of the runtime properties.
func (inv taints) taintsOf(runtime delta) delta {
	taints := delta{set: inv.Taint(runtime.set), unset: slices.Clip(runtime.unset)}
	for key, tainted := range taints.set {
		if !value.HasSecret(tainted) {
			delete(taints.set, key)
			taints.unset = append(taints.unset, key)
		}
	}
	return taints
}

// Rewrite replaces an instance's runtime properties with ones that no operation has written.
func (d *Deployment) Rewrite(record *model.Instance, runtime value.Map) {
	taints := value.Map{}
	for key, v := range runtime {
		tainted := d.taintAttribute(record, key, v)
		if value.HasSecret(tainted) {
			taints[key] = tainted
		}
	}
	record.Runtime, record.Tainted = runtime, taints
}
