package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/cfy-go/cfy-go/internal/api/cloudify"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

// replyPatience lets the request that has asked for a restore be answered before the daemon stops for it.
const replyPatience = 5 * time.Second

// restoreOrder asks a daemon to restore a snapshot.
type restoreOrder struct {
	file  string
	force bool
}

// restart is how a daemon has stopped for a restore.
type restart struct {
	restoreOrder
	// refusal, unless nil, is why the store is not to be replaced after all.
	refusal error
	// listen is the address that it had, with the port that it was given.
	listen string
}

// Serve runs a daemon until ctx ends. Executions that are running then go on when it is next started.
// For a restore it stops as for any other, and then serves again.
func Serve(ctx context.Context, config Config, endpoint Endpoint) error {
	for ctx.Err() == nil {
		again, err := serve(ctx, config, endpoint)
		if again == nil || err != nil {
			return err
		}
		config.failedRestore, endpoint.Listen = again.refusal, again.listen
		if again.refusal == nil {
			config.failedRestore = restoreInTurn(ctx, config, again.file)
		}
		if config.failedRestore != nil {
			config.Logger.Error("the restore failed", "snapshot", again.file, "error", config.failedRestore)
		}
	}
	return nil
}

// stopFor lets the open requests end, and begins no more work.
func (p *parts) stopFor(ctx context.Context, order restoreOrder, endpoint Endpoint, listener net.Listener) *restart {
	host, _, _ := net.SplitHostPort(endpoint.Listen) // both have been listened on
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	grace, cancel := context.WithTimeout(ctx, replyPatience)
	defer cancel()
	_ = p.server.Shutdown(grace) // whoever still follows a stream is cut off
	p.manager.Drain(grace)
	return &restart{restoreOrder: order, listen: net.JoinHostPort(host, port)}
}

// restoreInTurn waits out a command that has found no daemon, and has opened the store itself.
func restoreInTurn(ctx context.Context, config Config, name string) error {
	const patience = 30 * time.Second
	for giveUp := time.Now().Add(patience); ; {
		// Each try itself waits a moment for the lock.
		if err := restoreFile(ctx, config, name); !errors.Is(err, bolt.ErrLocked) || time.Now().After(giveUp) {
			return err
		}
	}
}

func restoreFile(ctx context.Context, config Config, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	checked, err := Restore(ctx, config, file, true)
	if err == nil {
		config.Logger.Info("restored", "snapshot", name, "replaced_store", checked.Kept)
	}
	return err
}

func (s *snapshotFolder) Restore(ctx context.Context, id string, force bool) error {
	file, err := s.Open(id)
	if err != nil {
		return err
	}
	defer file.Close()
	offline := fmt.Sprintf(`run "cfy-go snapshots restore %s --force" on its machine`, file.Name())
	if s.store.Cluster() != nil || s.restores == nil {
		return fault.New(fault.WrongState, "only a daemon that is in no cluster restores itself: stop each manager, and %s",
			offline)
	}
	if err := s.checkReplaceable(ctx, force); err != nil {
		return err
	}
	if _, err := CheckSnapshot(ctx, s.config, file); errors.Is(err, store.ErrWrongKey) {
		return fault.New(fault.WrongState, "snapshot %q is sealed under another key than this manager's: stop the daemon, "+
			"and %s, with --key-file for the snapshot's key", id, offline)
	} else if err != nil {
		return fault.New(fault.WrongState, "snapshot %q cannot be restored: %v", id, err)
	}
	select {
	case s.restores <- restoreOrder{file.Name(), force}:
		return nil
	case <-time.After(time.Second):
		return fault.New(fault.Conflict, "another snapshot is being restored")
	}
}

func (s *snapshotFolder) checkReplaceable(ctx context.Context, force bool) error {
	present, err := contents(ctx, s.store)
	switch {
	case err != nil:
		return err
	case present.Unfinished > 0:
		return fault.New(fault.Busy, "%d executions have not ended: wait for them, or cancel them", present.Unfinished)
	case force:
		return nil
	}
	return s.store.View(ctx, func(v *store.View) error {
		tenants, err := v.Tenants().List()
		for _, t := range tenants {
			if occupied, err := v.Tenants().Occupied(t.Name); err != nil {
				return err
			} else if occupied {
				return fault.New(fault.WrongState, "tenant %q is not empty, and a restore forgets all that came after its "+
					"snapshot: --force does so, and keeps the present store in the data folder", t.Name)
			}
		}
		return err
	})
}

func (s *snapshotFolder) Restoring(ctx context.Context) (cloudify.Restoring, error) {
	at, err := store.Read(ctx, s.store, store.RestoredAt)
	return cloudify.Restoring{Last: at, Failure: s.config.failedRestore}, err
}
