package store

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// Query selects a page from the indexes. It decodes no record but the page's.
type Query struct {
	Scopes []Scope
	// Where keeps what passes all its filters.
	Where []Filter
	// IDs, unless empty, keeps those alone, and Search those whose id holds it in any case.
	IDs    []string
	Search string
	// Mentions is a Search that also looks in display names, labels, and a schedule's deployment and workflow.
	Mentions string
	// Since and Before bound the time of creation, unless they are zero.
	Since, Before time.Time
	// The order is that of creation, unless ByID.
	ByID, Descending bool
	Offset, Size     int
}

// All is the Size that leaves nothing out.
const All = math.MaxInt32

// Scope is a tenant's records, and the global ones.
type Scope struct {
	Tenant string
	// Viewer, unless "", is a user from whom what others keep private is left out.
	Viewer string
}

// Filter keeps the records whose indexed field has one of the values.
type Filter struct {
	Field  string
	Values []string
}

// everything passes the zero term.
var everything = Filter{Values: []string{""}}

// Where returns the query for all of a tenant's records that have a value.
func Where(tenant, field, value string) Query {
	return Query{Scopes: []Scope{{Tenant: tenant}}, Where: []Filter{{field, []string{value}}}, Size: All}
}

// union is the lists that hold what passes a filter.
type union struct {
	field  string
	lists  []string
	length int
}

func (in indexView) unionOf(kind string, scopes []Scope, f Filter) (u union, err error) {
	u.field = f.Field
	for _, scope := range append(slices.Clip(scopes), Scope{Tenant: everyTenant}) {
		lengths := in.lengthsOf(kind, scope.Tenant, f.Field)
		for _, value := range slices.Compact(slices.Sorted(slices.Values(f.Values))) {
			list := in.listName(kind, scope.Tenant, term{f.Field, value})
			length, err := in.number(lengths + list)
			if err != nil {
				return u, err
			}
			if length > 0 {
				u.lists, u.length = append(u.lists, list), u.length+length
			}
		}
	}
	return u, nil
}

// members returns those of some lists, in order.
func (in indexView) members(lists ...string) ([]member, error) {
	return in.membersOf(union{lists: lists})
}

func (in indexView) membersOf(u union) (all []member, err error) {
	all, lists := make([]member, 0, u.length), u.lists
	for i := 0; i < len(lists) && err == nil; i++ {
		err = in.ascend(lists[i], "", func(m member) bool {
			all = append(all, m)
			return true
		})
	}
	if len(lists) > 1 {
		slices.Sort(all)
	}
	return all, err
}

// withheld returns the private records that the scopes' viewers do not own.
func (in indexView) withheld(kind string, scopes []Scope) (others []member, err error) {
	for _, scope := range scopes {
		if scope.Viewer == "" {
			continue
		}
		private, err := in.members(in.listName(kind, scope.Tenant, term{"visibility", string(Private)}))
		if err != nil {
			return nil, err
		}
		own, err := in.members(in.listName(kind, scope.Tenant, term{privateTo, scope.Viewer}))
		if err != nil {
			return nil, err
		}
		others = append(others, slices.DeleteFunc(private, func(m member) bool { return has(own, m) })...)
	}
	slices.Sort(others)
	return others, nil
}

func has[T cmp.Ordered](sorted []T, item T) bool {
	_, found := slices.BinarySearch(sorted, item)
	return found
}

// find returns a page, and how many records all pages hold. It leaves out
// without, which is sorted.
func (x indexed[T]) find(v *View, q Query, without []member) (page []*T, total int, err error) {
	found, total, err := x.locate(v, q, without)
	for i := 0; i < len(found) && err == nil; i++ {
		var record *T
		if record, err = x.get(v, x.key(found[i])); err == nil {
			page = append(page, record)
		}
	}
	return page, total, err
}

// ids returns those of a page.
func (x indexed[T]) ids(v *View, q Query, without []member) ([]string, error) {
	found, _, err := x.locate(v, q, without)
	ids := make([]string, len(found))
	for i, m := range found {
		ids[i] = m.id()
	}
	return ids, err
}

// locate is find that reads only the index.
func (x indexed[T]) locate(v *View, q Query, without []member) (page []member, total int, err error) {
	var unions []union
	q.IDs = slices.Sorted(slices.Values(q.IDs))
	if len(q.Where) == 0 {
		q.Where = []Filter{everything}
	}
	for _, f := range q.Where {
		u, err := v.index().unionOf(x.name, q.Scopes, f)
		if err != nil || u.length == 0 {
			return nil, 0, err
		}
		unions = append(unions, u)
	}
	slices.SortFunc(unions, func(a, b union) int { return a.length - b.length })
	if unions, without, err = v.index().invert(x.name, q.Scopes, unions, without); err != nil {
		return nil, 0, err
	}
	mentions, err := x.mentioning(v, q)
	if err != nil {
		return nil, 0, err
	}
	best := ranking{query: q}
	if len(unions) == 1 && len(without)+len(q.IDs) == 0 && q.Search+q.Mentions == "" && q.Since.IsZero() &&
		q.Before.IsZero() && !q.ByID {
		total, err = unions[0].length, v.index().readEnds(unions[0], &best)
	} else {
		total, err = v.index().intersect(unions, without, mentions, &best)
	}
	found := best.sorted()
	return found[min(best.query.Offset, len(found)):], total, err
}

