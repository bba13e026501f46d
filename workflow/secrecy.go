package workflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// SecretsOf returns the secrets that a plan brings with its inputs.
func SecretsOf(p *plan.Plan) []redact.Secret {
	secrets := append(redact.Of(p.Inputs), redact.Unmarked(p.HiddenTexts)...)
	for _, name := range p.HiddenInputs {
		secrets = append(secrets, redact.Of(value.Hide(p.Inputs[name], nil))...)
	}
	return secrets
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

func (d *Deployment) takeUnsaved() []redact.Secret {
	d.mu.Lock()
	defer d.mu.Unlock()
	unsaved := d.unsaved
	d.unsaved = nil
	return unsaved
}

// evaluateMarked conceals the secrets in its result, which may be new texts that functions have made.
func (d *Deployment) evaluateMarked(expression any, subject plan.Subject, s plan.Scope) (any, error) {
	marked, err := dsl.EvaluateMarked(expression, subject, s)
	d.conceal(redact.Of(marked)...)
	return marked, err
}

// MarkedRuntime returns an instance's runtime properties with their secrets marked.
func (d *Deployment) MarkedRuntime(record *model.Instance) value.Map {
	marked := make(value.Map, len(record.Runtime))
	for name, v := range record.Runtime {
		marked[name] = d.markAttribute(record, name, v)
	}
	return marked
}

func (d *Deployment) markAttribute(record *model.Instance, name string, v any) any {
	if record == nil || !value.Equal(v, record.Runtime[name]) { // the cloud has it now, or another generation
		return d.redactor.Mark(v)
	}
	if marked, isSecret := record.Marked[name]; isSecret && value.Equal(marked, v) {
		v = marked
	}
	return d.redactor.Complete(v)
}

// MarkAttribute implements plan.Marker.
func (s scope) MarkAttribute(id plan.InstanceID, name string, v any) any {
	return s.deployment.markAttribute(s.Record(id), name, v)
}

// MarkedSecret implements plan.Marker.
func (s scope) MarkedSecret(key string) (any, error) {
	secret, err := secrets{s.deployment}.read(s.ctx, key)
	if err != nil {
		return nil, err
	}
	return secret.Marked(), nil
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

// hand returns the plain copy of marked values that the operation gets.
func (inv *invocation) hand(marked value.Map) value.Map {
	inv.given.Add(marked)
	return value.CloneMap(value.RevealMap(marked))
}

// handRuntime is hand for an instance's runtime properties.
func (inv *invocation) handRuntime(record *model.Instance) value.Map {
	if len(record.Marked) == 0 {
		inv.given.Add(record.Runtime)
		return value.CloneMap(record.Runtime)
	}
	return inv.hand(inv.run.MarkedRuntime(record))
}

// Mark implements plugins.Marker.
func (inv *invocation) Mark(values value.Map) value.Map {
	marked := make(value.Map, len(values))
	for key, v := range values {
		marked[key] = inv.run.redactor.Complete(inv.run.redactor.MarkWritten(&inv.given, key, v))
	}
	return marked
}

// Take implements plugins.Marker.
func (inv *invocation) Take(marked value.Map) value.Map {
	inv.run.conceal(redact.Of(marked)...)
	return inv.hand(marked)
}

// Conceal implements plugins.Engine. A text that the operation was handed as
// plain is a credential that the blueprint writes in the open.
func (inv *invocation) Conceal(text string) {
	if !inv.run.redactor.Knows(text) {
		inv.run.conceal(redact.Secret{Text: text, Unmarked: inv.given.HoldsUnmarked(text)})
	}
}

// ConcealOwn implements plugins.Marker.
func (inv *invocation) ConcealOwn(text string) { inv.run.conceal(redact.Secret{Text: text}) }

// redactFindings takes the secrets out of what a plugin has seen, as that carries no marks.
func (d *Deployment) redactFindings(found plugins.Findings) plugins.Findings {
	found.Changes = slices.Clone(found.Changes)
	for i := range found.Changes {
		change := &found.Changes[i]
		change.Old, change.New = d.redactor.Mark(change.Old), d.redactor.Mark(change.New)
		change.Note = d.redactor.Text(change.Note)
	}
	return found
}

// markPlain marks by their texts the secrets in values that have lost their marks, as those of a Basis have.
func (d *Deployment) markPlain(values value.Map) value.Map {
	marked := make(value.Map, len(values))
	for key, v := range values {
		marked[key] = d.redactor.Mark(v)
	}
	return marked
}

// newlyHidden returns the old values of the inputs that an update hides, which the deployment holds unmarked.
func newlyHidden(old, wanted *plan.Plan) (secrets []redact.Secret) {
	for _, name := range wanted.HiddenInputs {
		if !slices.Contains(old.HiddenInputs, name) {
			secrets = append(secrets, redact.Of(value.Hide(old.Inputs[name], nil))...)
		}
	}
	for i := range secrets {
		secrets[i].Unmarked = true
	}
	return secrets
}

// marksOf returns the change of model.Instance.Marked that goes with one of the runtime properties.
func (inv *invocation) marksOf(runtime delta) delta {
	marks := delta{set: inv.Mark(runtime.set), unset: slices.Clip(runtime.unset)}
	for key, marked := range marks.set {
		if !value.HasSecret(marked) {
			delete(marks.set, key)
			marks.unset = append(marks.unset, key)
		}
	}
	return marks
}

// Rewrite replaces an instance's runtime properties with ones that no operation has written.
func (d *Deployment) Rewrite(record *model.Instance, runtime value.Map) {
	marks := value.Map{}
	for key, v := range runtime {
		marked := d.markAttribute(record, key, v)
		if value.HasSecret(marked) {
			marks[key] = marked
		}
	}
	record.Runtime, record.Marked = runtime, marks
}
