package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/internal/retention"
)

const sweepInterval = time.Hour

// retain applies the policy now and then each hour, until ctx ends.
func (p *parts) retain(ctx context.Context, config Config) {
	policy := config.Retention
	if policy == (retention.Policy{}) {
		return
	}
	for ticks := time.Tick(sweepInterval); ; {
		deleted, err := policy.Sweep(ctx, p.store, time.Now())
		var entries int
		if policy.Audit > 0 {
			var failure error
			entries, failure = p.auth.TruncateAudit(ctx, time.Now().Add(-policy.Audit))
			err = errors.Join(err, failure)
		}
		p.metrics.Expired("events", deleted.Events)
		p.metrics.Expired("executions", deleted.Executions)
		p.metrics.Expired("audit", entries)
		if deleted.Events+deleted.Executions+entries > 0 {
			config.Logger.Info("old records deleted", "events", deleted.Events, "executions", deleted.Executions, "audit", entries)
		}
		if err != nil && ctx.Err() == nil {
			config.Logger.Error("old records were not deleted", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