// invert trades each union that holds nearly all records for the few that it
// lacks, which it adds to without. Most deployments have one status, and most
// executions another. The first union is the shortest, and stays.
func (in indexView) invert(kind string, scopes []Scope, unions []union, without []member) ([]union, []member, error) {
	if len(unions) == 1 {
		return unions, without, nil
	}
	all, err := in.unionOf(kind, scopes, everything)
	kept := unions[:1:1]
	for _, u := range unions[1:] {
		lacking := all.length - u.length
		if err != nil || slices.Contains(listFields, u.field) || lacking > min(u.length/4, unions[0].length) {
			kept = append(kept, u)
			continue
		}
		var lists []string
		var others []member
		if lists, err = in.listsOf(kind, scopes, u.field, All); err == nil {
			slices.Sort(u.lists)
			others, err = in.members(slices.DeleteFunc(lists, func(list string) bool { return has(u.lists, list) })...)
		}
		without = slices.Concat(without, others)
		slices.Sort(without)
	}
	return kept, without, err
}

// listsOf returns the list of each value that a field has, and stops once they are more than limit.
func (in indexView) listsOf(kind string, scopes []Scope, field string, limit int) (lists []string, err error) {
	scopes = append(slices.Clip(scopes), Scope{Tenant: everyTenant})
	for i := 0; i < len(scopes) && err == nil; i++ {
		lengths := in.lengthsOf(kind, scopes[i].Tenant, field)
		err = in.v.reader.Scan(indexTable, lengths, "", func(key string, _ []byte) (bool, error) {
			lists = append(lists, key[len(lengths):])
			return len(lists) <= limit, nil
		})
	}
	return lists, err
}

// readEnds takes from each list only as many as may be on the page or before it.
func (in indexView) readEnds(u union, best *ranking) (err error) {
	skip := 0
	if len(u.lists) == 1 { // its order is the page's, so what comes before need not be ranked
		skip, best.query.Offset = best.query.Offset, 0
	}
	for i := 0; i < len(u.lists) && err == nil; i++ {
		taken := 0
		take := func(m member) bool {
			if skip > 0 {
				skip--
				return true
			}
			best.offer(m)
			taken++
			return taken < best.wanted()
		}
		if best.query.Descending {
			_, err = in.descend(u.lists[i], 0, endOfTime, take)
		} else {
			err = in.ascend(u.lists[i], "", take)
		}
	}
	return err
}

// intersect counts what a query keeps. Of its unions, the shortest first, it holds
// the short ones in memory, walks the next, and looks members up in the far longer.
func (in indexView) intersect(
	unions []union, without []member, mentions func(member) bool, best *ranking,
) (total int, err error) {
	// probeCost is how many members can be scanned in the time of one look-up.
	const probeCost = 16
	var scanned [][]member
	walked := 0
	for walked+1 < len(unions) && unions[walked+1].length <= probeCost*unions[0].length {
		walked++
	}
	probed := unions[walked+1:]
	for _, u := range unions[:walked] {
		all, err := in.membersOf(u)
		if err != nil {
			return 0, err
		}
		scanned = append(scanned, all)
	}
	q := best.query
	search, end := strings.ToLower(q.Search), stamp(q.Before.UnixMicro())
	for _, list := range unions[walked].lists {
		ahead := slices.Clone(scanned)
		scanErr := in.ascend(list, stamp(q.Since.UnixMicro()), func(m member) bool {
			if !q.Before.IsZero() && m >= end {
				return false
			}
			keep := advance(ahead, m) && (search == "" || strings.Contains(strings.ToLower(m.id()), search)) &&
				(len(q.IDs) == 0 || has(q.IDs, m.id())) && !has(without, m) && mentions(m)
			for i := 0; i < len(probed) && keep; i++ {
				keep, err = in.holds(probed[i], m)
			}
			if keep {
				best.offer(m)
				total++
			}
			return err == nil
		})
		if err = cmp.Or(err, scanErr); err != nil {
			break
		}
	}
	return total, err
}

// advance drops what comes before m from sorted lists, and tells whether all have it.
func advance(lists [][]member, m member) bool {
	for i := range lists {
		for len(lists[i]) > 0 && lists[i][0] < m {
			lists[i] = lists[i][1:]
		}
		if len(lists[i]) == 0 || lists[i][0] != m {
			return false
		}
	}
	return true
}

func (in indexView) holds(u union, m member) (bool, error) {
	for _, list := range u.lists {
		if data, err := in.v.reader.Get(indexTable, list+"/"+string(m)); data != nil || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}
