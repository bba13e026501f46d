package cloud

import (
	"context"
	"log/slog"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// specsField holds the fields of a Neutron resource that we know nothing about,
// such as those of extensions. The cloud may hide them, change them itself or
// refuse to, so each is sent only when it is asked to change.
const specsField = "specs"

// NoteSpecs records the specs with which a slot's resource was created.
func (u Updater) NoteSpecs(slot Slot, specs Object) error {
	c := u.claims.get(slot)
	c.Applied = value.Map(with(c.applied(), Object{specsField: map[string]any(with(specs, nil))}))
	return u.claims.put(c)
}

// ChangeSpecs sends those that have changed. One that an update has added, and
// that is now left out, gets its former value back if the cloud allows.
func (u Updater) ChangeSpecs(ctx context.Context, slot Slot, resource, specs Object) error {
	s := u.subject(u.claims.get(slot), resource, nil)
	former := with(s.former.Object(specsField), nil)
	for key := range specs {
		_, wasAsked := s.applied().Object(specsField)[key]
		_, known := former[key]
		if actual, shown := resource[key]; shown && !wasAsked && !known && !matches(specs[key], actual) {
			former[key] = actual
		}
	}
	for key, actual := range maps.Clone(former) {
		if _, asked := specs[key]; asked {
			continue
		}
		if !value.Equal(actual, resource[key]) {
			if _, err := u.Update(ctx, slot.Kind, s.ID, Object{key: actual}); IsFatal(err) {
				u.Call.Engine.Log(slog.LevelWarn, key+" stays as it is: "+err.Error())
			} else if err != nil {
				return err
			}
		}
		delete(former, key)
	}
	s.former[specsField] = map[string]any(former)
	if len(former) == 0 {
		delete(s.former, specsField)
	}
	s.storeHistory()
	return u.Apply(ctx, slot, resource, specsField, map[string]any(with(specs, nil)))
}

func readSpecs(_ context.Context, s subject) (any, error) {
	applied, wanted := s.applied().Object(specsField), s.wanted.Object(specsField)
	actual := map[string]any(with(wanted, nil))
	for key, item := range wanted {
		changed := !value.Equal(item, applied[key])
		if current, shown := s.resource[key]; shown && (changed || s.begun[specsField] != nil) {
			actual[key] = current
		} else if changed && applied != nil {
			actual[key] = applied[key]
		}
	}
	return actual, nil
}

func writeSpecs(ctx context.Context, s subject, wanted, actual any) error {
	changes := with(AsObject(wanted), nil)
	maps.DeleteFunc(changes, func(key string, item any) bool { return matches(item, AsObject(actual)[key]) })
	_, err := s.Update(ctx, s.Kind, s.ID, changes)
	return err
}
