package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/internal/api/signals"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/snapshot"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Checked is a snapshot of which each record has been opened.
type Checked struct {
	snapshot.Header
	Contents
	// Replacement is nil unless it was restored.
	*datadir.Replacement
}

func (c Config) keyFile() string { return cmp.Or(c.KeyFile, c.Dir.Path(datadir.KeyFile)) }

// withDraft unpacks a snapshot in a folder, and calls use if all of it is sound.
func (c Config) withDraft(
	ctx context.Context, dir datadir.Dir, from io.Reader, use func(*datadir.Draft) error,
) (checked Checked, err error) {
	header, records, err := snapshot.Read(from)
	if err != nil {
		return checked, err
	}
	draft, err := dir.NewDraft(ctx, records, c.keyFile())
	if err != nil {
		return checked, err
	}
	checked.Header = header
	if checked.Contents, err = contents(ctx, draft.Store); err == nil {
		err = use(draft)
	}
	return checked, errors.Join(err, draft.Discard())
}

// CheckSnapshot does all that Restore does before it replaces, in a temporary folder.
func CheckSnapshot(ctx context.Context, config Config, from io.Reader) (Checked, error) {
	scratch, remove, err := datadir.Scratch()
	if err != nil {
		return Checked{}, err
	}
	defer remove()
	return config.withDraft(ctx, scratch, from, func(*datadir.Draft) error { return nil })
}

// Restore makes a snapshot the whole store of a manager that is not running.
func Restore(ctx context.Context, config Config, from io.Reader, overwrite bool) (Checked, error) {
	if _, running := config.Dir.Daemon(); running {
		return Checked{}, fmt.Errorf("a daemon serves %s: stop it first", config.Dir)
	}
	var replacement *datadir.Replacement
	checked, err := config.withDraft(ctx, config.Dir, from, func(draft *datadir.Draft) (err error) {
		replacement = &draft.Replacement
		var name string
		if config.StoreURL != "" {
			if name, err = config.Dir.MemberOrNew(); err != nil {
				return err
			}
		}
		if err := inherit(ctx, draft.Store, name, config.Dir.Member()); err != nil {
			return err
		}
		reconcile := store.Reconcilers{Agent: hub.Reconcile, Drop: manager.DropAbandoned}
		if config.StoreURL == "" {
			err = draft.Install(ctx, overwrite, reconcile)
		} else {
			err = draft.InstallInCluster(ctx, config.StoreURL, name, overwrite, reconcile)
		}
		if err != nil {
			return err
		}
		return dropForeignToken(ctx, config.Dir, draft.Store)
	})
	checked.Replacement = replacement
	return checked, err
}

// dropForeignToken has the next start write a token, if the folder's is not the store's.
func dropForeignToken(ctx context.Context, dir datadir.Dir, s *store.Store) error {
	token, err := os.ReadFile(dir.Path(datadir.TokenFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := auth.New(s).SignIn.ByToken(context.WithoutCancel(ctx), strings.TrimSpace(string(token))); err != nil {
		return os.Remove(dir.Path(datadir.TokenFile))
	}
	return nil
}

// inherit makes the manager of this name the heir of the one that the snapshot
// is of: the keeper of admin.token, at the address that agents know.
func inherit(ctx context.Context, s *store.Store, name, formerName string) error {
	data := store.AgentData{Store: s}
	var predecessors []string
	if formerName != "" {
		predecessors = append(predecessors, formerName)
	}
	var founder string
	err := data.Update(ctx, founderKey, func(old []byte) ([]byte, error) {
		founder = string(old)
		if name == "" {
			return nil, nil
		}
		return []byte(name), nil
	})
	if err != nil {
		return err
	}
	return hub.Succeed(ctx, data, name, append(predecessors, founder), signals.PortFlag)
}
