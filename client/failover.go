package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// ErrOutcomeUnknown is wrapped by the error for a change that a manager was sent, and has not answered.
var ErrOutcomeUnknown = errors.New("it may or may not have taken effect: look before you repeat it")

// Failover is a transport to whichever manager of a cluster is ready:
//
//	c := &client.Client{URL: urls[0], HTTP: &http.Client{Transport: &client.Failover{URLs: urls}}}
//
// It keeps to one manager until that fails. A read then goes to the next. So does a change
// that cannot have reached the first, and no other change is ever sent twice. If none is
// ready, a read goes to one that is there all the same, as that may only be unable to write.
type Failover struct {
	// URLs are the managers'. The first is the Client's URL.
	URLs []string
	// Transport is nil for http.DefaultTransport.
	Transport http.RoundTripper
	// Patience is how long a manager may take to say that it is ready, and how often one that
	// is slow to answer is asked that. It is 0 for three seconds.
	Patience time.Duration

	// ready counts the URLs from 1, and is 0 while none is known to be ready.
	ready atomic.Int64
}

var errSilent = errors.New("the manager has stopped answering")

// unreadyError is the status with which a manager that is there has said that it cannot serve.
type unreadyError string

func (e unreadyError) Error() string { return string(e) }

// RoundTrip implements http.RoundTripper.
func (f *Failover) RoundTrip(r *http.Request) (*http.Response, error) {
	isRead := r.Method == http.MethodGet && r.Body == nil
	var failures []string
	first, unready := max(int(f.ready.Load())-1, 0), -1
	for turn := range f.URLs {
		i := (first + turn) % len(f.URLs)
		reply, reached, err := f.try(r, i)
		switch {
		case err == nil && (!isRead || !isAway(reply.StatusCode)):
			return reply, nil
		case err == nil:
			err = errors.Join(unreadyError(reply.Status), reply.Body.Close())
		case r.Context().Err() != nil:
			return nil, errors.Join(err, closeBody(r))
		case reached && !isRead:
			return nil, fmt.Errorf("%s was sent the request (%w): %w", f.URLs[i], err, ErrOutcomeUnknown)
		}
		if _, isThere := errors.AsType[unreadyError](err); isThere {
			unready = i
		}
		failures = append(failures, f.URLs[i]+": "+err.Error())
	}
	if isRead && unready >= 0 {
		reply, _, err := f.send(r, unready)
		return reply, err
	}
	return nil, errors.Join(errors.New("no manager is ready: "+strings.Join(failures, "; ")), closeBody(r))
}

func closeBody(r *http.Request) error {
	if r.Body == nil {
		return nil
	}
	return r.Body.Close()
}

// isAway tells the statuses with which a manager, or its proxy, says that it cannot serve now.
func isAway(status int) bool {
	return status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

// try tells whether any of the request can have reached the manager.
func (f *Failover) try(r *http.Request, i int) (reply *http.Response, reached bool, err error) {
	// A change is never risked on a connection to a manager that has died since it was last used.
	if f.ready.Load() != int64(i+1) || r.Method != http.MethodGet {
		err = f.probe(r.Context(), i)
	}
	if err == nil {
		f.ready.Store(int64(i + 1))
		reply, reached, err = f.send(r, i)
	}
	if err != nil || isAway(reply.StatusCode) {
		f.ready.CompareAndSwap(int64(i+1), 0)
	}
	return reply, reached, err
}

func (f *Failover) base(i int) string { return strings.TrimSuffix(f.URLs[i], "/") }

func (f *Failover) patience() time.Duration { return cmp.Or(f.Patience, 3*time.Second) }

func (f *Failover) probe(ctx context.Context, i int) error {
	ctx, cancel := context.WithTimeoutCause(ctx, f.patience(), errSilent)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, f.base(i)+BasePath+"/ok", nil)
	if err != nil {
		return err
	}
	reply, err := cmp.Or(f.Transport, http.DefaultTransport).RoundTrip(r)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if _, err = io.Copy(io.Discard, reply.Body); reply.StatusCode != http.StatusOK {
		return unreadyError(reply.Status)
	}
	return err
}

func (f *Failover) send(r *http.Request, i int) (_ *http.Response, reached bool, err error) {
	var connected atomic.Bool
	ctx, cancel := context.WithCancelCause(r.Context())
	sent := r.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	if sent.URL, err = url.Parse(f.base(i) + strings.TrimPrefix(r.URL.String(), f.base(0))); err != nil {
		cancel(nil)
		return nil, false, err
	}
	sent.Host = ""
	if r.Body != nil { // it is read only once there is a connection, and until then must stay open for the next
		sent.Body = closing{r.Body, func() {
			if connected.Load() {
				r.Body.Close()
			}
		}}
	}
	answered := make(chan struct{})
	go f.watch(ctx, i, answered, cancel)
	reply, err := cmp.Or(f.Transport, http.DefaultTransport).RoundTrip(sent)
	close(answered)
	if err != nil {
		cancel(nil)
		return nil, connected.Load(), err
	}
	body := reply.Body
	reply.Body = closing{body, func() {
		body.Close()
		cancel(nil)
	}}
	return reply, true, nil
}

// watch gives up on a manager that is frozen or cut off, which no connection would tell of. One that is only
// busy is waited for: it must miss several probes in a row.
func (f *Failover) watch(ctx context.Context, i int, answered <-chan struct{}, giveUp context.CancelCauseFunc) {
	const most = 3
	for missed := 0; ; {
		select {
		case <-answered:
			return
		case <-time.After(f.patience()):
		}
		switch {
		case missed == most:
			giveUp(errSilent)
			return
		case f.probe(ctx, i) == nil:
			missed = 0
		default:
			missed++
		}
	}
}

type closing struct {
	io.Reader
	close func()
}

func (c closing) Close() error {
	c.close()
	return nil
}
