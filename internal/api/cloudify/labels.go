package cloudify

import (
	"context"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// takesLabels is for the listings whose index finds _label=KEY:VALUE.
func takesLabels(r *router, noun string) {
	for _, prefix := range []string{"GET /", "GET /summary/", "POST /searches/"} {
		r.takes(prefix+noun, "_label")
	}
}

// unlabelled is for the search of a listing whose items have no labels.
func unlabelled[T any](page pager[T]) pager[T] {
	return func(ctx context.Context, c caller) (client.List[T], error) {
		if c.query.Has("_label") {
			return client.List[T]{}, fault.New(fault.Invalid, "these have no labels: filter them by an attribute")
		}
		return page(ctx, c)
	}
}
