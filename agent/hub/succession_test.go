package hub_test

import (
	"testing"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

func TestASuccessorListensWhereItsPredecessorDid(t *testing.T) {
	s, err := store.Open(t.Context(), &storetest.Memory{}, make([]byte, store.KeySize))
	if err != nil {
		t.Fatal(err)
	}
	data := store.AgentData{Store: s}
	address := func(manager, advertise string) string {
		h := hub.New(hub.Config{Store: data, Manager: manager, Network: hub.Network{Advertise: advertise}})
		defer h.Close()
		listener, address, err := h.Port(t.Context(), "--flag", 0, 0)
		if err != nil {
			t.Fatal(err)
		}
		listener.Close()
		return address
	}
	want := address("", "localhost")
	for _, step := range [][2]string{{"", "member"}, {"member", "member"}, {"member", ""}} {
		if err := hub.Succeed(t.Context(), data, step[1], []string{"unknown", step[0]}, "--flag"); err != nil {
			t.Fatal(err)
		}
		if got := address(step[1], ""); got != want {
			t.Errorf("after %q, %q listens at %s and not at %s", step[0], step[1], got, want)
		}
	}
}
