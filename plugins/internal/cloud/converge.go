package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Updater changes an instance's resources in place.
type Updater struct{ Owner }

// Updates returns the part that brings resources to what is wanted of them.
func (o Owner) Updates() Updater { return Updater{o} }

// Converge changes a slot's resource in place to what body, a request to create
// it, describes. It returns the resource once it is so, and a wait until then.
func (u Updater) Converge(ctx context.Context, slot Slot, body Object) (Object, error) {
	c := u.claims.get(slot)
	if c.ID == "" {
		return nil, plugins.Fatalf("the %s has not been created", slot.Kind.Name)
	}
	resource, err := u.owned(ctx, c)
	if err != nil {
		return nil, err
	} else if resource == nil {
		return nil, plugins.Fatalf("%s %s is gone: heal it, or update with a check for drift", slot.Kind.Name, c.ID)
	}
	if err := u.bindMark(ctx, slot, resource); err != nil {
		return nil, err
	}
	slot.Kind.mark.stamp(body, u.mark(slot))
	wanted, err := slot.Kind.wish(c.inherit(body))
	if err != nil {
		return nil, err
	}
	s := u.subject(c, resource, wanted)
	s.body = body
	if s.failedRebuild() {
		return nil, rebuild(ctx, s, nil, nil)
	}
	if err := u.awaitIdle(ctx, slot.Kind, resource); err != nil {
		return nil, err
	}
	changed, err := s.mendAndRestore(ctx)
	if err != nil {
		return nil, err
	}
	for name, f := range slot.Kind.fields {
		if kept, has := c.applied()[name]; has && f.apart {
			wanted[name] = kept
		} else if !f.apart {
			delete(s.begun, name)
		}
	}
	c.Applied = value.Map(wanted)
	if err := u.claims.put(c); err != nil {
		return nil, err
	}
	s.storeHistory()
	if slot.Kind == Server && !u.sparesDrift() {
		return u.Servers().SetPower(ctx, c.ID, Running)
	} else if !changed {
		return resource, nil
	}
	if resource, err = u.Get(ctx, slot.Kind, c.ID); err != nil {
		return nil, err
	}
	return resource, u.awaitIdle(ctx, slot.Kind, resource)
}

func (o Owner) sparesDrift() bool { return o.Call.Update != nil && o.Call.Update.SparesDrift }

// Apply sets one of the fields that no create request takes, such as Neutron's tags.
func (u Updater) Apply(ctx context.Context, slot Slot, resource Object, name string, wanted any) error {
	wish, err := slot.Kind.wish(Object{name: wanted})
	if err != nil {
		return err
	}
	s := u.subject(u.claims.get(slot), resource, wish)
	s.only = name
	if u.Adopting() {
		return s.achieve(name)
	}
	if _, err := s.mend(ctx); err != nil {
		return err
	}
	return s.achieve(name)
}

// ClearWithdrawn puts a blank into body for each of those fields that was asked for and no longer is.
// A rollback leaves out the ones for which the cloud's own earlier choice is known, and so gives that back.
func (u Updater) ClearWithdrawn(slot Slot, body, blanks Object) {
	s := u.subject(u.claims.get(slot), nil, nil)
	rollsBack := u.Call.Update != nil && u.Call.Update.Returns != 0
	for name, blank := range blanks {
		_, asked := body[name]
		_, wasAsked := s.askedBefore(name)
		if _, chosen := s.former[name]; wasAsked && !asked && (!rollsBack || !chosen) {
			body[name] = blank
			delete(s.former, name)
			s.storeHistory()
		}
	}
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
	// A resource is restarted only as previewed, and data is destroyed only for a change that was asked for too.
	found = slices.DeleteFunc(found, func(d difference) bool {
		return d.interrupts && s.sparesDrift() && !s.changes(d.name) ||
			d.destroys && (!s.Call.MayDestroy || !d.blind && (s.applied()[d.name] == nil || !s.changes(d.name)))
	})
	var plain, own, late []difference
	changes := Object{}
	for _, d := range found {
		if note := "changing " + s.ID + " " + d.name; s.Call.Memo[note] == nil && !d.apart {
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
			_, err := s.Update(ctx, s.Kind, s.ID, changes)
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
func (u Updater) awaitIdle(ctx context.Context, kind *Kind, resource Object) error {
	switch kind {
	case Server:
		return u.awaitServer(ctx, resource)
	case Image: // it may stay queued for good
		return nil
	}
	return kind.Ready(resource)
}
