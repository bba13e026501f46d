package cloudify

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/cfy-go/cfy-go/internal/fault"
)

const (
	// maxBodySize bounds each request but an upload.
	maxBodySize = 16 << 20
	// maxSignInSize bounds the one body that is read from strangers.
	maxSignInSize = 8 << 10
	// bodyPatience and uploadPatience are how long a body may take to arrive.
	bodyPatience   = time.Minute
	uploadPatience = 30 * time.Minute
	// A client must take each writeStep bytes of a reply within writePatience.
	writeStep     = 1 << 20
	writePatience = time.Minute

	// These are for each user, on each manager.
	requestsPerSecond = 20_000
	openRequests      = 4096
	openStreams       = 64
	// Bodies are held in memory. They may come to bodyBytes, beside largeBodies of any size.
	bodyBytes   = 64 << 20
	largeBodies = 8
)

// quotas keeps one user from crowding out the others.
type quotas struct {
	mu    sync.Mutex // guards users, and all in them
	users map[string]*quota
}

type quota struct {
	rate                             *rate.Limiter
	requests, streams, bodies, bytes int
}

func (q *quotas) enter(user string) (leave func(), err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.users[user] == nil {
		q.users[user] = &quota{rate: rate.NewLimiter(requestsPerSecond, requestsPerSecond)}
	}
	if !q.users[user].rate.Allow() {
		return nil, fault.New(fault.TooMany, "a user may make %d requests a second", requestsPerSecond)
	}
	return q.take(&q.users[user].requests, openRequests, "requests")
}

// openStream follows enter.
func (q *quotas) openStream(user string) (leave func(), err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.take(&q.users[user].streams, openStreams, "streams")
}

// openBody follows enter. The size is -1 if it is not known.
func (q *quotas) openBody(user string, size int64) (leave func(), err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	own := q.users[user]
	if size < 0 || size > maxBodySize || own.bytes+int(size) > bodyBytes {
		return q.take(&own.bodies, largeBodies, "large uploads")
	}
	return q.hold(&own.bytes, int(size)), nil
}

func (q *quotas) take(open *int, most int, noun string) (func(), error) {
	if *open >= most {
		return nil, fault.New(fault.TooMany, "a user may have %d %s open at once", most, noun)
	}
	return q.hold(open, 1), nil
}

func (q *quotas) hold(open *int, amount int) func() {
	*open += amount
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		*open -= amount
	}
}
