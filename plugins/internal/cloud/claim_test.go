package cloud

import (
	"reflect"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

func TestClaimIsStoredAsItWasRead(t *testing.T) {
	for _, text := range []string{
		`{"removed": false}`,
		`{"removed": true, "queries": ["name=a"], "doubt": "2030-01-02T03:04:05.000000006Z"}`,
		`{"removed": false, "id": "1", "place": "here", "sent": "2030-01-02T03:04:05Z", "applied": {}}`,
		`{"removed": false, "applied": {"size": 9007199254740993, "metadata": {"$key": null, "share": 0.5}}}`,
	} {
		stored, err := value.ParseJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		const key = "openstack.claim.volume/boot"
		claims := &ledger{instance: &plugins.Instance{Private: value.Map{key: stored}}}
		if err := claims.read(); err != nil {
			t.Fatal(err)
		}
		if err := claims.put(claims.get(Slot{Volume, "boot"})); err != nil {
			t.Fatal(err)
		}
		if written := claims.instance.Private[key]; !reflect.DeepEqual(written, stored) {
			t.Errorf("%s was written as %#v", text, written)
		}
	}
}

func TestDamagedClaimIsAnError(t *testing.T) {
	for _, stored := range []any{
		nil,
		"text",
		map[string]any{"sent": "yesterday"},
		map[string]any{"queries": "name=a"},
		map[string]any{"applied": []any{}},
	} {
		claims := &ledger{instance: &plugins.Instance{Private: value.Map{"openstack.claim.server/": stored}}}
		if err := claims.read(); !IsFatal(err) {
			t.Errorf("reading %#v gave %v", stored, err)
		}
	}
}
