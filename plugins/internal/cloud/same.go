package cloud

import (
	"context"
	"errors"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// SameResource tells whether the name or id that an instance was made with, and
// the one that it is now given, stand for one resource.
func (o Owner) SameResource(ctx context.Context, kind *Kind, before, after string) (bool, error) {
	if before == after || before == "" || after == "" || uuid().MatchString(before) && uuid().MatchString(after) {
		return before == after, nil
	}
	wanted, err := o.identify(ctx, kind, after)
	if wanted == "" {
		return false, err
	}
	had, err := o.identify(ctx, kind, before)
	if had == "" && err == nil {
		// The name has gone, or another has it too. The instance still shows what it uses.
		return slices.Contains(value.Strings(o.Instance.Runtime), wanted), nil
	}
	return had == wanted, err
}

// identify is Lookup that notes nothing, and gives "" unless just one resource is meant.
func (o Owner) identify(ctx context.Context, kind *Kind, nameOrID string) (string, error) {
	if id := o.FoundBefore(kind, nameOrID); id != "" {
		return id, nil
	}
	found, err := o.Describe(ctx, kind, nameOrID)
	if IsGone(err) || errors.Is(err, errAmbiguous) {
		return "", nil
	}
	return Object(found).ID(), err
}
