package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/cfy-go/cfy-go/internal/fault"
)

// attempt is a password that was given, with the user's stored hash.
type attempt struct{ user, address, hash, password string }

// source is whose failures are counted: a user's, an address's, or a user's at an address.
type source struct{ user, address string }

func (a attempt) sources() []source {
	if ip, err := netip.ParseAddr(a.address); err == nil && ip.Unmap().Is6() {
		a.address = netip.PrefixFrom(ip, 64).Masked().String() // one host can have all of that
	}
	return []source{{a.user, a.address}, {user: a.user}, {address: a.address}}
}

// newAllowance lets one address use up only a part of a user's, so that it
// cannot lock that user out elsewhere.
func (s source) newAllowance() *rate.Limiter {
	if s.user != "" && s.address != "" {
		return rate.NewLimiter(rate.Every(time.Minute), 5)
	}
	return rate.NewLimiter(rate.Every(10*time.Second), 30)
}

// proof is a keyed digest of a password that was found to match a hash.
type proof struct {
	hash   string
	digest []byte
}

// logins limits guesses, and spares a client that sends its password with each
// request from waiting for the hash each time.
type logins struct {
	key []byte
	// hashing lets one password be hashed at a time, so guesses cannot take all CPUs.
	hashing chan struct{}

	mu         sync.Mutex // guards the fields below
	allowances map[source]*rate.Limiter
	proven     map[string]proof
}

func newLogins() *logins {
	return &logins{
		key: []byte(rand.Text()), hashing: make(chan struct{}, 1), allowances: map[source]*rate.Limiter{},
		proven: map[string]proof{},
	}
}

var errTooManyLogins = fault.New(fault.TooMany, "too many sign-ins have failed: try again in a minute")

func (l *logins) check(ctx context.Context, a attempt) error {
	mac := hmac.New(sha256.New, l.key)
	mac.Write([]byte(a.password))
	digest := mac.Sum(nil)
	known, err := l.recall(a, digest)
	if known && err == nil || err == errTooManyLogins { //nolint:errorlint // it is not wrapped
		return err
	}
	select {
	case l.hashing <- struct{}{}:
		defer func() { <-l.hashing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if !known { // an attempt that waited ahead of this one may have decided it
		known, err = l.recall(a, digest)
		if known {
			return err
		}
	}
	// A password that is known to be wrong is hashed too, or time would tell who has signed in.
	right := matches(a.hash, a.password)
	if known {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !right {
		return l.fail(a)
	}
	l.proven[a.user] = proof{a.hash, digest}
	return nil
}

// recall judges an attempt if that needs no hashing. It counts a failure under
// the lock that let the attempt in, so guesses made at once gain nothing.
func (l *logins) recall(a attempt, digest []byte) (known bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range a.sources() {
		if l.spent(s) {
			return true, errTooManyLogins
		}
	}
	switch p, known := l.proven[a.user]; {
	case !known || p.hash != a.hash:
		return false, nil
	case hmac.Equal(p.digest, digest):
		return true, nil
	}
	return true, l.fail(a)
}

func (l *logins) spent(s source) bool { return l.allowances[s] != nil && l.allowances[s].Tokens() < 1 }

func (l *logins) fail(a attempt) error {
	maps.DeleteFunc(l.allowances, func(_ source, left *rate.Limiter) bool {
		return left.Tokens() >= float64(left.Burst())
	})
	for _, s := range a.sources() {
		if l.allowances[s] == nil {
			l.allowances[s] = s.newAllowance()
		}
		l.allowances[s].Allow()
	}
	return ErrWrongPassword
}

// locked tells whether a user is shut out at some address, or at all.
func (l *logins) locked(user string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for s := range l.allowances {
		if s.user == user && l.spent(s) {
			return true
		}
	}
	return false
}

func (l *logins) unlock(user string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.allowances, func(s source, _ *rate.Limiter) bool { return s.user == user })
}
