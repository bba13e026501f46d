package store

import "time"

// AuditEntry tells of one request. It holds no body, and no query.
type AuditEntry struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	User    string    `json:"user"`
	Token   string    `json:"token,omitempty"`
	Address string    `json:"address,omitempty"`
	Tenant  string    `json:"tenant,omitempty"`
	Method  string    `json:"method"`
	Path    string    `json:"path"`
	// Detail names what the path does not, such as the workflow that was asked for.
	Detail string `json:"detail,omitempty"`
	// Status is 0 until the request has been answered.
	Status int `json:"status,omitempty"`
}

// AuditFields are the fields by which entries are found.
var AuditFields = []string{"creator_name", "tenant_name"}

var audit = indexed[AuditEntry]{table[*AuditEntry]{"audit", "audit entry"}, func(e *AuditEntry) profile {
	return profile{id: e.ID, created: e.Time, visibility: Global, terms: []term{{"creator_name", e.User}, {"tenant_name", e.Tenant}}}
}, member.id}

// FindAudit returns a page of the audit log, and its length. It needs no scope.
func (v *View) FindAudit(q Query) ([]*AuditEntry, int, error) { return audit.find(v, q, nil) }

// PutAudit stores e.
func (tx *Tx) PutAudit(e *AuditEntry) { audit.set(tx, e.ID, e) }

// DeleteAudit removes an entry.
func (tx *Tx) DeleteAudit(id string) { audit.set(tx, id, nil) }
