package heat

import (
	"reflect"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// plainMailboxes have no software but the configs of any server.
type plainMailboxes struct {
	plugins.Mailboxes
	content map[string]value.Map
	configs []*plugins.SoftwareConfig
}

type plainSoftware struct {
	plugins.Software
	configs []*plugins.SoftwareConfig
}

func (m plainMailboxes) Get(name string) value.Map          { return value.CloneMap(m.content[name]) }
func (m plainMailboxes) Put(name string, content value.Map) { m.content[name] = content }
func (m plainMailboxes) Software() plugins.Software         { return plainSoftware{configs: m.configs} }

func (s plainSoftware) ConfigsFor(string) []*plugins.SoftwareConfig { return s.configs }

func TestAServerKeepsWhatFormat1ListedUntilThatIsReplaced(t *testing.T) {
	boxes := plainMailboxes{content: map[string]value.Map{
		"server-id": {polledBox: "box"},
		"box": {
			"first":  map[string]any{"id": "old-run-a", "name": "a"},
			"second": map[string]any{"id": "old-run-b", "name": "b"},
		},
		"old-run-a": {"listed": true},
	}}
	want := func(ids ...string) {
		t.Helper()
		answer, err := receiveAtServer(plugins.Signal{Mailbox: "box", Poll: true}, boxes)
		var got []string
		for _, config := range mappings(mappingOf(answer.Body)["deployments"]) {
			got = append(got, value.Text(config["id"]))
		}
		if err != nil || !reflect.DeepEqual(got, ids) {
			t.Errorf("got %q and %v, want %q", got, err, ids)
		}
	}
	want("old-run-a", "old-run-b")

	unlistFormat1(boxes, "server-id", "first")
	boxes.configs = []*plugins.SoftwareConfig{{ID: "new-run-a", Name: "a"}}
	want("new-run-a", "old-run-b")
	if boxes.content["old-run-a"] != nil {
		t.Error("the earlier run still has its URL")
	}
}
