package cloudify

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/metrics"
)

// Operations is what the API offers to those who run the manager.
type Operations struct {
	Metrics        *metrics.Metrics
	SnapshotFolder SnapshotFolder
	// Snapshot takes one and gives it to send. If it fails, it has not called send.
	Snapshot func(ctx context.Context, send func(snapshot io.Reader, size int64) error) error
}

func addOperations(s *router, operations *Operations) {
	s.mount(auth.Administer, "GET /metrics", operations.Metrics.Handler(s.logger).ServeHTTP)
	s.routeRaw(auth.Administer, "GET /snapshot", http.StatusOK, "Take a snapshot of the whole store",
		func(w http.ResponseWriter, r *http.Request) {
			err := operations.Snapshot(r.Context(), func(snapshot io.Reader, size int64) error {
				w.Header().Set("Content-Type", "application/octet-stream")
				w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
				_, err := io.Copy(w, snapshot)
				return err
			})
			if err != nil {
				s.refuse(w, err)
			}
		})
	s.auditReads("/snapshot")
	addSnapshots(s, operations.SnapshotFolder)
}
