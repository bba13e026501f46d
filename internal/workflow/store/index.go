package store

import (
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
//	LIST#                 the list's length
//	LIST/TIME ID TENANT   a member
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
}

// member names a record within a list. Members sort by time of creation.
type member string

const stampLength = 14

func stamp(microseconds int64) member {
	return member(fmt.Sprintf("%0*x", stampLength, max(microseconds, 0)))
}

func (m member) time() int64 {
	microseconds, _ := strconv.ParseInt(string(m[:stampLength]), 16, 64)
	return microseconds
}

func (m member) id() string {
	return string(m[stampLength:strings.LastIndexByte(string(m), separator[0])])
}
func (m member) tenant() string { return lastPart(string(m)) }

func (v *View) listName(kind, tenant string, t term) string {
	digest := sha256.Sum256([]byte(join(v.salt, kind, tenant, t.field, t.value)))
	return base64.RawURLEncoding.EncodeToString(digest[:12])
}

// indexed is a table whose records can be found by their fields.
type indexed[T any] struct {
	table[*T]
	profile func(*T) profile
	key     func(member) string
}

// places are the keys under which the index holds a record.
func (x indexed[T]) places(v *View, record *T) (keys []string) {
	p := x.profile(record)
	tenant, m := p.tenant, string(stamp(p.created.UnixMicro()))+join(p.id, p.tenant)
	if p.visibility == Global {
		tenant = everyTenant
	}
	for _, t := range append(p.terms, term{}) {
		keys = append(keys, v.listName(x.name, tenant, t)+"/"+m)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// move is how a transaction changes a record's places.
type move struct{ from, to []string }

// set stores a record, or with nil removes it.
func (x indexed[T]) set(tx *Tx, key string, record *T) {
	m := tx.moves[join(x.name, key)]
	if m == nil {
		m = &move{}
		if old, err := x.get(&tx.View, key); err == nil {
			m.from = x.places(&tx.View, old)
		} else if !errors.Is(err, ErrNotFound) {
			tx.fail(err)
		}
		tx.moves[join(x.name, key)] = m
	}
	if m.to = nil; record == nil {
		x.delete(tx, key)
		return
	}
	m.to = x.places(&tx.View, record)
	x.put(tx, key, record)
}

// reindex writes only what has moved, which for most transactions is nothing.
func (tx *Tx) reindex() error {
	growth := map[string]int{}
	note := func(place string, by int) {
		list, _, _ := strings.Cut(place, "/")
		growth[list+"#"] += by
	}
	for _, m := range tx.moves {
		for _, place := range m.from {
			if !slices.Contains(m.to, place) {
				tx.writer.Delete(indexTable, place)
				note(place, -1)
			}
		}
		for _, place := range m.to {
			if !slices.Contains(m.from, place) {
				tx.writer.Put(indexTable, place, []byte{1})
				note(place, 1)
			}
		}
	}
	for key, by := range growth {
		data, err := tx.reader.Get(indexTable, key)
		if err != nil {
			return err
		}
		if count, _ := strconv.Atoi(string(data)); count+by > 0 {
			tx.writer.Put(indexTable, key, []byte(strconv.Itoa(count+by)))
		} else {
			tx.writer.Delete(indexTable, key)
		}
	}
	return nil
}

func (v *View) length(list string) (int, error) {
	data, err := v.reader.Get(indexTable, list+"#")
	if data == nil {
		return 0, err
	}
	return strconv.Atoi(string(data))
}

// ascend visits a list's members from one on, until visit returns false.
func (v *View) ascend(list string, from member, visit func(member) bool) error {
	return v.reader.Scan(indexTable, list+"/", list+"/"+string(from), func(key string, _ []byte) (bool, error) {
		return visit(member(key[len(list)+1:])), nil
	})
}

// descend visits the members made from low to before high, the newest first. A
// backend scans only forwards, so it halves the span until that holds few.
func (v *View) descend(list string, low, high int64, visit func(member) bool) (more bool, err error) {
	const few = 128
	var found []member
	end, indivisible := stamp(high), high-low <= 1
	err = v.ascend(list, stamp(low), func(m member) bool {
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
	if more, err = v.descend(list, middle, high, visit); !more {
		return false, err
	}
	return v.descend(list, low, middle, visit)
}
