package store

import (
	"slices"
	"strings"
)

// ranking keeps the members that come first in a query's order, in little memory.
type ranking struct {
	query Query
	kept  []member
	// worst, unless "", is a member after which none can be wanted.
	worst member
	// streak counts the last of kept that each came before the one offered before it.
	streak int
}

func (r *ranking) wanted() int { return r.query.Offset + r.query.Size }

func (r *ranking) compare(a, b member) int {
	if r.query.Descending {
		a, b = b, a
	}
	if r.query.ByID {
		a, b = a[stampLength:], b[stampLength:]
	}
	return strings.Compare(string(a), string(b))
}

func (r *ranking) offer(m member) {
	if r.wanted() == 0 || r.worst != "" && r.compare(m, r.worst) > 0 {
		return
	}
	if r.streak > 0 && r.compare(m, r.kept[len(r.kept)-1]) > 0 {
		r.streak = 0
	}
	r.streak++
	r.kept = append(r.kept, m)
	if len(r.kept) > 2*r.wanted()+1024 {
		// Where the newest is wanted first nearly all are in the streak, and need no sorting to be dropped.
		if r.streak > r.wanted() {
			r.kept = slices.Delete(r.kept, len(r.kept)-r.streak, len(r.kept)-r.wanted())
		}
		r.worst, r.streak = r.sorted()[r.wanted()-1], 0
	}
}

func (r *ranking) sorted() []member {
	slices.SortFunc(r.kept, r.compare)
	r.kept = r.kept[:min(len(r.kept), r.wanted())]
	return r.kept
}
