package cloudify

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

type truncation struct {
	Before string `query:"before" required:"true"`
}

func addAudit(s *router, audit *auth.Audit) {
	addListing(s, auth.Administer, "/audit", func(ctx context.Context, c caller) (client.List[client.AuditEntry], error) {
		translateAuditQuery(c.query)
		find := func(ctx context.Context, _ []auth.Principal, q store.Query) ([]*store.AuditEntry, int, error) {
			return audit.Find(ctx, c.principal, q)
		}
		return indexedPage(store.AuditFields, find, describeAuditEntry)(ctx, c)
	})
	route(s, auth.Administer, "DELETE /audit", http.StatusOK,
		func(ctx context.Context, c caller, in *truncation) (client.Truncated, error) {
			before, good := readTime(in.Before)
			if !good {
				return client.Truncated{}, fault.New(fault.Invalid,
					"give before as a date or a time such as 2030-01-31T12:00:00Z")
			}
			c.note("before %s", in.Before)
			deleted, err := audit.Truncate(ctx, c.principal, before)
			return client.Truncated{Deleted: deleted}, err
		})
}

// translateAuditQuery reads the names that Cloudify has for this listing alone.
func translateAuditQuery(query url.Values) {
	if strings.EqualFold(query.Get("desc"), "true") {
		query.Set("order_by", "-"+cmp.Or(query.Get("order_by"), "created_at"))
	}
	if query.Has("since") {
		query.Set("since", "created_at,"+query.Get("since")+",")
	}
	if query.Get("size") == "0" {
		query.Set("size", strconv.Itoa(store.All))
	}
	rename(query, map[string]string{
		"order_by": "_sort", "since": "_range", "size": "_size", "offset": "_offset", "desc": "_desc",
	})
}

func describeAuditEntry(e *store.AuditEntry) client.AuditEntry {
	return client.AuditEntry{
		ID: e.ID, Time: timeOf(e.Time), User: e.User, Token: e.Token, Address: e.Address, Tenant: e.Tenant,
		Method: e.Method, Path: e.Path, Detail: e.Detail, Status: e.Status,
	}
}
