//go:build cloud

package cfygo

import (
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestCloudServices runs the scripts of TestServices on a real cloud, and compares each family with that cloud's Heat.
func TestCloudServices(t *testing.T) {
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			(&stackTest{T: t}).skipWithout(f.needs)
			setup := func(t *testing.T, env *testscript.Env) {
				useRealCloud(t, env)
				if f.admin {
					env.Setenv("OS_USERNAME", env.Getenv("ADMIN_USER"))
					env.Setenv("OS_PASSWORD", env.Getenv("ADMIN_PASSWORD"))
					env.Setenv("OS_PROJECT_NAME", env.Getenv("ADMIN_PROJECT"))
				}
			}
			// These take turns, as their resources have the same names.
			t.Run("own", func(t *testing.T) { f.run(t, "", setup) })
			t.Run("updates", func(t *testing.T) { f.run(t, "updates.txtar", setup) })
			t.Run("heat", func(t *testing.T) { f.run(t, "compare.txtar", setup) })
		})
	}
}

// TestCloudAlarmScales needs Aodh's evaluator and notifier, which must reach $ADVERTISE.
func TestCloudAlarmScales(t *testing.T) {
	(&stackTest{T: t}).skipWithout([]string{"alarming", "metric"})
	runScripts(t, "testdata/services/alarm-scales.txtar", useRealCloud)
}

// skipWithout skips the test unless the catalog has these types of service.
func (s *stackTest) skipWithout(serviceTypes []string) {
	for _, serviceType := range serviceTypes {
		at := gophercloud.EndpointOpts{Region: s.Getenv("OS_REGION_NAME")}
		if _, err := inCatalog(serviceType, "")(connect(s).provider, at); err != nil {
			s.Skipf("the catalog has no service of type %s: %v", serviceType, err)
		}
	}
}
