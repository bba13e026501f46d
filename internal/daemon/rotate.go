package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

var errInUse = errors.New("the store is in use: stop each of its managers first")

// RotateKey seals all records under a new key, and counts them.
func RotateKey(ctx context.Context, config Config) (int, error) {
	if config.StoreURL == "" {
		if _, err := config.Dir.StoreSize(); err != nil { // or a store would be made, and take another's key file along
			return 0, err
		}
	}
	records, err := config.Dir.RotateKey(ctx, config.KeyFile, func() (*store.Store, error) {
		s, _, err := config.openStore(ctx, false)
		if errors.Is(err, bolt.ErrLocked) {
			return nil, errInUse
		} else if err != nil || s.Cluster() == nil {
			return s, err
		}
		if members, err := s.Cluster().Members(ctx); len(members) > 1 || err != nil {
			return nil, errors.Join(cmp.Or(err, errInUse), s.Close())
		}
		return s, nil
	})
	if err != nil || config.StoreURL != "" {
		return records, err
	}
	if err := config.Dir.Compact(ctx, config.KeyFile); err != nil {
		return records, fmt.Errorf("the key has been changed, so back the key file up anew. But the old key opens "+
			"what is left in the store's free pages until \"cfy-go store compact\" succeeds: %w", err)
	}
	return records, nil
}
