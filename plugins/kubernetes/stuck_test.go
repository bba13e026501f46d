package kubernetes

import (
	"errors"
	"strings"
	"testing"
	"time"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

func TestADeletionThatIsStuckIsGivenUpSoonWithItsCause(t *testing.T) {
	terminating := func(age time.Duration, conditions ...any) *cluster.Object {
		object := &cluster.Object{Object: map[string]any{"status": map[string]any{"conditions": conditions}}}
		object.SetDeletionTimestamp(&meta.Time{Time: time.Now().Add(-age)})
		object.SetFinalizers([]string{"example.com/hold"})
		return object
	}
	undiscovered := map[string]any{
		"type": "NamespaceDeletionDiscoveryFailure", "status": "True", "message": "metrics is down",
	}
	for want, c := range map[string]struct {
		object *cluster.Object
		limit  time.Duration
	}{
		"example.com/hold":     {terminating(0), waitLimit},
		"remove the finalizer": {terminating(time.Hour), stuckLimit},
		"metrics is down":      {terminating(0, undiscovered), stuckLimit},
	} {
		wait, _ := errors.AsType[*plugins.WaitError](awaitDeletion(cluster.Ref{}, c.object))
		if !strings.Contains(wait.For, want) || wait.Limit != c.limit {
			t.Errorf("got %v for %s, want %v and %q", wait.Limit, wait.For, c.limit, want)
		}
	}
}
