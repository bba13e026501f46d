package auth

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// hashRounds is OWASP's figure. PBKDF2 needs no memory, which an idle daemon
// would keep, and the hashes are sealed in the store besides.
const hashRounds = 600_000

func hashWith(salt, password string) string {
	key, _ := pbkdf2.Key(sha256.New, password, []byte(salt), hashRounds, sha256.Size) // it fails only for other sizes
	return fmt.Sprintf("%s$pbkdf2-sha256$%d$%x", salt, hashRounds, key)
}

func hashPassword(password string) (string, error) {
	if length := utf8.RuneCountInString(password); length < 5 || length > 256 {
		return "", fault.New(fault.Invalid, "a password has from 5 to 256 characters")
	}
	return hashWith(rand.Text(), password), nil
}

// matches takes as long for a hash that is "".
func matches(hash, password string) bool {
	salt, _, _ := strings.Cut(hash, "$")
	own := subtle.ConstantTimeCompare([]byte(hash), []byte(hashWith(salt, password))) == 1
	return own || strings.HasPrefix(hash, cloudifyScheme) && matchesCloudify(hash, password)
}

// ErrWrongPassword does not tell whether the user exists.
var ErrWrongPassword = fault.New(fault.Unauthenticated, "the user name or the password is wrong")

// ByPassword identifies a caller at a network address.
func (s *SignIn) ByPassword(ctx context.Context, name, password, address string) (Identity, error) {
	if !validName().MatchString(name) {
		return Identity{}, fault.New(fault.Unauthenticated, "the user name is not valid")
	}
	user, err := readUser(ctx, s.store, name)
	if errors.Is(err, store.ErrNotFound) || err == nil && user.Inactive {
		user = &store.User{}
	} else if err != nil {
		return Identity{}, err
	}
	if err := s.logins.check(ctx, attempt{name, address, user.Password, password}); err != nil {
		return Identity{}, err
	}
	noteLogin(ctx, s.store, user)
	return Identity{User: user}, nil
}

// noteEvery keeps a busy client from turning its reads into writes.
const noteEvery = 10 * time.Minute

func noteLogin(ctx context.Context, s *store.Store, user *store.User) {
	if time.Since(user.LastLogin) < noteEvery {
		return
	}
	_ = s.Update(ctx, func(tx *store.Tx) error { // a store that takes no writes may still be read
		u, err := tx.Users().Get(user.Name)
		if err == nil {
			tx.Users().NoteLogin(u, time.Now())
		}
		return err
	})
}
