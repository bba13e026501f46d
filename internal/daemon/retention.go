package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	sweepInterval = time.Hour
	// longestUpload is how long a manager that lives may take to store an archive.
	longestUpload = time.Hour
)

// clearUploads discards what those from before a time have left, but what another manager may yet finish.
func clearUploads(ctx context.Context, s *store.Store, before time.Time) error {
	if s.Cluster() != nil {
		before = time.Now().Add(-longestUpload)
	}
	return s.ClearStaged(ctx, before)
}

// retain applies the policy now and then each hour, until ctx ends.
func (p *parts) retain(ctx context.Context, config Config) {
	policy := config.Retention
	for ticks := time.Tick(sweepInterval); ; {
		deleted, err := policy.Sweep(ctx, p.store, time.Now())
		err = errors.Join(err, clearUploads(ctx, p.store, time.Now().Add(-longestUpload)))
		var entries, revisions int
		if policy.Executions > 0 {
			var failure error
			revisions, failure = p.manager.Updates.ExpireRevisions(ctx, time.Now().Add(-policy.Executions))
			_, badGroups := p.manager.ExecutionGroups.Expire(ctx, time.Now().Add(-policy.Executions))
			err = errors.Join(err, failure, badGroups)
		}
		if policy.Audit > 0 {
			var failure error
			entries, failure = p.auth.Audit.Truncate(ctx, auth.Principal{Admin: true}, time.Now().Add(-policy.Audit))
			err = errors.Join(err, failure)
		}
		p.metrics.Expired("events", deleted.Events)
		p.metrics.Expired("executions", deleted.Executions)
		p.metrics.Expired("audit", entries)
		p.metrics.Expired("revisions", revisions)
		if deleted.Events+deleted.Executions+entries+revisions > 0 {
			config.Logger.Info("old records deleted",
				"events", deleted.Events, "executions", deleted.Executions, "audit", entries, "revisions", revisions)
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
