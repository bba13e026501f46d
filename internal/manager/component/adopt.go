package component

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Ties are what an instance that Cloudify has installed has to do with other records.
type Ties struct {
	// Child is the deployment that it stands for, if any, and Owns tells that it has made that.
	Child string
	Owns  bool
	// Blueprint is the one that it has uploaded, if any.
	Blueprint string
	// Password is the secret whose value is to be its runtime property "password", if any.
	Password string
}

// Adopt gives such an instance the private notes that its install here would have left, and returns its ties.
func Adopt(node *plan.Node, record *model.Instance) (ties Ties, err error) {
	create := node.Operations[lifecycle.Create]
	function, ours := strings.CutPrefix(create.Function, "cloudify_types.")
	if !ours || record.State.Absent() {
		return ties, nil
	}
	self := &plugins.Instance{ID: record.ID, Node: node.ID, Properties: node.Properties, Runtime: record.Runtime}
	s := &step{Call: &plugins.Call{Self: self, Inputs: create.Inputs}}
	if function == "password_secret.create" {
		ties.Password, _ = record.Runtime["secret_name"].(string)
		record.Private = value.Map{adoptedPassword: ties.Password}
		if !value.Truthy(node.Properties["use_secret_if_exists"]) {
			record.Private[ownPassword] = true
		}
		return ties, nil
	}
	if err := decode(withoutCalls(setting(s.Call, "resource_config")), &s.config); err != nil {
		return ties, err
	}
	if b := cmp.Or(s.config.Blueprint, &s.config.blueprintConfig); !b.External && b.Archive != "" {
		uploaded, _ := record.Runtime[blueprintKey].(map[string]any)
		id, _ := uploaded["id"].(string)
		ties.Blueprint = cmp.Or(id, b.ID, string(record.ID))
	}
	if function == "blueprint.upload" {
		return ties, nil
	}
	ties.Child = cmp.Or(s.child(), s.config.Deployment.ID, string(record.ID))
	ties.Owns = !strings.HasPrefix(function, sharedResource) && !s.config.Deployment.External
	if s.child() == "" {
		s.setChild(ties.Child)
	}
	self.Private = value.Map{}
	if made, _ := setting(s.Call, "secrets").(map[string]any); len(made) > 0 {
		self.Private[ownSecrets] = anyList(slices.Collect(maps.Keys(made)))
	}
	if ties.Owns {
		err = s.noteLabels()
	}
	record.Private = self.Private
	return ties, err
}

// withoutCalls leaves out what is known only at run time. Of that, the runtime properties have what matters.
func withoutCalls(config any) any {
	return value.Transform(config, func(leaf any) any {
		if _, isCall := leaf.(*value.Call); isCall {
			return nil
		}
		return leaf
	})
}
