//go:build cloud

package openstack_test

import (
	"cmp"
	"os"
	"testing"
)

// newSite gives the contract tests the cloud that OS_* names.
func newSite(t *testing.T) *site {
	return connect(t,
		cmp.Or(os.Getenv("CFY_GO_TEST_IMAGE"), "cirros"),
		cmp.Or(os.Getenv("CFY_GO_TEST_FLAVOR"), "m1.tiny"),
		cmp.Or(os.Getenv("CFY_GO_TEST_EXTERNAL_NETWORK"), "external"))
}
