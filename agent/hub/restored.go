package hub

import (
	"encoding/json"
	"strings"
)

// Reconcile returns what a record of a restored Store is to be, given its latest form, or nil
// if it was deleted. An agent gets its latest credentials. One that was revoked keeps its
// record with none, so that it can be installed again.
func Reconcile(key string, restored, latest []byte) []byte {
	var r, last record
	if !strings.HasPrefix(key, recordPrefix) || json.Unmarshal(restored, &r) != nil {
		return restored
	}
	_ = json.Unmarshal(latest, &last) // what is missing holds no credentials
	if r.Token == last.Token && r.Spent == last.Spent && r.Secret == last.Secret {
		return restored
	}
	r.Token, r.Expires, r.Spent, r.Secret = last.Token, last.Expires, last.Spent, last.Secret
	reconciled, _ := json.Marshal(r) // it was read from JSON
	return reconciled
}
