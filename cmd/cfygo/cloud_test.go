//go:build cloud

package cfygo

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCloud runs the binary against the cloud that OS_* names.
func TestCloud(t *testing.T) { runScripts(t, "testdata/cloud", useRealCloud) }

func TestCloudOpenStack(t *testing.T) { runScripts(t, "testdata/openstack", useRealCloud) }

func TestCloudAttributes(t *testing.T) { checkEveryAttribute(t, useRealCloud, "false") }

func TestCloudKubernetes(t *testing.T) {
	if os.Getenv("KUBECONFIG") == "" {
		t.Skip("KUBECONFIG names no cluster")
	}
	runScripts(t, "testdata/kubernetes", func(_ *testing.T, env *testscript.Env) {
		env.Setenv("KUBECONFIG", os.Getenv("KUBECONFIG"))
	})
}

// TestCloudHeat needs a cloud that has Heat and Octavia.
func TestCloudHeat(t *testing.T) { withEachTemplate(t, "compare.txtar", useRealCloud) }

func useRealCloud(t *testing.T, env *testscript.Env) {
	if os.Getenv("OS_AUTH_URL") == "" {
		t.Fatal("OS_AUTH_URL, OS_USERNAME and their kin must name a cloud")
	}
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "OS_") || strings.HasPrefix(variable, "KUBECONFIG=") {
			env.Vars = append(env.Vars, variable)
		}
	}
	for name, setting := range cloudSettings() {
		env.Setenv(name, setting)
	}
}

// cloudSettings returns what the tests need to know of the cloud, by the name of its variable.
func cloudSettings() map[string]string {
	settings := map[string]string{
		"GUEST_IMAGE":       "lab-guest",
		"OTHER_GUEST_IMAGE": "xenial",
		"GUEST_USER":        "debian",
		"FLAVOR":            "m1.small",
		"EXTERNAL_NETWORK":  "external",
		"SHOWCASE":          "",
		"NETWORK":           "private",
		"SUBNET":            "private-subnet",
		"IMAGE":             "cirros",
		"OTHER_IMAGE":       "debian",
		"ADVERTISE":         os.Getenv("LAB_ADDRESS"),
		"ADMIN_USER":        "admin",
		"ADMIN_PROJECT":     "admin",
		"ADMIN_PASSWORD":    os.Getenv("OS_PASSWORD"),
		"EXTERNAL_SUBNET":   "external-subnet",
		"EXTERNAL_ADDRESS":  "198.18.15.71",
	}
	for name, otherwise := range settings {
		settings[name] = cmp.Or(os.Getenv("CFY_GO_TEST_"+name), otherwise)
	}
	return settings
}
