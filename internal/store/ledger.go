package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// amendment is the last change to a credential, or an abandon. A restore takes it over from the store that it
// replaces, as that a record is missing there does not tell whether it was revoked or never known.
type amendment struct {
	At time.Time `json:"at"`
	// Record is the credential's record as it then became, or nil if it was deleted.
	Record []byte `json:"record,omitempty"`
}

// ledger has the amendments by the table and the key of their records.
var ledger = table[amendment]{"ledger", "amendment"}

// These are further keys of the ledger.
const (
	// rotationKey is amended when the store's key is.
	rotationKey = "rotation"
	// beganKey tells until when the store had format 1, and so kept no ledger.
	beganKey = "began"
)

func (tx *Tx) amend(table, key string, record []byte) {
	ledger.put(tx, join(table, key), amendment{time.Now(), record})
}

func (tx *Tx) amendUser(u *User) {
	record, err := json.Marshal(u)
	tx.fail(err)
	tx.amend(users.name, u.ID(), record)
}

// lastRequest returns the time of the last request that may have changed a credential, or zero.
func (v *View) lastRequest() (time.Time, error) {
	newest, _, err := v.Audit().Find(Query{Descending: true, Size: 1})
	if len(newest) == 0 {
		return time.Time{}, err
	}
	return newest[0].Time, err
}

func (tx *Tx) beginLedger() error {
	at, err := tx.lastRequest()
	ledger.put(tx, beganKey, amendment{At: at})
	return err
}

// Upheld counts what a restore has kept as the replaced store had it.
type Upheld struct {
	// Users were deleted, deactivated, demoted or given another password.
	Users      int `json:"users"`
	Tokens     int `json:"tokens"`
	Agents     int `json:"agents"`
	SignalURLs int `json:"signal_urls"`
	// UserGroups were deleted, or lost a right.
	UserGroups int `json:"user_groups,omitempty"`
	// Tenants were confined, and Secrets hidden.
	Tenants int `json:"tenants,omitempty"`
	Secrets int `json:"secrets,omitempty"`
	// Abandoned counts deployments.
	Abandoned int `json:"abandoned,omitempty"`
	// Key tells that the replaced store's key is the newer.
	Key bool `json:"key"`
}

// upholding is one restore's look at the store that it replaces.
type upholding struct {
	tx       *Tx
	replaced *View
	// later holds the replaced store's amendments that the restored one does not know.
	later map[string]amendment
	// unledgered tells that the replaced store went on past the snapshot with no ledger.
	unledgered bool
	upheld     Upheld
}

// Reconcilers know the records whose meaning the store does not.
type Reconcilers struct {
	// Agent returns what a record of AgentData is to be, given its latest form or nil.
	Agent func(key string, restored, latest []byte) []byte
	// Drop deletes a deployment, with what was kept only for it.
	Drop func(*Tx, *Deployment) error
}

// Uphold revokes in a restored store what a later state of the same store had revoked or abandoned, and
// grants nothing.
func (tx *Tx) Uphold(replaced *View, reconcile Reconcilers) (Upheld, error) {
	u := &upholding{tx: tx, replaced: replaced, later: map[string]amendment{}}
	if err := u.compareLedgers(); err != nil {
		return Upheld{}, err
	}
	goneGroups, badGroups := u.userGroups()
	gone, err := u.users(goneGroups)
	err = errors.Join(err, badGroups, u.tokens(gone), u.mailboxes(), u.agents(reconcile.Agent), u.restrictions(),
		u.abandons(reconcile.Drop))
	// Written last, these keep their times for the next restore.
	for key, a := range u.later {
		ledger.put(tx, key, a)
	}
	return u.upheld, err
}

func (u *upholding) compareLedgers() error {
	known := map[string]time.Time{}
	badKnown := ledger.scan(&u.tx.View, "", "", func(key string, a amendment) bool {
		known[key] = a.At
		return true
	})
	badLater := ledger.scan(u.replaced, "", "", func(key string, a amendment) bool {
		if key != beganKey && a.At.After(known[key]) {
			u.later[key] = a
		}
		return true
	})
	taken, badTaken := u.tx.lastRequest()
	began, err := ledger.get(u.replaced, beganKey)
	if errors.Is(err, ErrNotFound) {
		var version []byte
		version, err = u.replaced.reader.Get(metaTable, versionKey)
		if string(version) == format1 {
			began.At, err = u.replaced.lastRequest()
		}
	}
	_, rotated := u.later[rotationKey]
	u.unledgered = began.At.After(taken)
	u.upheld.Key = rotated || !began.At.IsZero() && !began.At.Before(taken) // a rotation is no request
	return errors.Join(badKnown, badLater, badTaken, err)
}

