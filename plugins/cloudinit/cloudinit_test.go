package cloudinit_test

import (
	"encoding/base64"
	"testing"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/cloudinit"
	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
)

func deploy(t *testing.T, properties string) *blueprinttest.Deployment {
	return blueprinttest.New(t, fstest.MapFS{
		"motd.j2": {Data: []byte("Bienvenue à {{ place }}")},
		"main.yaml": {Data: []byte(`
tosca_definitions_version: cloudify_dsl_1_3
imports: [cloudify/types/types.yaml, 'plugin:cloudify-utilities-plugin']
node_templates:
  config:
    type: cloudify.nodes.CloudInit.CloudConfig
    properties: ` + properties)},
	}, "main.yaml", nil, cloudinit.New())
}

func TestTheConfigKeepsItsTypesAndTakesInputs(t *testing.T) {
	d := deploy(t, `{resource_config: {mode: '0644', answer: 'no', reboot: no}}`)
	blueprinttest.Must(t, d.Install())
	d.Expect("#cloud-config\nanswer: \"no\"\nmode: \"0644\"\nreboot: false\n", "config", "cloud_config")

	_, err := d.Execute("config", "lifecycle.configure", value.Map{"resource_config": map[string]any{"reboot": true}})
	blueprinttest.Must(t, err)
	d.Expect(`{"answer": "no", "mode": "0644", "reboot": true}`, "config", "json_config")

	blueprinttest.Must(t, d.Uninstall())
	d.Expect("", "config", "cloud_config")
}

func TestHeaderAndBase64(t *testing.T) {
	d := deploy(t, `{header: '', encode_base64: true, resource_config: {a: 1}}`)
	blueprinttest.Must(t, d.Install())
	d.Expect(base64.StdEncoding.EncodeToString([]byte("a: 1\n")), "config", "cloud_config")
}

func TestFilesOfTheBlueprint(t *testing.T) {
	d := deploy(t, `{resource_config: {write_files: [
      {content: {resource_type: file_resource, resource_name: ./motd.j2}},
      {content: {resource_type: file_resource, resource_name: motd.j2, template_variables: {place: Paris}}}]}}`)
	blueprinttest.Must(t, d.Install())
	d.Expect("Bienvenue à {{ place }}", "config", "resource_config", "write_files", 0, "content")
	d.Expect("Bienvenue à Paris", "config", "resource_config", "write_files", 1, "content")
}

func TestBadConfigs(t *testing.T) {
	for properties, want := range map[string]string{
		`{resource_config: [a]}`: "the resource_config of config must be a mapping",
		`{resource_config: {write_files: [{content: ` +
			`{resource_type: file_resource, resource_name: ../outside}}]}}`: "write_files of config: open ../outside",
	} {
		d := deploy(t, properties)
		blueprinttest.MustFail(t, d.Install(), want)
		blueprinttest.Must(t, d.Uninstall())
	}
}
