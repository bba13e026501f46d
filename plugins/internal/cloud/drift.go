package cloud

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

// difference is a field that does not hold what it should.
type difference struct {
	field
	name           string
	wanted, actual any
}

func (s subject) differences(ctx context.Context) ([]difference, error) {
	if s.Unmarked != "" { // a mark that was never there has not drifted
		s.resource = s.stamped(s.Slot, s.resource)
	}
	var found []difference
	for _, name := range slices.Sorted(maps.Keys(s.Kind.fields)) {
		f := s.Kind.fields[name]
		wanted, asked := s.wanted[name]
		before, wasAsked := s.askedBefore(name)
		if !asked && (!wasAsked || !f.resets) || s.only != "" && s.only != name {
			continue
		}
		var err error
		if !asked && f.fallback != nil {
			wanted, err = f.fallback(ctx, s)
		} else if !asked {
			wanted = f.blank
		}
		actual := s.resource[name]
		if f.read != nil && err == nil {
			actual, err = f.read(ctx, s)
		} else if f.blind {
			actual = nil
			if !s.changes(name) || s.rebuilt() { // a rebuild writes all that is blind
				actual = wanted
			}
		}
		if err != nil {
			return nil, err
		}
		if f.open || f.shared && s.Shares {
			wanted = merge(wanted, before, actual)
		}
		if !f.holds(wanted, actual) {
			found = append(found, difference{f, name, wanted, actual})
		}
	}
	return found, nil
}

// Drift compares the instance's resources and links with what was last asked for.
// Of an external resource, nothing is asked but that it exists.
func (ch Checker) Drift(ctx context.Context) ([]plugins.Drift, error) {
	if ch.external != "" {
		if _, err := ch.Get(ctx, ch.kind, ch.external); IsGone(err) {
			return gone(ch.kind, ch.external), nil
		} else if err != nil {
			return nil, err
		}
	}
	drifts := []plugins.Drift{}
	for _, c := range ch.claims.made() {
		found, err := ch.driftOf(ctx, c)
		if err != nil || len(found) == 1 && found[0].Field == "" {
			return found, err
		}
		drifts = append(drifts, found...)
	}
	missing, err := ch.Links().missing(ctx)
	for _, link := range missing {
		drifts = append(drifts, plugins.Drift{Field: link.what, Wanted: "there", Actual: "gone", Remedy: plugins.InPlace})
	}
	return drifts, err
}

func (ch Checker) driftOf(ctx context.Context, c claim) (drifts []plugins.Drift, err error) {
	resource, err := ch.owned(ctx, c)
	switch {
	case err != nil:
		return nil, err
	case resource == nil && c.Part != "":
		return []plugins.Drift{
			{Field: c.Kind.Name + " " + c.ID, Wanted: "there", Actual: "gone", Remedy: plugins.InPlace},
		}, nil
	case resource == nil:
		return gone(c.Kind, c.ID), nil
	}
	if status := resource.Text(c.Kind.statusField); slices.Contains(c.Kind.failed, status) {
		return []plugins.Drift{{Field: "status", Wanted: c.Kind.ready[0], Actual: status, Remedy: plugins.Replace}}, nil
	} else if c.Kind.isHalted(resource) {
		drifts = append(drifts, plugins.Drift{
			Field: "status", Wanted: Running.status, Actual: status, Remedy: plugins.InPlace,
		})
	}
	found, err := subject{Owner: ch.Owner, claim: c, resource: resource, wanted: c.applied()}.differences(ctx)
	for _, d := range found {
		drift := plugins.Drift{Field: d.name, Wanted: d.text(d.wanted), Actual: d.text(d.actual), Remedy: plugins.InPlace}
		if wanted, actual := Unmarked(drift.Wanted), Unmarked(drift.Actual); wanted != actual {
			drift.Wanted, drift.Actual = d.text(wanted), d.text(actual)
		}
		if d.destroys {
			drift.Remedy = plugins.Replace
		}
		drifts = append(drifts, drift)
	}
	return drifts, err
}

func gone(kind *Kind, id string) []plugins.Drift {
	return []plugins.Drift{{Actual: fmt.Sprintf("%s %s is gone", kind.Name, id), Remedy: plugins.Replace}}
}
