package openstacktest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"regexp"
	"sync"
)

// Effect is what a fault does to a request.
type Effect int

const (
	// Refuse answers with the fault's Status, and changes nothing.
	Refuse Effect = iota
	// LoseReply carries the request out, and then answers with Status or, if
	// that is zero, breaks the connection.
	LoseReply
	// LandLate breaks the connection at once, and carries the request out at Release.
	LandLate
	// HoldReply carries the request out, and answers at Release.
	HoldReply
)

// Fault describes what goes wrong with some requests.
type Fault struct {
	// Match is a regular expression that is searched in a request as Requests
	// lists it, such as "POST .*/servers$".
	Match string
	// Skip is how many matching requests pass first.
	Skip int
	// Times is how many are hit: one if it is zero, all if it is negative.
	Times  int
	Effect Effect
	Status int
}

// Injection is a fault that is in force.
type Injection struct {
	cloud   *Cloud
	fault   Fault
	pattern *regexp.Regexp
	// hit and released are closed once each.
	hit, released chan struct{}
	release       sync.Once

	// The cloud's lock guards these.
	seen int
	late []*http.Request
}

// Inject puts a fault in force. Of several that match a request, the first acts.
func (c *Cloud) Inject(fault Fault) *Injection {
	if fault.Times == 0 {
		fault.Times = 1
	}
	injection := &Injection{
		cloud: c, fault: fault, pattern: regexp.MustCompile(fault.Match),
		hit: make(chan struct{}), released: make(chan struct{}),
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, injection)
	return injection
}

// Hit is closed when the fault first meets a request.
func (i *Injection) Hit() <-chan struct{} { return i.hit }

// Release ends the fault. Held replies go out, and late requests have landed when it returns.
func (i *Injection) Release() {
	i.release.Do(func() {
		i.cloud.mu.Lock()
		late := i.late
		close(i.released)
		i.cloud.mu.Unlock()
		for _, request := range late {
			i.cloud.serve(request)
		}
	})
}

// FailServers makes each server that is built from now on go to ERROR with
// this fault. An empty one ends that.
func (c *Cloud) FailServers(fault string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serverFault = fault
}

// ExpireTokens voids every token given out so far.
func (c *Cloud) ExpireTokens() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.tokens)
}

// LimitPages splits listings into pages of this size.
func (c *Cloud) LimitPages(size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pageSize = size
}

// arrive records a request, and returns the fault that hits it, if any.
func (c *Cloud) arrive(r *http.Request) (injection *Injection, first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	line := r.Method + " " + r.URL.Path
	c.requests = append(c.requests, line)
	for _, i := range c.faults {
		select {
		case <-i.released:
			continue
		default:
		}
		if !i.pattern.MatchString(line) {
			continue
		}
		i.seen++
		if nth := i.seen - i.fault.Skip; nth > 0 && (nth <= i.fault.Times || i.fault.Times < 0) {
			if i.fault.Effect == LandLate {
				i.late = append(i.late, r)
			}
			return i, nth == 1
		}
	}
	return nil, false
}

// ServeHTTP answers a request, unless a fault hits it.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, received *http.Request) {
	body, err := io.ReadAll(received.Body)
	if err != nil {
		return
	}
	r := received.Clone(context.Background())
	r.Body = io.NopCloser(bytes.NewReader(body))
	injection, first := c.arrive(r)
	if injection == nil {
		c.answer(w, r, func() {})
		return
	}
	fault := injection.fault
	if fault.Effect == LoseReply {
		c.serve(r)
	}
	announce := func() {
		if first {
			close(injection.hit)
		}
	}
	if fault.Effect == HoldReply {
		c.answer(w, r, func() {
			announce()
			select {
			case <-injection.released:
			case <-received.Context().Done():
			case <-c.closed:
			}
		})
		return
	}
	announce()
	if fault.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Retry-After", "0")
	respond(w, nil, refuse(fault.Status, "injected fault"))
}

// answer carries a request out, and sends the reply once hold has returned.
func (c *Cloud) answer(w http.ResponseWriter, r *http.Request, hold func()) {
	reply := c.serve(r)
	hold()
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // the client may have gone
}