// latest returns a credential's record as the replaced store last had it, if that is news.
// Its amendment is under id.
func latest[T any](u *upholding, t table[T], key, id string) (record []byte, isNews bool) {
	if a, amended := u.later[join(t.name, id)]; amended || !u.unledgered {
		return a.Record, amended
	}
	present, err := t.get(u.replaced, key)
	if errors.Is(err, ErrNotFound) {
		return nil, true
	}
	record, isBytes := any(present).([]byte)
	if err == nil && !isBytes {
		record, err = json.Marshal(present)
	}
	u.tx.fail(err)
	return record, true
}

// users returns the names of those that it has deleted.
func (u *upholding) users(goneGroups map[string]bool) (gone map[string]bool, err error) {
	gone = map[string]bool{}
	all, err := u.tx.Users().List()
	for _, restored := range all {
		if restored.keepGroups(func(name string, _ bool) bool { return !goneGroups[name] }) {
			users.put(u.tx, restored.Name, restored)
		}
		record, isNews := latest(u, users, restored.Name, restored.ID())
		var last User
		if !isNews || record == nil && restored.Name == Admin {
			continue
		} else if record != nil {
			err = errors.Join(err, json.Unmarshal(record, &last))
		}
		if record == nil || !last.CreatedAt.Equal(restored.CreatedAt) {
			users.delete(u.tx, restored.Name)
			gone[restored.Name] = true
			u.upheld.Users++
		} else if restored.limitTo(&last) {
			users.put(u.tx, restored.Name, restored)
			u.upheld.Users++
		}
	}
	return gone, err
}

// limitTo gives u the password of its later self, and no right which that lacks.
func (u *User) limitTo(later *User) (changed bool) {
	changed = u.Password != later.Password || later.Inactive && !u.Inactive || u.Admin && !later.Admin
	u.Password, u.Inactive, u.Admin = later.Password, u.Inactive || later.Inactive, u.Admin && later.Admin
	left := u.keepGroups(func(name string, claimed bool) bool {
		return slices.Contains(later.Groups, name) || claimed && slices.Contains(later.Claimed, name)
	})
	return limitRoles(u.Roles, later.Roles) || left || changed
}

func (u *upholding) tokens(ofUsers map[string]bool) error {
	all, err := u.tx.Tokens().List()
	for _, restored := range all {
		var last Token
		record, isNews := latest(u, tokens, restored.ID, restored.ID)
		if record != nil {
			err = errors.Join(err, json.Unmarshal(record, &last))
		}
		if isNews && !bytes.Equal(last.Digest, restored.Digest) || ofUsers[restored.User] {
			tokens.delete(u.tx, restored.ID)
			u.upheld.Tokens++
		}
	}
	return err
}

func (u *upholding) mailboxes() error {
	var failure error
	err := rewriteByKey(u.tx, mailboxes, func(key string, restored *Mailbox) bool {
		var last Mailbox
		record, isNews := latest(u, mailboxes, key, key)
		if record != nil {
			failure = cmp.Or(failure, json.Unmarshal(record, &last))
		}
		if !isNews || restored.Token == "" || restored.Token == last.Token {
			return false
		}
		restored.Token = ""
		u.upheld.SignalURLs++
		return true
	})
	return errors.Join(err, failure)
}

func (u *upholding) agents(reconcile func(key string, restored, latest []byte) []byte) error {
	changed := map[string][]byte{}
	err := agentData.scan(&u.tx.View, "", "", func(key string, restored []byte) bool {
		if record, isNews := latest(u, agentData, key, key); isNews {
			if wanted := reconcile(key, restored, record); !bytes.Equal(wanted, restored) {
				changed[key] = wanted
			}
		}
		return true
	})
	for key, record := range changed {
		agentData.put(u.tx, key, record)
	}
	u.upheld.Agents = len(changed)
	return err
}

// restrictions confines the tenants, and hides the secrets, that the replaced store has so.
func (u *upholding) restrictions() error {
	all, err := u.replaced.Tenants().List()
	for _, later := range all {
		restored, absent := u.tx.Tenants().Get(later.Name)
		if errors.Is(absent, ErrNotFound) {
			continue
		} else if absent != nil {
			return absent
		}
		if later.Confined() && !restored.Confined() {
			restored.Shared, restored.Trusted = true, false
			u.tx.Tenants().Put(restored)
			u.upheld.Tenants++
		}
		err = errors.Join(err, u.hideSecrets(later.Name))
	}
	return err
}

func (u *upholding) hideSecrets(tenant string) error {
	all, err := secrets.list(&u.tx.View, under(tenant))
	for _, restored := range all {
		later, absent := secrets.get(u.replaced, join(tenant, restored.Key))
		if absent == nil && later.Hidden && !restored.Hidden {
			restored.Hidden = true
			u.tx.Secrets().Put(restored)
			u.upheld.Secrets++
		} else if !errors.Is(absent, ErrNotFound) {
			err = errors.Join(err, absent)
		}
	}
	return err
}
