package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/snapshot"
	"github.com/cfy-go/cfy-go/internal/store"
)

func (c Config) header() snapshot.Header {
	return snapshot.Header{CreatedAt: time.Now().UTC().Truncate(time.Second), Release: c.Version}
}

// snapshots returns cloudify.Operations' Snapshot. Each is first written to a file with
// no name, so that a slow client cannot keep a transaction open.
func (p *parts) snapshots(config Config) func(context.Context, func(io.Reader, int64) error) error {
	turns := make(chan struct{}, 2)
	return func(ctx context.Context, send func(io.Reader, int64) error) error {
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
		default:
			return fault.New(fault.TooMany, "a manager sends at most %d snapshots at once", cap(turns))
		}
		spool, err := p.spoolSnapshot(ctx, config, string(config.Dir))
		if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk { // a backup is never more wanted
			spool, err = p.spoolSnapshot(ctx, config, "")
		}
		if err != nil {
			return fmt.Errorf("take a snapshot: %w", err)
		}
		defer spool.Close()
		size := spool.Content().Size()
		if send(spool.Content(), size) == nil { // else the client has gone
			p.metrics.SnapshotSent()
			config.Logger.Info("snapshot sent", "bytes", size)
		}
		return nil
	}
}

func (p *parts) spoolSnapshot(ctx context.Context, config Config, folder string) (*archive.Spool, error) {
	return archive.Spooled(folder, func(to io.Writer) error {
		return snapshot.Write(to, config.header(), p.store.VerifiedRecords(ctx))
	})
}

// Snapshot writes one straight from a cluster's database, or from a store that no manager has open.
func Snapshot(ctx context.Context, config Config, to io.Writer) error {
	s, err := config.Dir.ReadStore(ctx, config.StoreURL, config.KeyFile)
	if err != nil {
		return err
	}
	return errors.Join(snapshot.Write(to, config.header(), s.VerifiedRecords(ctx)), s.Close())
}

// Contents sums up a store that has been checked.
type Contents struct {
	Deployments int `json:"deployments"`
	Executions  int `json:"executions"`
	// Unfinished executions go on when a daemon is started.
	Unfinished int `json:"unfinished_executions"`
}

func (c Contents) String() string {
	return fmt.Sprintf("deployments: %d, executions: %d, unfinished: %d", c.Deployments, c.Executions, c.Unfinished)
}

func contents(ctx context.Context, s *store.Store) (c Contents, err error) {
	census, err := store.Read(ctx, s, (*store.View).Census)
	for _, count := range census.Deployments {
		c.Deployments += count
	}
	for status, count := range census.Executions {
		c.Executions += count
		if !status.Final() {
			c.Unfinished += count
		}
	}
	return c, err
}

// CheckStore reads all of a manager's store.
func CheckStore(ctx context.Context, config Config) (Contents, error) {
	s, err := config.Dir.ReadChecked(ctx, config.StoreURL, config.KeyFile)
	if err != nil {
		return Contents{}, err
	}
	c, err := contents(ctx, s)
	return c, errors.Join(err, s.Close())
}
