package datadir

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

// formerKeyMark is in the name of each key file that a rotation has put out of use.
const formerKeyMark = ".until-"

func randomKey() []byte {
	key := make([]byte, store.KeySize)
	rand.Read(key)
	return []byte(hex.EncodeToString(key) + "\n")
}

// parseKeys reads one key, or during a rotation the new one and then the older.
func parseKeys(keyFile string, text []byte) (keys [][]byte, err error) {
	for line := range strings.FieldsSeq(string(text)) {
		key, _ := hex.DecodeString(line)
		keys = append(keys, key)
	}
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key []byte) bool { return len(key) != store.KeySize }) {
		return nil, fmt.Errorf("%s does not hold a key of %d hexadecimal digits", keyFile, 2*store.KeySize)
	}
	return keys, nil
}

// RotateKey seals all records under a new key, and counts them. open must fail
// while a manager is using the store. Whenever it is cut off, the key file opens the store.
// That keeps the old key until the new one has opened each record.
// The old key is then kept beside it, as snapshots and other stores may need that.
func (d Dir) RotateKey(
	ctx context.Context, keyFile string, open func() (*store.Store, error),
) (records int, err error) {
	withStore := func(use func(*store.Store) error) error {
		s, err := open()
		if err != nil {
			return err
		}
		return errors.Join(use(s), s.Close())
	}
	keyFile = cmp.Or(keyFile, d.Path(KeyFile))
	if keyFile, err = filepath.EvalSymlinks(keyFile); err != nil {
		return 0, err
	}
	key := randomKey()
	// The file changes only while the store is held, and only once it has opened all of it.
	err = withStore(func(s *store.Store) error {
		if err := s.Verify(ctx); err != nil {
			return fmt.Errorf("the key was not changed: %w", err)
		}
		older, err := os.ReadFile(keyFile)
		if err != nil {
			return err
		}
		former := fmt.Sprintf("%s%s%s-%.4x",
			keyFile, formerKeyMark, time.Now().UTC().Format(time.DateOnly), sha256.Sum256(older))
		if err := writeLike(keyFile, former, older); err != nil {
			return err
		}
		return writeLike(keyFile, keyFile, slices.Concat(key, older))
	})
	if err != nil {
		return 0, err
	}
	err = withStore(func(s *store.Store) error {
		if text, err := os.ReadFile(keyFile); err != nil || !strings.HasPrefix(string(text), string(key)) {
			return cmp.Or(err, errors.New("another rotation came between: try again"))
		}
		if records, err = s.Reseal(ctx); err != nil {
			return err
		}
		if err := s.CheckResealed(ctx); err != nil {
			return err
		}
		return writeLike(keyFile, keyFile, key)
	})
	if err != nil {
		return records, fmt.Errorf("the rotation has not finished: %w\n"+
			"The store still opens with %s, which has gained the new key: back that up anew, and give it to any "+
			"other manager. Once the cause is gone, run \"cfy-go key rotate\" again", err, keyFile)
	}
	return records, nil
}
