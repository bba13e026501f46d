package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// kwargsOf returns the mappings among a workflow's parameters, as operation_kwargs is one. They become
// operations' inputs, and no declaration can say which of their values are secret.
func kwargsOf(parameters value.Map) map[string]value.Map {
	found := map[string]value.Map{}
	for name, v := range parameters {
		if text, isText := v.(string); isText {
			v, _ = yaml.Decode("", []byte(text)) // what is not YAML is no mapping
		}
		if mapping, _ := v.(map[string]any); len(mapping) > 0 {
			found[name] = mapping
		}
	}
	return found
}

// secretKwargs returns the kwargs that stand where the deployment gives an operation a secret.
func (s records) secretKwargs(
	ctx context.Context, who auth.Principal, deployment string, parameters value.Map,
) (secrets []redact.Secret, err error) {
	all := kwargsOf(parameters)
	if len(all) == 0 {
		return nil, nil
	}
	d, err := s.open(ctx, who, deployment)
	if err != nil {
		return nil, err
	}
	found := &redact.Redactor{}
	for _, node := range d.Topology().Plan().Nodes {
		for _, operation := range node.WithSecrets().Operations {
			for _, kwargs := range all {
				for _, secret := range replacingSecrets(ctx, d, kwargs, operation.Inputs) {
					if found.Add(secret) {
						secrets = append(secrets, secret)
					}
				}
			}
		}
	}
	return secrets, nil
}

func replacingSecrets(ctx context.Context, d *workflow.Deployment, given, inputs value.Map) (secrets []redact.Secret) {
	for name, v := range given {
		usual := inputs[name]
		if _, isCall := usual.(*value.Call); isCall {
			// What needs an instance has no value here, and is left to be found by its text.
			evaluated, _ := d.Evaluate(ctx, value.Map{name: usual})
			usual = evaluated[name]
		}
		if secret, isSecret := value.AsSecret(usual); isSecret && secret.Shown == value.Redacted {
			secrets = append(secrets, redact.Of(value.Hide(v, usual))...)
			continue
		}
		inner, _ := v.(map[string]any)
		innerInputs, _ := usual.(map[string]any)
		secrets = append(secrets, replacingSecrets(ctx, d, inner, innerInputs)...)
	}
	return secrets
}

// parameterized is a record that shows a workflow's parameters, in a map of its own.
type parameterized interface {
	parameters() (store.DeploymentKey, value.Map)
}

func (e Execution) parameters() (store.DeploymentKey, value.Map) {
	return store.DeploymentKey{Tenant: e.Tenant, ID: e.Deployment}, e.Parameters
}

func (s Schedule) parameters() (store.DeploymentKey, value.Map) {
	return store.DeploymentKey{Tenant: s.Tenant, ID: s.Deployment}, s.Parameters
}

// withholdKwargs masks in each record's kwargs the texts of its deployment's secrets. That is done
// when they are shown, as a text may prove secret only later, when a plugin logs in with it.
func withholdKwargs[T parameterized](ctx context.Context, s *store.Store, shown ...T) error {
	redactors := map[store.DeploymentKey]*redact.Redactor{}
	for _, record := range shown {
		key, parameters := record.parameters()
		for name := range kwargsOf(parameters) {
			if redactors[key] == nil {
				secrets, err := store.Read(ctx, s, func(v *store.View) ([]redact.Secret, error) {
					return v.Deployments().Concealed(key)
				})
				if err != nil {
					return err
				}
				redactors[key] = redact.New(secrets)
			}
			parameters[name] = value.Mask(redactors[key].Taint(parameters[name]))
		}
	}
	return nil
}

// withKwargsWithheld is withholdKwargs for one record.
func withKwargsWithheld[T parameterized](ctx context.Context, s *store.Store, shown T) (none T, err error) {
	if err := withholdKwargs(ctx, s, shown); err != nil {
		return none, err
	}
	return shown, nil
}
