package tosca

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Secrets implements frontend.Concealer. The files need not compile, so it goes by names and not by types.
func (Language) Secrets(documents []*yaml.Node) (values []*yaml.Node, names []string) {
	documents = slices.DeleteFunc(slices.Clone(documents), func(root *yaml.Node) bool { return !isTOSCA(root) })
	if len(documents) == 0 {
		return nil, nil
	}
	hidden := map[string]bool{"password": true, "root_password": true}
	visitEntries(documents, func(_ *yaml.Node, e yaml.Entry) {
		if isHidden(e.Value.Get("metadata").Get("hidden")) {
			hidden[e.Key] = true
		}
	})
	inputs := map[string]bool{}
	visitEntries(documents, func(parent *yaml.Node, e yaml.Entry) {
		if !hidden[e.Key] && !isOfCredential(parent, e) {
			return
		}
		given := []*yaml.Node{e.Value}
		if hasOnly(e.Value, definitionKeys()...) {
			given = []*yaml.Node{e.Value.Get("default"), e.Value.Get("value")}
		}
		for _, v := range given {
			if input := either(v, "get_input", "$get_input").Value; input != nil {
				inputs[inputName(input)] = true
			} else if !isReference(v) {
				values = append(values, v)
			}
		}
	})
	for _, root := range documents {
		for _, input := range (&file{root: root}).template().Value.Get("inputs").Pairs() {
			if inputs[input.Key] && !isReference(input.Value.Get("default")) {
				values = append(values, input.Value.Get("default"))
			}
		}
	}
	maps.Copy(hidden, inputs)
	return values, slices.Collect(maps.Keys(hidden))
}

// isOfCredential tells the secret parts of a credential from the function token, which takes a list.
func isOfCredential(parent *yaml.Node, e yaml.Entry) bool {
	return e.Key == "token" && !isList(e.Value) || e.Key == "keys" && parent.Get("token") != nil
}

func visitEntries(nodes []*yaml.Node, visit func(parent *yaml.Node, e yaml.Entry)) {
	for _, n := range nodes {
		visitEntries(n.Elements(), visit)
		for _, e := range n.Pairs() {
			visit(n, e)
			visitEntries([]*yaml.Node{e.Value}, visit)
		}
	}
}
