package kubernetes

import (
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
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
	// Unlabelled is the uid of an object whose label an abandon has taken off.
	Unlabelled string `json:"unlabelled,omitempty"`
}

// claimKey leaves the version out, as an object is the same in all of them.
func claimKey(ref cluster.Ref) string {
	group := ref.APIVersion[:strings.LastIndex(ref.APIVersion, "/")+1]
	return claimPrefix + group + ref.String()
}

// ledger keeps an instance's claims in its private properties, and knows its mark.
type ledger struct{ instance *plugins.Instance }

// claims returns those of the instance, the newest first.
func (l ledger) claims() ([]claim, error) {
	var all []claim
	for key, stored := range l.instance.Private {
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
func (l ledger) claimOf(ref cluster.Ref, file string) (claim, error) {
	c := claim{Order: len(l.instance.Private)}
	err := decode(claimKey(ref), l.instance.Private[claimKey(ref)], &c)
	c.Ref, c.File = ref, file
	return c, err
}

func (l ledger) store(c claim) (err error) {
	l.instance.Private[claimKey(c.Ref)], err = value.From(c)
	return err
}

// moveClaim follows an object whose kind has moved to another API group. Its
// claim would otherwise pass for that of an object which is no longer wanted.
func (l ledger) moveClaim(to cluster.Ref) error {
	if manifest.Successor(to.APIVersion, to.Kind) == "" {
		return nil
	}
	claims, err := l.claims()
	for _, c := range claims {
		if c.Ref != to && c.String() == to.String() && manifest.BuiltIn(c.APIVersion) {
			delete(l.instance.Private, claimKey(c.Ref))
			c.Ref = to
			return l.store(c)
		}
	}
	return err
}

func (l ledger) owns(object *cluster.Object) bool {
	if object == nil {
		return false
	} else if mark := object.GetLabels()[markLabel]; mark != "" {
		return mark == l.instance.Mark
	}
	claims, _ := l.claims() // a claim that is damaged shows nothing to be ours
	return slices.ContainsFunc(claims, func(c claim) bool {
		return c.Unlabelled != "" && c.Unlabelled == string(object.GetUID()) && c.Name == object.GetName()
	})
}

// marked returns a copy of an object that carries the instance's mark.
func (l ledger) marked(object *cluster.Object) *cluster.Object {
	object = object.DeepCopy()
	merge(object.Object, map[string]any{"metadata": map[string]any{"labels": map[string]any{markLabel: l.instance.Mark}}})
	return object
}
