package plugins_test

import (
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/kubernetes"
	"github.com/cfy-go/cfy-go/plugins/openstack"
	"github.com/cfy-go/cfy-go/plugins/python"
)

func TestAnUploadAddsOnlyTheFunctionsThatABuiltInPluginLacks(t *testing.T) {
	set := plugins.Set{openstack.New(), kubernetes.New(), python.New(python.Config{Dir: t.TempDir()}).Plugin()}
	for _, c := range []struct{ function, without, with string }{
		{"nova_plugin.server.create", "openstack", "openstack"},
		{"nova_plugin.server.snapshot_create", "openstack", python.Name},
		{"cloudify_kubernetes.tasks.create_token", "kubernetes", python.Name},
	} {
		for upload, want := range map[string]string{"": c.without, "uploaded": c.with} {
			if found, _ := set.Find(plan.Plugin{Package: "any", Upload: upload}, c.function); found.Name != want {
				t.Errorf("with the upload %q, %s is %s's", upload, c.function, found.Name)
			}
		}
	}
}
