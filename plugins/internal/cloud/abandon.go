package cloud

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Unmark takes the mark off each of the instance's resources that can be rid of it. The claims stay.
func (rm Remover) Unmark(ctx context.Context) error {
	for _, c := range rm.claims.made() {
		if c.Kind.keepsMark() {
			continue
		}
		resource, err := rm.owned(ctx, c)
		if resource != nil && c.Kind.Mark(resource) == rm.mark(c.Slot) {
			err = IgnoreGone(awaitingTurn(rm.unmark(ctx, c.Kind, resource)))
		}
		if refusalOf(err).status == http.StatusPreconditionFailed { // as a network is when its subnet changes
			return plugins.Wait(releaseLimit, "others to stop changing %s", c.Kind.describe(resource))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// keepsMark is true of two kinds that cannot be changed, and of those that are known by their marks, which would be
// lost if an abandon failed later.
func (k *Kind) keepsMark() bool { return k.idIsChosen || k == ServerGroup || k == SecurityGroupRule }

// Marking tells whether the instance's resources look as Unmark leaves them.
func (rm Remover) Marking(ctx context.Context) (plugins.Marking, error) {
	marking := plugins.NoMark
	for _, c := range rm.claims.made() {
		if c.Kind.keepsMark() || c.Unmarked != "" {
			continue
		}
		if resource, err := rm.owned(ctx, c); err != nil {
			return plugins.NoMark, err
		} else if resource != nil && c.Kind.Mark(resource) == rm.mark(c.Slot) {
			return plugins.MarkKept, nil
		} else if resource != nil {
			marking = plugins.MarkLost
		}
	}
	return marking, nil
}

func (c *Client) unmark(ctx context.Context, kind *Kind, resource Object) (err error) {
	field := "tags"
	switch mark := kind.mark.(type) {
	case inText:
		field = mark.field
	case inMap:
		if kind != Image {
			_, err = c.Do(ctx, kind, resource.ID(), http.MethodDelete, mark.field+"/"+markKey, nil)
			return err
		}
		removal := kind.update(resource.ID(), nil, nil)
		removal.body = []Object{{"op": "remove", "path": "/" + markKey}}
		_, err = c.send(ctx, removal)
		return err
	}
	// An update keeps the mark of the resource that it is given.
	plain := AsObject(WithoutMarks(resource))
	_, err = c.send(ctx, kind.update(resource.ID(), plain, Object{field: plain[field]}))
	return err
}

// Made returns the ids of the resources of a kind that an instance with these private properties has created.
func Made(private value.Map, kind *Kind) (ids []string) {
	claims := &ledger{instance: &plugins.Instance{Private: private}}
	_ = claims.read() // a claim that is damaged names nothing
	for _, c := range claims.made() {
		if c.Kind == kind {
			ids = append(ids, c.ID)
		}
	}
	return ids
}
