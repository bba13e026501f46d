package cli

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/client"
)

// outage answers with status and body until it ends, and then for an execution
// that has succeeded. With no status it refuses connections.
type outage struct {
	status int
	body   string
	end    time.Time
}

func (o outage) RoundTrip(*http.Request) (*http.Response, error) {
	if time.Now().After(o.end) {
		o.status, o.body = http.StatusOK, `{"status": "terminated"}`
	} else if o.status == 0 {
		return nil, syscall.ECONNREFUSED
	}
	return &http.Response{StatusCode: o.status, Body: io.NopCloser(strings.NewReader(o.body))}, nil
}

func TestFollowerWaitsOutWhatPasses(t *testing.T) {
	const noDatabase = `{"message": "the database is away", "error_code": "service_unavailable_error"}`
	for name, c := range map[string]struct {
		status        int
		body          string
		lasts         time.Duration
		told, failure string
	}{
		"daemon": {lasts: restartPatience / 2, told: "The daemon is away"},
		"balancer": {
			status: http.StatusBadGateway, body: "<html>", lasts: restartPatience / 2, told: "The daemon is away",
		},
		"database": {
			status: http.StatusServiceUnavailable, body: noDatabase, lasts: restartPatience / 2, told: "The database is away",
		},
		"too long": {
			status:  http.StatusServiceUnavailable,
			body:    noDatabase,
			lasts:   2 * restartPatience,
			failure: "events list --tail e1",
		},
		"not an outage": {
			status: http.StatusForbidden, body: `{"message": "not yours"}`, lasts: time.Second, failure: "not yours",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out strings.Builder
				a := newApp(Environment{Out: &out})
				a.api = &client.Client{
					URL: "http://127.0.0.1", HTTP: &http.Client{Transport: outage{c.status, c.body, time.Now().Add(c.lasts)}},
				}
				_, err := follow(t.Context(), a, &client.Execution{ID: "e1"}, 0, followFlags{})
				if (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
					t.Errorf("got the error %v, want %q", err, c.failure)
				}
				if c.told != "" && strings.Count(out.String(), c.told) != 1 {
					t.Errorf("printed %q, want %q once", out.String(), c.told)
				}
			})
		})
	}
}
