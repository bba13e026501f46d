package hub

import (
	"encoding/json"
	"testing"
	"time"
)

func TestARestoredAgentHasItsLatestCredentialsOrNone(t *testing.T) {
	encode := func(r record) []byte {
		data, _ := json.Marshal(r)
		return data
	}
	old := record{IP: "10.0.0.1", Token: "old", Expires: time.Now().Add(time.Hour), Secret: "old"}
	for name, latest := range map[string]*record{"revoked": nil, "enrolled again": {Token: "new", Secret: "new"}} {
		var data []byte
		if latest != nil {
			data = encode(*latest)
		}
		var got record
		if err := json.Unmarshal(Reconcile(recordPrefix+"id", encode(old), data), &got); err != nil {
			t.Fatal(err)
		}
		if got.IP != old.IP || got.hasToken("old") || got.hasPassword(old.Secret.Password()) ||
			latest != nil && !got.hasPassword(latest.Secret.Password()) {
			t.Errorf("%s: %+v", name, got)
		}
	}
	if got := Reconcile(networkPrefix, []byte("{}"), nil); string(got) != "{}" {
		t.Errorf("what is no agent's became %s", got)
	}
}
