//go:build cluster

package cfygo

import "testing"

// TestCluster runs several managers on a real PostgreSQL and real NATS servers.
func TestCluster(t *testing.T) { runScripts(t, "testdata/cluster", startFakes) }
