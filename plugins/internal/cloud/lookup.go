package cloud

import (
	"context"
)

const foundKey = "openstack.found"

// Lookup returns the id of the resource with this name or id. An image or a
// flavor is looked up once for each server: one that is published anew under the
// same name is no change to the server, and must not have it rebuilt.
func (o Owner) Lookup(ctx context.Context, kind *Kind, nameOrID string) (string, error) {
	// The key pair of an adopted server may be gone, or be another user's.
	pinned := kind == Image || kind == Flavor || kind == KeyPair && o.Adopting()
	if !pinned && uuid().MatchString(nameOrID) {
		return nameOrID, nil // the request that uses it tells if it is wrong
	}
	if id := o.FoundBefore(kind, nameOrID); id != "" {
		return id, nil
	}
	if !pinned {
		found, err := o.Find(ctx, kind, nameOrID)
		return found.ID(), err
	}
	id, err := o.bootID(ctx, kind, nameOrID)
	if err == nil {
		Object(o.Instance.Private).Child(foundKey).Child(kind.Name)[nameOrID] = id
	}
	return id, err
}

func (o Owner) bootID(ctx context.Context, kind *Kind, nameOrID string) (string, error) {
	if o.Adopting() {
		return o.Adoption().madeFrom(ctx, kind, nameOrID)
	}
	found, err := o.Describe(ctx, kind, nameOrID)
	return Object(found).ID(), err
}

// FoundBefore returns the id to which Lookup holds the instance's resource, or "".
func (o Owner) FoundBefore(kind *Kind, nameOrID string) string {
	if len(o.claims.made()) == 0 {
		return ""
	}
	return Object(o.Instance.Private).Object(foundKey).Object(kind.Name).Text(nameOrID)
}
