//go:build cloud

package kubernetes_test

import (
	"os"
	"testing"
)

// newSite gives the contract tests the cluster that KUBECONFIG names.
func newSite(t *testing.T) *site {
	if os.Getenv("KUBECONFIG") == "" {
		t.Skip("KUBECONFIG names no cluster")
	}
	return connect(t, os.Getenv("KUBECONFIG"))
}
