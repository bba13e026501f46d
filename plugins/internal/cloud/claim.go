package cloud

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const claimPrefix = "openstack.claim."

// claim is the durable record of a slot. It exists from before the first
// request, so an instance without one has nothing in the cloud.
type claim struct {
	// Slot is stored as the name of the private property.
	Slot `json:"-"`
	ID   string `json:"id,omitempty"`
	// Place is where it was asked for, or "" if that is not known.
	Place string `json:"place,omitempty"`
	// Queries are the listings that show whatever the requests so far created.
	Queries []string `json:"queries,omitempty"`
	// Sent is the time of a request whose outcome is not recorded.
	Sent time.Time `json:"sent,omitzero"`
	// Doubt is the time of the last request that may yet land.
	Doubt time.Time `json:"doubt,omitzero"`
	// Removed says that whatever carries the mark is to be deleted.
	Removed bool `json:"removed"`
	// Applied holds the changeable fields as they were last asked for.
	Applied value.Map `json:"applied,omitzero"`
	// Unmarked is the likeness of an adopted resource that does not carry our mark.
	Unmarked string `json:"unmarked,omitempty"`
	// Inherited is by the name of the field.
	Inherited map[string]inheritance `json:"inherited,omitempty"`
}

func (c claim) applied() Object { return Object(c.Applied) }

func (s Slot) key() string { return claimPrefix + s.Kind.Name + "/" + s.Part }

// ledger keeps an instance's claims in its private properties. It decodes them
// all before anything is done, as a claim that passed for absent would have its
// resource made twice, or left behind.
type ledger struct {
	instance *plugins.Instance
	byKey    map[string]claim
}

// read must be called first, and after each refresh of the instance.
func (l *ledger) read() error {
	l.byKey = map[string]claim{}
	for key, stored := range l.instance.Private {
		rest, isClaim := strings.CutPrefix(key, claimPrefix)
		name, part, _ := strings.Cut(rest, "/")
		kind := kindNamed(name)
		if !isClaim || kind == nil {
			continue
		}
		c := claim{Slot: Slot{kind, part}}
		if err := c.decode(stored); err != nil {
			return plugins.Fatalf("the record of the %s is damaged: %w", name, err)
		}
		l.byKey[key] = c
	}
	return nil
}

func (c *claim) decode(stored any) error {
	fields := AsObject(stored)
	if fields == nil {
		return errors.New("it is not a mapping")
	}
	data, err := json.Marshal(value.Map(fields))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, c)
}

// get returns an empty claim for a slot that has none.
func (l *ledger) get(slot Slot) claim {
	c := l.byKey[slot.key()]
	c.Slot = slot
	return c
}

func (l *ledger) put(c claim) error {
	c.Sent, c.Doubt = c.Sent.UTC(), c.Doubt.UTC()
	stored, err := value.From(c)
	if err != nil {
		return plugins.Fatalf("recording the %s: %w", c.Kind.Name, err)
	}
	l.instance.Private[c.key()] = stored
	l.byKey[c.key()] = c
	return nil
}

func (l *ledger) drop(slot Slot) {
	delete(l.instance.Private, slot.key())
	delete(l.byKey, slot.key())
}

func (l *ledger) all() (claims []claim) {
	for _, key := range slices.Sorted(maps.Keys(l.byKey)) {
		claims = append(claims, l.byKey[key])
	}
	return claims
}

// made lists the claims whose resources have been created.
func (l *ledger) made() []claim {
	return slices.DeleteFunc(l.all(), func(c claim) bool { return c.ID == "" })
}
