package cloudify

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	auditPoll = time.Second
	// auditLag is how long after its time an entry may still be committed, as by another manager.
	auditLag = 10 * time.Second
)

func addAuditStream(g *gate) {
	const pattern = "GET /audit/stream"
	g.routeRaw(auth.Administer, pattern, http.StatusOK,
		"Follow the audit log: each entry is JSON, and then an empty line", g.refusing(streams{g}.serveAudit))
	g.takes(pattern, "creator_name", "since")
}

// streamedEntry has the path in two parts too, which is how Cloudify's command line prints it.
type streamedEntry struct {
	client.AuditEntry
	Table  string `json:"ref_table"`
	Record string `json:"ref_id"`
}

func describeStreamed(e *store.AuditEntry) streamedEntry {
	table, record, _ := strings.Cut(strings.TrimPrefix(e.Path, "/"), "/")
	return streamedEntry{describeAuditEntry(e), table, record}
}

// auditTail reads each entry once.
type auditTail struct {
	audit *auth.Audit
	query store.Query
	// sent has the times of the entries that the query still finds.
	sent map[string]time.Time
}

func (t *auditTail) sendNew(ctx context.Context, who auth.Principal, w http.ResponseWriter) error {
	began := time.Now()
	for q := t.query; ; q.Offset += q.Size {
		page, _, err := t.audit.Find(ctx, who, q)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		for _, e := range page {
			if _, known := t.sent[e.ID]; !known {
				_ = json.NewEncoder(&text).Encode(describeStreamed(e)) // it has only texts and numbers
				text.WriteByte('\n')
			}
			if began.Sub(e.Time) <= auditLag {
				t.sent[e.ID] = e.Time
			}
		}
		if _, err := w.Write(text.Bytes()); err != nil {
			return err
		} else if len(page) < q.Size {
			break
		}
	}
	if settled := began.Add(-auditLag); settled.After(t.query.Since) {
		t.query.Since = settled
		maps.DeleteFunc(t.sent, func(_ string, at time.Time) bool { return at.Before(settled.Add(-time.Second)) })
	}
	return http.NewResponseController(w).Flush()
}

func (s streams) serveAudit(w http.ResponseWriter, r *http.Request) error {
	ctx, c := r.Context(), callerOf(r.Context())
	q, _ := splitQuery(c.query, "id", store.AuditFields)
	since, good := readTime(c.query.Get("since"))
	if q.Size, q.Since = streamPage, since; !good {
		return fault.New(fault.Invalid, "since must be a date, or a time such as 2030-01-31T12:00:00Z")
	} else if since.IsZero() {
		q.Since = time.Now()
	}
	leave, err := s.quotas.openStream(c.who.Name)
	if err != nil {
		return err
	}
	defer leave()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	tail := auditTail{s.Auth.Audit, q, map[string]time.Time{}}
	// The client is told why the stream has ended when it connects again.
	for tail.sendNew(ctx, c.principal, w) == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(auditPoll):
		}
		if s.checkStillAllowed(r, &c) != nil {
			break
		}
	}
	return nil
}
