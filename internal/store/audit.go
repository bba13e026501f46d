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
	return profile{
		id:         e.ID,
		created:    e.Time,
		visibility: Global,
		terms:      []term{{"creator_name", e.User}, {"tenant_name", e.Tenant}},
	}
}, member.id}

// Find returns a page of the audit log, and its length. It needs no scope.
func (in AuditView) Find(q Query) ([]*AuditEntry, int, error) { return audit.find(in.v, q, nil) }

// Put stores e.
func (in AuditTx) Put(e *AuditEntry) { audit.set(in.tx, e.ID, e) }

// Delete removes an entry.
func (in AuditTx) Delete(id string) { audit.set(in.tx, id, nil) }
