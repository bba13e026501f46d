package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// difference is a field that does not hold what it should.
type difference struct {
	field
	name           string
	wanted, actual any
}

func (s subject) differences(ctx context.Context) ([]difference, error) {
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
			if actual = nil; !s.changes(name) || s.rebuilt() { // a rebuild writes all that is blind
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
func (o Owner) Drift(ctx context.Context) ([]plugins.Drift, error) {
	drifts := []plugins.Drift{}
	for _, c := range o.made() {
		found, err := o.driftOf(ctx, c)
		if err != nil || len(found) == 1 && found[0].Field == "" {
			return found, err
		}
		drifts = append(drifts, found...)
	}
	missing, err := o.missingLinks(ctx)
	for _, link := range missing {
		drifts = append(drifts, plugins.Drift{Field: link.what, Wanted: "there", Actual: "gone", Remedy: plugins.InPlace})
	}
	return drifts, err
}

// made lists the claims whose resources have been created.
func (o Owner) made() []claim {
	return slices.DeleteFunc(o.claims(), func(c claim) bool { return c.id == "" })
}

func (o Owner) driftOf(ctx context.Context, c claim) (drifts []plugins.Drift, err error) {
	resource, err := o.owned(ctx, c)
	switch {
	case err != nil:
		return nil, err
	case resource == nil && c.Part != "":
		return []plugins.Drift{{Field: c.Kind.Name + " " + c.id, Wanted: "there", Actual: "gone", Remedy: plugins.InPlace}}, nil
	case resource == nil:
		return gone(c.Kind, c.id), nil
	}
	if status := resource.Text(c.Kind.statusField); slices.Contains(c.Kind.failed, status) {
		return []plugins.Drift{{Field: "status", Wanted: c.Kind.ready[0], Actual: status, Remedy: plugins.Replace}}, nil
	} else if c.Kind.isHalted(resource) {
		drifts = append(drifts, plugins.Drift{Field: "status", Wanted: Running.status, Actual: status, Remedy: plugins.InPlace})
	}
	found, err := subject{Owner: o, claim: c, resource: resource, wanted: c.applied}.differences(ctx)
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

// Existence is Drift for a resource that others have made, and of which nothing is asked.
func (c *Client) Existence(ctx context.Context, kind *Kind, id string) ([]plugins.Drift, error) {
	_, err := c.Get(ctx, kind, id)
	if IsGone(err) {
		return gone(kind, id), nil
	}
	return []plugins.Drift{}, err
}

func gone(kind *Kind, id string) []plugins.Drift {
	return []plugins.Drift{{Actual: fmt.Sprintf("%s %s is gone", kind.Name, id), Remedy: plugins.Replace}}
}

func (o Owner) missingLinks(ctx context.Context) (missing []Link, err error) {
	for _, link := range o.links() {
		state, err := link.look(ctx, o.Client)
		if IgnoreGone(err) != nil {
			return nil, err
		}
		if state == absent {
			missing = append(missing, link)
		}
	}
	return missing, nil
}

// Converge changes a slot's resource in place to what body, a request to create
// it, describes. It returns the resource once it is so, and a wait until then.
func (o Owner) Converge(ctx context.Context, slot Slot, body Object) (Object, error) {
	c := o.load(slot)
	if c.id == "" {
		return nil, plugins.Fatalf("the %s has not been created", slot.Kind.Name)
	}
	resource, err := o.owned(ctx, c)
	if err != nil {
		return nil, err
	} else if resource == nil {
		return nil, plugins.Fatalf("%s %s is gone: heal it, or update with a check for drift", slot.Kind.Name, c.id)
	}
	if err := o.bindMark(ctx, slot, resource); err != nil {
		return nil, err
	}
	slot.Kind.mark.stamp(body, o.mark(slot))
	wanted, err := slot.Kind.wish(body)
	if err != nil {
		return nil, err
	}
	s := o.subject(c, resource, wanted)
	if s.body = body; s.failedRebuild() {
		return nil, rebuild(ctx, s, nil, nil)
	}
	if err := o.awaitIdle(ctx, slot.Kind, resource); err != nil {
		return nil, err
	}
	changed, err := s.mendAndRestore(ctx)
	if err != nil {
		return nil, err
	}
	for name, f := range slot.Kind.fields {
		if kept, has := c.applied[name]; has && f.apart {
			wanted[name] = kept
		} else if !f.apart {
			delete(s.begun, name)
		}
	}
	c.applied = wanted
	o.store(c)
	s.storeHistory()
	if slot.Kind == Server {
		return o.SetPower(ctx, c.id, Running)
	} else if !changed {
		return resource, nil
	}
	if resource, err = o.Get(ctx, slot.Kind, c.id); err != nil {
		return nil, err
	}
	return resource, o.awaitIdle(ctx, slot.Kind, resource)
}

// Apply sets one of the fields that no create request takes, such as Neutron's tags.
func (o Owner) Apply(ctx context.Context, slot Slot, resource Object, name string, wanted any) error {
	wish, err := slot.Kind.wish(Object{name: wanted})
	if err != nil {
		return err
	}
	s := o.subject(o.load(slot), resource, wish)
	s.only = name
	if _, err = s.mend(ctx); err == nil {
		s.achieve(name)
	}
	return err
}

// mendAndRestore also gives their former values to the fields that are no longer
// asked for. Nobody asks for those, so the cloud may refuse them.
func (s subject) mendAndRestore(ctx context.Context) (changed bool, err error) {
	restored := maps.Clone(s.former)
	maps.DeleteFunc(restored, func(name string, _ any) bool {
		_, asked := s.wanted[name]
		return asked || !s.Kind.fields[name].returns
	})
	whole := s
	whole.wanted = with(s.wanted, restored)
	if changed, err = whole.mend(ctx); IsFatal(err) && len(restored) > 0 {
		refused := err
		if changed, err = s.mend(ctx); err == nil {
			names := strings.Join(slices.Sorted(maps.Keys(restored)), ", ")
			s.Call.Engine.Log(slog.LevelWarn, fmt.Sprintf("%s stays as it is: %v", names, refused))
		}
	}
	if err == nil {
		maps.DeleteFunc(s.former, func(name string, _ any) bool { _, done := restored[name]; return done })
	}
	return changed, err
}

func (s subject) mend(ctx context.Context) (changed bool, err error) {
	found, err := s.differences(ctx)
	if err != nil {
		return false, err
	}
	// Data is destroyed only for a change that was asked for, and so previewed.
	found = slices.DeleteFunc(found, func(d difference) bool {
		return d.destroys && (!s.Call.MayDestroy || !d.blind && (s.applied[d.name] == nil || !s.changes(d.name)))
	})
	var plain, own, late []difference
	changes := Object{}
	for _, d := range found {
		if note := "changing " + s.id + " " + d.name; s.Call.Memo[note] == nil && !d.apart {
			s.Call.Memo[note] = true
			s.Call.Engine.Log(slog.LevelInfo, fmt.Sprintf("changing %s of %s", d.name, s.Kind.describe(s.resource)))
		}
		switch {
		case d.late:
			late = append(late, d)
		case d.write != nil:
			own = append(own, d)
		default:
			plain, changes[d.name] = append(plain, d), d.wanted
			if companion := s.wanted[d.with]; companion != nil {
				changes[d.with] = companion
			}
		}
	}
	if len(plain) > 0 {
		err = s.writing(ctx, plain, func() error {
			_, err := s.Update(ctx, s.Kind, s.id, changes)
			return err
		})
	}
	for _, d := range append(own, late...) {
		if err == nil {
			err = s.writing(ctx, []difference{d}, func() error { return d.write(ctx, s, d.wanted, d.actual) })
		}
	}
	return len(found) > 0, err
}

// awaitIdle returns a wait while the cloud is still working on a resource.
func (o Owner) awaitIdle(ctx context.Context, kind *Kind, resource Object) error {
	switch kind {
	case Server:
		return o.awaitServer(ctx, resource)
	case Image: // it may stay queued for good
		return nil
	}
	return kind.Ready(resource)
}

// Relink makes the instance's links again, but for those that have lost an end.
func (o Owner) Relink(ctx context.Context) error {
	for _, link := range o.links() {
		if err := IgnoreGone(o.Establish(ctx, link)); err != nil {
			return err
		}
	}
	return nil
}
