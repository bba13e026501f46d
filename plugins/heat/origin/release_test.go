package origin_test

import (
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat/origin/origintest"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

func TestReleaseKeepsPropertiesWhoseAttributesHaveMoved(t *testing.T) {
	const web = `
heat_template_version: 2015-04-30
resources:
  server: {type: OS::Nova::Server}
  address: {type: OS::Neutron::FloatingIP, properties: {port_id: {get_attr: [server, addresses, lan, 0, port]}}}
`
	member := func(name string) *plugins.LiveResource {
		return &plugins.LiveResource{Type: "web.yaml", ID: name, Nested: &plugins.LiveStack{
			ID: name, Name: "site-" + name, Resources: resources{
				"server":  {Type: "OS::Nova::Server", ID: "server-" + name},
				"address": {Type: "OS::Neutron::FloatingIP", ID: "address-" + name},
			},
		}}
	}
	fake, heat, live := hold(t, connect(t), &plugins.LiveStack{
		ID: "id-1", Name: "site", Files: map[string]string{"web.yaml": web},
		Resources: resources{"a": member("a"), "b": member("b")},
	})
	fake.Move("site/a", "address", "port_id", "port-a")
	fake.Move("site/b", "address", "port_id", "port-b")
	must(t, (&releasing{heat: heat, live: live}).run(t))
	expectReleased(t, fake)
}

func TestReleaseTakesImmutablePropertiesThatRefer(t *testing.T) {
	fake, heat, live := hold(t, connect(t), &plugins.LiveStack{
		ID: "id-1", Name: "disks", Template: `
AWSTemplateFormatVersion: "2010-09-09"
Resources:
  Disk: {Type: AWS::EC2::Volume}
  Mount: {Type: AWS::EC2::VolumeAttachment, Properties: {VolumeId: {Ref: Disk}}}
`,
		Resources: resources{
			"Disk":  {Type: "AWS::EC2::Volume", ID: "volume-1"},
			"Mount": {Type: "AWS::EC2::VolumeAttachment", ID: "volume-1"},
		},
	})
	must(t, (&releasing{heat: heat, live: live}).run(t))
	expectReleased(t, fake)
}

func TestReleaseGoesPastARemoteStackThatHasBeenAdopted(t *testing.T) {
	openstack, ours := openstacktest.Start(t), origintest.Start(t)
	openstack.Setenv(t)
	openstack.Orchestrate(ours.URL())
	ours.SetRevision("cfy-go 1.0")
	ours.Add(&plugins.LiveStack{ID: "id-2", Name: "site-edge"})
	credentials, err := cloud.Resolve()
	must(t, err)

	fake, heat, live := hold(t, new(cloud.Pool).Client(credentials), &plugins.LiveStack{
		ID: "id-1", Name: "site", Resources: resources{"edge": {Type: "OS::Heat::Stack", ID: "id-2", Attributes: value.Map{
			"outputs": []any{map[string]any{"output_key": "url", "output_value": "http://edge"}},
		}}},
	})
	outputs := live.Resources["edge"].Attributes["outputs"]
	if !value.Equal(outputs, map[string]any{"url": "http://edge"}) {
		t.Errorf("its outputs are %v", outputs)
	}
	must(t, (&releasing{heat: heat, live: live}).run(t))
	expectReleased(t, fake)
}
