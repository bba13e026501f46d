package cloud

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// landingLimit is how long after its sending a request may have made a
// resource, by a cloud's clock that is somewhat off.
const landingLimit = time.Hour

// bound returns a mark as an existing resource carries it. That of a volume or
// an image names its id: Cinder's restore copies a volume's metadata, and a
// snapshot inherits its image's properties, but a copy has an id of its own.
func (k *Kind) bound(mark, id string) string {
	if k != Volume && k != Image {
		return mark
	}
	return mark + "@" + id
}

// unbound returns the mark that a text stands for on a resource, or "" if it is another's.
func unbound(text, id string) string {
	if mark, bearer, isBound := strings.Cut(text, "@"); !isBound || bearer == id {
		return mark
	}
	return ""
}

// bindMark ties the mark of a volume or an image to its id, unless the cloud's policy forbids that.
func (o Owner) bindMark(ctx context.Context, slot Slot, resource Object) (err error) {
	binding := Object{markKey: slot.Kind.bound(o.mark(slot), resource.ID())}
	switch {
	case slot.Kind == Volume && resource.Object("metadata")[markKey] != binding[markKey]:
		_, err = o.Do(ctx, Volume, resource.ID(), http.MethodPost, "metadata", Object{"metadata": binding})
	case slot.Kind == Image && resource[markKey] != binding[markKey]:
		_, err = o.send(ctx, Image.update(resource.ID(), nil, binding))
	}
	if IsFatal(err) {
		return nil
	}
	return err
}

// readMetadata gives the mark as a create request has it.
func readMetadata(_ context.Context, s subject) (any, error) {
	metadata := with(s.resource.Object("metadata"), nil)
	metadata.Set(markKey, s.Kind.Mark(s.resource))
	return map[string]any(metadata), nil
}

func writeMetadata(ctx context.Context, s subject, wanted, _ any) error {
	metadata := with(AsObject(wanted), Object{markKey: s.Kind.bound(s.mark(s.Slot), s.ID)})
	_, err := s.do(ctx, http.MethodPut, "metadata", Object{"metadata": metadata})
	return err
}

// mayHaveMade tells whether a resource with the claim's mark can be that of a request in doubt.
func (c claim) mayHaveMade(resource Object) bool {
	last := c.Doubt
	if c.Sent.After(last) {
		last = c.Sent
	}
	if last.IsZero() {
		return false
	}
	created := timeOf(cmp.Or(resource.Text("created_at"), resource.Text("created")))
	return time.Since(last) < landingLimit || created.Sub(last) < landingLimit
}

// isCopyFor tells, from the private properties of the instance whose mark a
// resource has, that no request of that instance has made it.
func (k *Kind) isCopyFor(resource Object, private value.Map) bool {
	_, part, _ := strings.Cut(k.Mark(resource), "/")
	claims := &ledger{instance: &plugins.Instance{Private: private}}
	if claims.read() != nil {
		return true // nothing then shows it to be ours to delete
	}
	c := claims.get(Slot{k, part})
	return c.ID != "" && !c.mayHaveMade(resource)
}

// timeOf reads the services' times, which are in UTC and may not say so. It gives zero for what is none.
func timeOf(text string) time.Time {
	at, _ := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(text, "Z"))
	return at
}
