// Package store keeps all that a manager knows, in whole transactions.
//
// Each record is encrypted and authenticated under a key that is kept outside
// the database; only ids are stored in clear.
package store

import (
	"cmp"
	"context"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/chacha20poly1305"
)

// FormatVersion is the layout that this release reads and writes.
const FormatVersion = 2

// KeySize is the length in bytes of the key that Open takes.
const KeySize = chacha20poly1305.KeySize

var (
	// ErrNotFound is wrapped by the error for a record that is not there.
	ErrNotFound = errors.New("not found")
	// ErrLongName is wrapped by the error for a record whose key no back end would take.
	ErrLongName = fmt.Errorf("a name is too long: with those of its tenant and deployment it may have %d bytes", maxKey)
	// ErrWrongKey tells that the store was made under another key.
	ErrWrongKey = errors.New("the key is not the one that the store was made with")
	// ErrDamaged is wrapped by the error for a store that is not as it was written.
	ErrDamaged = errors.New("the store is damaged")
	// ErrLeaseLost tells that the deployment has a newer owner.
	ErrLeaseLost = errors.New("the deployment has another owner now")
)

const (
	metaTable  = "meta"
	versionKey = "format"
	idKey      = "id"
	saltKey    = "salt"
)

var identities = table[string]{metaTable, "identity"}

// Store is safe for concurrent use.
type Store struct {
	backend Backend
	cipher  keyring
	id      string
	// salt goes into the names of the index's lists.
	salt string
	// observe is nil unless Observe was called.
	observe func(took time.Duration)
	health  health
}

// Observe has the time of each later Update told. It must come before the store is shared.
func (s *Store) Observe(update func(took time.Duration)) { s.observe = update }

// IsEmpty tells whether backend has never been opened as a store.
func IsEmpty(ctx context.Context, backend Backend) (empty bool, err error) {
	err = backend.View(ctx, func(r Reader) error {
		version, err := r.Get(metaTable, versionKey)
		empty = version == nil
		return err
	})
	return empty, err
}

// Open takes backend into use: it prepares an empty one, and upgrades an older one. A store of
// a newer format, or under another key, is refused and left untouched. What was
// sealed under one of the older keys is still read, until Reseal.
func Open(ctx context.Context, backend Backend, key []byte, older ...[]byte) (*Store, error) {
	aead, err := newKeyring(key, older)
	if err != nil {
		return nil, err
	}
	s := &Store{backend: backend, cipher: aead}
	if err := s.checkAlone(ctx); err != nil {
		return nil, err
	}
	if err := s.Update(ctx, s.identify); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Store) identify(tx *Tx) error {
	version, err := tx.reader.Get(metaTable, versionKey)
	switch {
	case err != nil:
		return err
	case version == nil:
		if tables, err := tx.reader.Tables(); err != nil || len(tables) > 0 {
			return cmp.Or(err, fmt.Errorf("%w: it has records, and no format version", ErrDamaged))
		}
		s.id = strings.ToLower(rand.Text()[:10])
		tx.writer.Put(metaTable, versionKey, []byte(strconv.Itoa(FormatVersion)))
		identities.put(tx, idKey, s.id)
		s.salt = rand.Text()
		identities.put(tx, saltKey, s.salt)
		return nil
	}
	if err = s.readIdentity(&tx.View, string(version)); err == nil && string(version) == format1 {
		tx.writer.Put(metaTable, versionKey, []byte(strconv.Itoa(FormatVersion)))
		tx.salt = s.salt
		err = tx.upgradeFromFormat1()
	}
	return err
}

func (s *Store) readIdentity(v *View, version string) (err error) {
	if version != strconv.Itoa(FormatVersion) && version != format1 {
		return fmt.Errorf("the store has format %s and this release reads format %d: use a newer release",
			version, FormatVersion)
	}
	if s.id, err = identities.get(v, idKey); errors.Is(err, errUnreadable) {
		return ErrWrongKey
	} else if err == nil {
		s.salt, err = identities.get(v, saltKey)
	}
	return err
}

// ID tells this store from all others, for good.
func (s *Store) ID() string { return s.id }

// Close closes the backend.
func (s *Store) Close() error { return s.backend.Close() }

// View is a consistent snapshot. What it returns belongs to the caller.
type View struct {
	reader Reader
	cipher cipher.AEAD
	salt   string
}

// Tx is a transaction. It need not see its own writes.
type Tx struct {
	View
	writer Writer
	// moves holds the indexed records that were written, by table and key.
	moves map[string]*move
	// size counts the bytes of the records that were written.
	size int
	// err is the first failure of a write, and fails the transaction.
	err error
}

func (tx *Tx) fail(err error) { tx.err = cmp.Or(tx.err, err) }

// View calls read with a snapshot.
func (s *Store) View(ctx context.Context, read func(*View) error) error {
	return s.backend.View(ctx, func(r Reader) error { return read(&View{r, s.cipher, s.salt}) })
}

// Update makes all of change's writes durable, or none. It may call change
// more than once, and change must not wait for anything.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	if s.observe != nil {
		defer func(began time.Time) { s.observe(time.Since(began)) }(time.Now())
	}
	accepted, err := s.update(ctx, change)
	if err != nil && accepted > 0 {
		s.health.fail(accepted, err)
	}
	return err
}

// update returns the size of what change gave the backend to commit, which is 0 if it failed itself.
func (s *Store) update(ctx context.Context, change func(*Tx) error) (accepted int, err error) {
	err = s.backend.Update(ctx, func(w Writer) (err error) {
		// This runs on the goroutine that commits for all, where a bug would end the process.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("a transaction panicked: %v", cause)
			}
		}()
		tx := &Tx{View: View{w, s.cipher, s.salt}, writer: w, moves: map[string]*move{}}
		if err := change(tx); err != nil {
			return err
		}
		if tx.err != nil {
			return tx.err
		}
		if err := tx.reindex(); err != nil {
			return err
		}
		accepted = tx.size
		return nil
	})
	return accepted, err
}

// Read returns what read finds in a snapshot. If that fails, it returns no part of it.
func Read[T any](ctx context.Context, s *Store, read func(*View) (T, error)) (found T, err error) {
	err = s.View(ctx, func(v *View) error {
		whole, err := read(v)
		if err == nil {
			found = whole
		}
		return err
	})
	return found, err
}
