package kubernetes

import (
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/manifest"
)

const (
	markLabel   = "cfy-go-mark"
	claimPrefix = "kubernetes.claim."
)

// settleTime is how long a request whose outcome is unknown may take to land.
var settleTime = 30 * time.Second

// claim is the durable record of an object. It exists from before the request
// that creates it, so an instance without claims has nothing in the cluster.
type claim struct {
	cluster.Ref
	File string `json:"file,omitempty"`
	// Host is the address of the cluster in which it was made, or "" if that is not known.
	Host string `json:"host,omitempty"`
	// Order counts the instance's claims.
	Order int `json:"order"`
	// Doubt is the time of the last request whose outcome is unknown.
	Doubt time.Time `json:"doubt,omitzero"`
}

// claimKey leaves the version out, as an object is the same in all of them.
func claimKey(ref cluster.Ref) string {
	group := ref.APIVersion[:strings.LastIndex(ref.APIVersion, "/")+1]
	return claimPrefix + group + ref.String()
}

// claims returns those of the instance, the newest first.
func (s *step) claims() ([]claim, error) {
	var all []claim
	for key, stored := range s.Self.Private {
		if !strings.HasPrefix(key, claimPrefix) {
			continue
		}
		var c claim
		if err := decode(key, stored, &c); err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b claim) int { return b.Order - a.Order })
	return all, nil
}

// claimOf returns an object's claim, or a new one that is not stored yet.
func (s *step) claimOf(ref cluster.Ref, file string) (claim, error) {
	c := claim{Order: len(s.Self.Private)}
	err := decode(claimKey(ref), s.Self.Private[claimKey(ref)], &c)
	c.Ref, c.File = ref, file
	return c, err
}

func (s *step) store(c claim) (err error) {
	s.Self.Private[claimKey(c.Ref)], err = value.From(c)
	return err
}

// moveClaim follows an object whose kind has moved to another API group. Its
// claim would otherwise pass for that of an object which is no longer wanted.
func (s *step) moveClaim(to cluster.Ref) error {
	if manifest.Successor(to.APIVersion, to.Kind) == "" {
		return nil
	}
	claims, err := s.claims()
	for _, c := range claims {
		if c.Ref != to && c.String() == to.String() && manifest.BuiltIn(c.APIVersion) {
			delete(s.Self.Private, claimKey(c.Ref))
			c.Ref = to
			return s.store(c)
		}
	}
	return err
}

func (s *step) owns(object *cluster.Object) bool {
	return object != nil && object.GetLabels()[markLabel] == s.Self.Mark
}

// marked returns a copy of an object that carries the instance's mark.
func (s *step) marked(object *cluster.Object) *cluster.Object {
	object = object.DeepCopy()
	merge(object.Object, map[string]any{"metadata": map[string]any{"labels": map[string]any{markLabel: s.Self.Mark}}})
	return object
}
