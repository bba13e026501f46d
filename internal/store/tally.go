package store

import "slices"

// Tally counts the records that have one value of a field, and Within those by the next field.
type Tally struct {
	Value  string
	Count  int
	Within []Tally
}

// mostTallies bounds the queries that one count makes.
const mostTallies = 1000

// Tally counts what q keeps by some of the BlueprintFields, in order of
// value. It returns nil where there are so many values that it is better to read the records.
func (in BlueprintView) Tally(q Query, fields []string) ([]Tally, error) {
	return blueprints.tally(in.v, q, fields, in.v.index().withheld)
}

// Tally is as TallyBlueprints.
func (in DeploymentView) Tally(q Query, fields []string) ([]Tally, error) {
	return deployments.tally(in.v, q, fields, in.v.index().withheld)
}

// Tally is as TallyBlueprints.
func (in ExecutionView) Tally(q Query, fields []string) ([]Tally, error) {
	return executions.tally(in.v, q, fields, in.v.index().ofPrivate)
}

func (x indexed[T]) tally(
	v *View, q Query, fields []string, hidden func(kind string, scopes []Scope) ([]member, error),
) ([]Tally, error) {
	var splits []Filter
	room := mostTallies
	for _, field := range fields {
		values, err := x.values(v, q.Scopes, field, room)
		if len(values) == 0 || err != nil {
			return nil, err
		}
		splits, room = append(splits, Filter{field, values}), room/len(values)
	}
	without, err := hidden(x.name, q.Scopes)
	if err != nil {
		return nil, err
	}
	q.ByID, q.Descending, q.Offset, q.Size = false, false, 0, 0
	return x.countBy(v, q, without, splits)
}

func (x indexed[T]) countBy(v *View, q Query, without []member, splits []Filter) (tallies []Tally, err error) {
	for _, value := range splits[0].Values {
		part, t := q, Tally{Value: value}
		part.Where = append(slices.Clip(q.Where), Filter{splits[0].Field, []string{value}})
		if _, t.Count, err = x.find(v, part, without); err == nil && t.Count > 0 && len(splits) > 1 {
			t.Within, err = x.countBy(v, part, without, splits[1:])
		}
		if err != nil {
			return nil, err
		}
		if t.Count > 0 {
			tallies = append(tallies, t)
		}
	}
	return tallies, nil
}

// values returns those that a field has, or nil if they are more than limit. A
// list's name does not tell its value, so that is read from its first member.
func (x indexed[T]) values(v *View, scopes []Scope, field string, limit int) (values []string, err error) {
	lists, err := v.index().listsOf(x.name, scopes, field, limit)
	if len(lists) > limit || err != nil {
		return nil, err
	}
	for _, list := range lists {
		var key string
		if err := v.index().ascend(list, "", func(m member) bool { key = x.key(m); return false }); err != nil {
			return nil, err
		}
		record, err := x.get(v, key)
		if err != nil {
			return nil, err
		}
		for _, t := range x.profile(record).terms {
			if t.field == field {
				values = append(values, t.value)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values), nil
}
