package heat

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// cloudCheck is a name that must exist in the cloud before anything is created.
type cloudCheck struct{ constraint, name string }

// makers lists the constraints that are checked on the properties of nested
// resources, which may be in no graph until the stack is half made. With each
// go the types through which the stack could make such a thing itself.
var makers = map[string][]string{
	"glance.image": nil, "nova.flavor": {"OS::Nova::Flavor"}, "nova.keypair": {"OS::Nova::KeyPair"},
	"neutron.network": {"OS::Neutron::Net", "OS::Neutron::ProviderNet", "AWS::EC2::VPC"},
}

// noteName remembers a property's value if the cloud must know it.
func (f *fitter) noteName(s schema, v any) {
	constraint, _ := s["custom_constraint"].(string)
	name, _ := v.(string)
	if _, checked := makers[constraint]; checked && name != "" {
		f.names = append(f.names, cloudCheck{constraint, name})
	}
}

// addCloudChecks adds the node that checks the main template's parameters and
// the nested resources' names.
func (c *compilation) addCloudChecks() {
	checks := c.parameterChecks
	for _, check := range slices.SortedFunc(maps.Keys(c.nestedNames), func(a, b cloudCheck) int {
		return cmp.Or(cmp.Compare(a.constraint, b.constraint), cmp.Compare(a.name, b.name))
	}) {
		if !slices.ContainsFunc(makers[check.constraint], func(typeName string) bool { return c.kinds[typeName] }) {
			checks = append(checks,
				map[string]any{"resource": c.nestedNames[check], "constraint": check.constraint, "value": check.name})
		}
	}
	if checks != nil {
		c.lookup("constraints", value.Map{"checks": checks})
	}
}
