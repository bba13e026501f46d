package manager

import "github.com/cfy-go/cfy-go/internal/store"

// Health is how a deployment's instances stood when its last execution ended.
type Health struct {
	Condition store.Condition
	// Live counts the instances for which something may exist, and is nil while a workflow runs.
	Live            *int
	Broken, Drifted int
}

func healthOf(d *store.Deployment) Health {
	health := Health{Condition: d.Condition(), Broken: d.Size.Broken, Drifted: d.Size.Drifted}
	if live, known := d.LiveInstances(); known {
		health.Live = &live
	}
	return health
}
