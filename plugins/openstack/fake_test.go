//go:build !cloud

package openstack_test

import (
	"testing"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

// newSite gives the contract tests a fake, which must be as it was when they end.
func newSite(t *testing.T) *site {
	s, _ := newFake(t)
	return s
}

func newFake(t *testing.T) (*site, *openstacktest.Cloud) {
	fake := openstacktest.Start(t)
	fake.Setenv(t)
	t.Cleanup(func() {
		if leaks := fake.Leaks(); len(leaks) > 0 {
			t.Errorf("left in the cloud: %q", leaks)
		}
	})
	return connect(t, "cirros", "m1.tiny", "external"), fake
}
