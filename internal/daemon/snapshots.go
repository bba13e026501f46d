package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/snapshot"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

func (c Config) header() snapshot.Header {
	return snapshot.Header{CreatedAt: time.Now().UTC().Truncate(time.Second), Release: c.Version}
}

// snapshots returns rest.Config's Snapshot. Each is first written to a file with
// no name, so that a slow client cannot keep a transaction open.
func (p *parts) snapshots(config Config) func(context.Context, func(io.Reader, int64) error) error {
	turns := make(chan struct{}, 2)
	return func(ctx context.Context, send func(io.Reader, int64) error) error {
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
		default:
			return fault.New(client.TooManyRequests, "a manager sends at most %d snapshots at once", cap(turns))
		}
		spool, err := os.CreateTemp(string(config.Dir), "snapshot*")
		if err != nil {
			return err
		}
		defer spool.Close()
		if err := os.Remove(spool.Name()); err != nil {
			return err
		}
		if err := snapshot.Write(spool, config.header(), p.store.Records(ctx)); err != nil {
			return fmt.Errorf("take a snapshot: %w", err)
		}
		size, err := spool.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		if send(io.NewSectionReader(spool, 0, size), size) == nil { // else the client has gone
			p.metrics.SnapshotSent()
			config.Logger.Info("snapshot sent", "bytes", size)
		}
		return nil
	}
}

// visitCluster opens a cluster's store as a guest. It makes no key.
func (c Config) visitCluster(ctx context.Context) (*store.Store, error) {
	if _, err := os.Stat(c.keyFile()); err != nil {
		return nil, fmt.Errorf("the store cannot be read without its key, which --key-file or --data-dir names: %w", err)
	}
	s, _, err := c.openStore(ctx, true)
	return s, err
}

// SnapshotCluster writes a snapshot straight from a cluster's database.
func SnapshotCluster(ctx context.Context, config Config, to io.Writer) error {
	s, err := config.visitCluster(ctx)
	if err != nil {
		return err
	}
	return errors.Join(snapshot.Write(to, config.header(), s.Records(ctx)), s.Close())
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
		if c.Executions += count; !status.Final() {
			c.Unfinished += count
		}
	}
	return c, err
}

// CheckStore reads all of a manager's store.
func CheckStore(ctx context.Context, config Config) (c Contents, err error) {
	var s *store.Store
	if config.StoreURL == "" {
		s, err = config.Dir.OpenChecked(ctx, config.KeyFile)
	} else if s, err = config.visitCluster(ctx); err == nil {
		if err := s.Verify(ctx); err != nil {
			return c, errors.Join(err, s.Close())
		}
	}
	if err != nil {
		return c, err
	}
	c, err = contents(ctx, s)
	return c, cmp.Or(err, s.Close())
}
