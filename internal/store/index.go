package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// indexTable holds a list for each value of each indexed field, in each tenant.
// A list's name is a salted digest, so that it gives no label away. Nothing in
// the table is sealed: it holds ids, times and counts.
//
//	#FIELD LIST           the list's length, which is the sum of its weights
//	LIST/TIME ID TENANT   a member's weight, which is 1 but in a list of sizes, states or events
const indexTable = "index"

// everyTenant has the lists of what is global.
const everyTenant = "*"

// term is one value of a field. Each record has the zero term.
type term struct{ field, value string }

// profile is what the index knows of a record.
type profile struct {
	tenant, id string
	created    time.Time
	visibility Visibility
	terms      []term
	// words are what it is searched for by, beside its id.
	words []string
	// weights and sizes are what the record weighs in further lists. Those of sizes are in order of id.
	weights, sizes map[term]int
}

// home returns whose lists hold the record, and as which member.
func (p profile) home() (tenant string, m member) {
	m = stamp(p.created.UnixMicro()) + member(join(p.id, p.tenant))
	if p.visibility == Global {
		return everyTenant, m
	}
	return p.tenant, m
}

// member names a record within a list. Members sort by time of creation.
type member string

const (
	stampLength = 14
	endOfTime   = 1<<(4*stampLength) - 1
)

func stamp(microseconds int64) member {
	return member(fmt.Sprintf("%0*x", stampLength, max(microseconds, 0)))
}

func (m member) time() int64 {
	microseconds, _ := strconv.ParseInt(string(m[:stampLength]), 16, 64)
	return microseconds
}

// id is the first part of an id that has several.
func (m member) id() string {
	id, _, _ := strings.Cut(string(m[stampLength:]), separator)
	return id
}

func (m member) tenant() string { return lastPart(string(m)) }

const (
	listNameLength  = 16
	fieldNameLength = 8
)

func (in indexView) digest(length int, parts ...string) string {
	sum := sha256.Sum256([]byte(in.v.salt + separator + join(parts...)))
	return base64.RawURLEncoding.EncodeToString(sum[:length*6/8])
}

func (in indexView) listName(kind, tenant string, t term) string {
	return in.digest(listNameLength, kind, tenant, t.field, t.value)
}

// lengthsOf is what the keys of the lengths of a field's lists begin with.
func (in indexView) lengthsOf(kind, tenant, field string) string {
	return "#" + in.digest(fieldNameLength, kind, tenant, field)
}

// indexed is a table whose records can be found by their fields.
type indexed[T any] struct {
	table[*T]
	profile func(*T) profile
	key     func(member) string
}

// place is where the index holds a record.
type place struct {
	term
	tenant string
	member member
	weight int
}

func (x indexed[T]) places(record *T) (places []place) {
	p := x.profile(record)
	tenant, m := p.home()
	slices.SortFunc(p.terms,
		func(a, b term) int { return cmp.Or(cmp.Compare(a.field, b.field), cmp.Compare(a.value, b.value)) })
	for _, t := range append(slices.Compact(p.terms), term{}) {
		places = append(places, place{t, tenant, m, 1})
	}
	for t, weight := range p.weights {
		places = append(places, place{t, tenant, m, weight})
	}
	for t, size := range p.sizes {
		places = append(places, place{t, tenant, stamp(0) + m[stampLength:], size})
	}
	return places
}

// move is how a transaction changes a record's places, and its caption.
type move struct {
	kind     string
	from, to []place
	was, is  caption
}

// set stores a record, or with nil removes it.
func (x indexed[T]) set(tx *Tx, key string, record *T) {
	m := tx.moves[join(x.name, key)]
	if m == nil {
		m = &move{kind: x.name}
		if old, err := x.get(&tx.View, key); err == nil {
			m.from, m.was = x.places(old), x.caption(old)
		} else if !errors.Is(err, ErrNotFound) {
			tx.fail(err)
		}
		tx.moves[join(x.name, key)] = m
	}
	m.to, m.is = nil, caption{}
	if record == nil {
		x.delete(tx, key)
		return
	}
	m.to, m.is = x.places(record), x.caption(record)
	x.put(tx, key, record)
}

// reindex writes only what has moved, which for most transactions is nothing.
func (tx *Tx) reindex() error {
	growth := map[string]int{}
	note := func(kind string, p place, by int) (key string) {
		list := tx.index().listName(kind, p.tenant, p.term)
		growth[tx.index().lengthsOf(kind, p.tenant, p.field)+list] += by
		return list + "/" + string(p.member)
	}
	for _, m := range tx.moves {
		tx.recaption(m.was, m.is)
		for _, p := range m.from {
			if !slices.Contains(m.to, p) {
				tx.writer.Delete(indexTable, note(m.kind, p, -p.weight))
			}
		}
		for _, p := range m.to {
			if !slices.Contains(m.from, p) {
				tx.writer.Put(indexTable, note(m.kind, p, p.weight), []byte(strconv.Itoa(p.weight)))
			}
		}
	}
	for key, by := range growth {
		if by == 0 {
			continue
		}
		length, err := tx.index().number(key)
		if err != nil {
			return err
		}
		if length+by > 0 {
			tx.writer.Put(indexTable, key, []byte(strconv.Itoa(length+by)))
		} else {
			tx.writer.Delete(indexTable, key)
		}
	}
	return tx.err
}

// number reads a length or a weight, which is 0 if it is not there.
func (in indexView) number(key string) (int, error) {
	data, err := in.v.reader.Get(indexTable, key)
	if data == nil {
		return 0, err
	}
	return strconv.Atoi(string(data))
}

// ascend visits a list's members from one on, until visit returns false.
func (in indexView) ascend(list string, from member, visit func(member) bool) error {
	return in.v.reader.Scan(indexTable, list+"/", list+"/"+string(from), func(key string, _ []byte) (bool, error) {
		return visit(member(key[len(list)+1:])), nil
	})
}

// descend visits the members made from low to before high, the newest first. A
// backend scans only forwards, so it halves the span until that holds few.
func (in indexView) descend(list string, low, high int64, visit func(member) bool) (more bool, err error) {
	const few = 128
	var found []member
	end, indivisible := stamp(high), high-low <= 1
	err = in.ascend(list, stamp(low), func(m member) bool {
		if m < end {
			found = append(found, m)
		}
		return m < end && (len(found) <= few || indivisible)
	})
	if err != nil {
		return false, err
	}
	if len(found) <= few || indivisible {
		slices.Reverse(found)
		return !slices.ContainsFunc(found, func(m member) bool { return !visit(m) }), nil
	}
	low = found[0].time()
	middle := low + (high-low)/2
	if now := time.Now().UnixMicro(); low < now && now < middle {
		middle = now
	}
	more, err = in.descend(list, middle, high, visit)
	if !more {
		return false, err
	}
	return in.descend(list, low, middle, visit)
}
