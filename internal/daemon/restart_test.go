package daemon

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(done func() bool) {
	for !done() {
		time.Sleep(5 * time.Millisecond)
	}
}

func startDaemon(t *testing.T) *client.Client {
	config := Config{Dir: datadir.Dir(t.TempDir()), Logger: slog.New(slog.DiscardHandler)}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- Serve(ctx, config, Endpoint{Listen: "127.0.0.1:0"}) }()
	t.Cleanup(func() { stop(); must(t, <-ended) })
	c := &client.Client{HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	await(func() (running bool) {
		c.URL, running = config.Dir.Daemon()
		return running || len(ended) > 0
	})
	token, err := os.ReadFile(config.Dir.Path(datadir.TokenFile))
	must(t, err)
	c.Token = strings.TrimSpace(string(token))
	return c
}

// beginPut returns once the daemon waits for the request's body, with the way to send that and get the status.
func beginPut(t *testing.T, c *client.Client, path string) (finish func(body string) int) {
	awaited, status := make(chan struct{}), make(chan int, 1)
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(awaited) }})
	from, to := io.Pipe()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, c.URL+client.BasePath+path, from)
	must(t, err)
	request.Header = http.Header{"Authentication-Token": {c.Token}, "Expect": {"100-continue"}}
	go func() {
		defer close(status)
		if reply, err := (&http.Transport{ExpectContinueTimeout: time.Minute}).RoundTrip(request); err == nil {
			status <- reply.StatusCode
			reply.Body.Close()
		}
	}()
	<-awaited
	return func(body string) int {
		_, err := io.WriteString(to, body)
		to.CloseWithError(err)
		return <-status
	}
}

func TestARestoreLosesNothingThatCameWhileTheDaemonStopped(t *testing.T) {
	c, ctx := startDaemon(t), t.Context()
	_, err := c.StoreSnapshot(ctx, "empty")
	must(t, err)
	finish := beginPut(t, c, "/secrets/late")
	must(t, c.RestoreSnapshot(ctx, "empty", client.SnapshotRestore{}))
	if status := finish(`{"value": "kept"}`); status != http.StatusOK {
		t.Fatalf("the open request got %d", status)
	}
	var outcome *client.RestoreStatus
	await(func() bool {
		outcome, err = c.RestoreStatus(ctx)
		return err == nil && (outcome.Error != "" || !outcome.RestoredAt.IsZero())
	})
	if _, err := c.Secret(ctx, "late"); err != nil || !strings.Contains(outcome.Error, "is not empty") {
		t.Errorf("the restore ended as %+v, and the secret is read with %v", outcome, err)
	}
}
