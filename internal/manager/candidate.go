package manager

import (
	"context"
	"io/fs"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/store"
)

// candidate is an upload that has compiled and is not stored yet.
type candidate struct {
	record    *store.Blueprint
	parsed    *dsl.Blueprint
	downloads map[string][]byte
	warnings  diag.List
	// files are read from spool, and zipped is the same for the store, once that has been staged.
	files  fs.FS
	spool  *archive.Spool
	zipped store.Archive
}

// stage prepares a candidate's files to be stored, unless they are there already under its id.
func (a *Access) stage(ctx context.Context, c *candidate) error {
	if c.zipped.Size > 0 {
		return nil
	}
	if !c.spool.InMemory() {
		old, err := optional(store.Read(ctx, a.store, func(v *store.View) (*store.Blueprint, error) {
			return v.Blueprints().Get(c.record.BlueprintKey)
		}))
		if err != nil || old != nil && sameFiles(old, c.record) {
			return err
		}
	}
	var err error
	c.zipped, err = a.store.StageArchive(ctx, c.spool.Content())
	return err
}

// discard lets go of all of a candidate, if there is any, that no blueprint has come to have.
func (a *Access) discard(ctx context.Context, c *candidate) {
	if c == nil {
		return
	}
	c.spool.Close()
	if err := a.store.DiscardArchive(context.WithoutCancel(ctx), c.zipped); err != nil {
		a.manager.config.Logger.Warn("an upload's files are left until the next sweep", "error", err)
	}
}
