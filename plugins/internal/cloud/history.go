package cloud

import (
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

const historyPrefix = "openstack.history."

// history is what it takes to bring a resource back from updates, finished or not.
type history struct {
	// begun lists, by field, the values written since the claim was last brought up to date.
	begun Object
	// former holds what the cloud had chosen for the fields that an update first stated.
	former Object
}

func (c claim) historyKey() string { return historyPrefix + c.Kind.Name + "/" + c.Part }

func (u Updater) historyOf(c claim) history {
	stored := AsObject(u.Instance.Private[c.historyKey()])
	if stored.ID() != c.ID { // it is that of a resource which has been made anew
		stored = nil
	}
	return history{begun: with(stored.Object("begun"), nil), former: with(stored.Object("former"), nil)}
}

func (s subject) storeHistory() {
	delete(s.Instance.Private, s.historyKey())
	if len(s.begun)+len(s.former) > 0 {
		s.Instance.Private[s.historyKey()] = value.CloneMap(map[string]any{
			"id": s.ID, "begun": map[string]any(s.begun), "former": map[string]any(s.former),
		})
	}
}

// writing commits the intent to mend differences, and then calls write.
func (s subject) writing(ctx context.Context, differences []difference, write func() error) error {
	earlier, noted := maps.Clone(s.begun), false
	for _, d := range differences {
		wanted, asked := s.wanted[d.name]
		if slices.ContainsFunc(s.begun.List(d.name), func(v any) bool { return value.Equal(v, wanted) }) {
			continue
		}
		_, wasAsked := s.applied()[d.name]
		if _, known := s.former[d.name]; d.returns && asked && !wasAsked && !known {
			s.former[d.name] = d.actual
		}
		s.begun[d.name], noted = append(slices.Clone(s.begun.List(d.name)), wanted), true
	}
	// A new resource has nothing to go back to.
	if noted && s.Call.Operation != CreateOperation {
		s.storeHistory()
		if err := s.Call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
	}
	err := write()
	// Only a field that cannot be read depends on knowing that nothing was written.
	if d := differences[0]; d.blind && (hadNoEffect(err) || IsFatal(err)) {
		s.begun[d.name] = earlier[d.name]
		if earlier[d.name] == nil {
			delete(s.begun, d.name)
		}
		s.storeHistory()
	}
	return err
}

// askedBefore returns all that we may have put in a field.
func (s subject) askedBefore(name string) (all any, asked bool) {
	all, asked = s.applied()[name]
	for _, v := range s.begun.List(name) {
		asked = true
		if AsObject(v) != nil {
			all = map[string]any(with(AsObject(all), AsObject(v)))
		} else if asList(v) != nil {
			all = slices.Concat(asList(all), without(asList(v), asList(all)))
		}
	}
	return all, asked
}

// changes tells whether another value has been asked of a field than now is.
func (s subject) changes(name string) bool {
	differs := func(v any) bool { return !matches(s.wanted[name], v) }
	return differs(s.applied()[name]) || slices.ContainsFunc(s.begun.List(name), differs)
}

// achieve records that a field holds what is wanted, while others may not yet.
func (s subject) achieve(name string) error {
	c := s.claims.get(s.Slot)
	c.Applied = value.Map(with(c.applied(), Object{name: s.wanted[name]}))
	delete(s.begun, name)
	s.storeHistory()
	return s.claims.put(c)
}
