package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
)

// member counts the requests that it is sent, but for probes.
type member struct {
	*httptest.Server
	served atomic.Int32
}

func newMember(t *testing.T, ready, serve http.HandlerFunc) *member {
	m := &member{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/ok") {
			ready(w, r)
			return
		}
		m.served.Add(1)
		serve(w, r)
	}))
	t.Cleanup(m.Close)
	return m
}

func fine(w http.ResponseWriter, r *http.Request) {
	if sent, _ := io.Copy(w, r.Body); sent == 0 {
		_, _ = io.WriteString(w, "{}")
	}
}

func away(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }

func dying(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func frozen(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func clientOf(patience time.Duration, members ...*member) *client.Client {
	f := &client.Failover{Patience: patience}
	for _, m := range members {
		f.URLs = append(f.URLs, m.URL)
	}
	return &client.Client{URL: f.URLs[0], HTTP: &http.Client{Transport: f}}
}

func TestAChangeGoesToTheFirstManagerThatIsReady(t *testing.T) {
	gone, unready, good := newMember(t, fine, fine), newMember(t, away, fine), newMember(t, fine, fine)
	gone.Close()
	c := clientOf(time.Minute, gone, unready, good)
	secret, err := c.CreateSecret(t.Context(), "k", client.SecretValue{Value: "v"})
	if err != nil || secret.Value != "v" || unready.served.Load() != 0 {
		t.Errorf("got %+v, %v", secret, err)
	}
	_, err = clientOf(time.Minute, gone, unready).CreateSecret(t.Context(), "k", client.SecretValue{Value: "v"})
	if err == nil || !strings.Contains(err.Error(), unready.URL+": 503") || unready.served.Load() != 0 {
		t.Errorf("got %v", err)
	}
}

// A cluster whose database takes no writes has no manager that is ready, and must still give a snapshot.
func TestAReadIsAnsweredThoughNoManagerIsReady(t *testing.T) {
	gone, unready := newMember(t, fine, fine), newMember(t, away, fine)
	gone.Close()
	if _, err := clientOf(time.Minute, gone, unready).Self(t.Context()); err != nil {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAReadIsSentTwice(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{"dying": dying, "away": away} {
		bad, good := newMember(t, fine, fail), newMember(t, fine, fine)
		c := clientOf(time.Minute, bad, good)
		_, err := c.StartExecution(t.Context(), client.NewExecution{})
		if err == nil || errors.Is(err, client.ErrOutcomeUnknown) != (name == "dying") || good.served.Load() != 0 {
			t.Errorf("%s: a change gave %v", name, err)
		}
		for range 2 {
			if _, err := c.Self(t.Context()); err != nil {
				t.Errorf("%s: a read gave %v", name, err)
			}
		}
		if good.served.Load() != 2 {
			t.Errorf("%s: the other served %d", name, good.served.Load())
		}
	}
}

func TestAManagerThatFreezesIsLeft(t *testing.T) {
	var stuck *member
	stuck = newMember(t, func(w http.ResponseWriter, r *http.Request) {
		if stuck.served.Load() > 0 {
			frozen(w, r)
		}
	}, frozen)
	c := clientOf(20*time.Millisecond, stuck, newMember(t, fine, fine))
	for { // a busy machine may make the good one miss its probe too
		if _, err := c.Self(t.Context()); err == nil && stuck.served.Load() > 0 {
			return
		} else if err == nil {
			c = clientOf(20*time.Millisecond, stuck, newMember(t, fine, fine))
		}
	}
}
