package heat

import (
	"context"
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// The types of the copies that a snapshot makes.
const (
	imageCopy  = "snapshot.image"
	backupCopy = "snapshot.backup"
)

func addSnapshots(operations map[string]plugins.Operation, start starter) {
	// Each copy publishes its id under the name that Heat has for it too.
	operations[imageCopy+".create"] = start.Operation(makeCopy(cloud.Image, "snapshot_image_id"))
	operations[backupCopy+".create"] = start.Operation(makeCopy(cloud.Backup, "backup_id"))
	operations["snapshot.delete"] = start.Operation(deleteCopy)
	for typeName, t := range cloudTypes() {
		if t.kind == cloud.Server || t.kind == cloud.Volume {
			operations[typeName+".restore"] = start.Operation(restore)
		}
	}
}

// CopyOf implements plugins.Snapshotter.
func (reviser) CopyOf(node *plan.Node, runtime value.Map, snapshot string) (*plugins.Copy, error) {
	t, resource := cloudTypeOf(node), cloud.Object(runtime).Object("show")
	if typeNameOf(node) == remoteStackType {
		return nil, fmt.Errorf("resource %q: a snapshot of an %s is not supported", node.ID, remoteStackType)
	} else if t == nil || t.kind != cloud.Server && t.kind != cloud.Volume || isExternal(node) {
		return nil, nil
	}
	copied := &plugins.Copy{
		Type: backupCopy, Delete: "snapshot.delete", Restore: typeNameOf(node) + ".restore",
		Properties: value.Map{"source": resource.ID(), "name": fmt.Sprintf("%.200s-%s", resource.Text("name"), snapshot)},
	}
	if t.kind == cloud.Server && resource.Object("image") == nil {
		return nil, fmt.Errorf("resource %q: a snapshot of a server that boots from a volume is not supported", node.ID)
	} else if t.kind == cloud.Server {
		copied.Type, copied.RestoredLast = imageCopy, true
	}
	copied.Create = copied.Type + ".create"
	return copied, nil
}

func isCopy(node *plan.Node) bool { return node.Types.Is(imageCopy) || node.Types.Is(backupCopy) }

func makeCopy(kind *cloud.Kind, attribute string) cloud.Action[*step] {
	return func(ctx context.Context, s *step) error {
		made, err := s.Copies().Make(ctx, kind, s.Properties.Text("source"), s.Properties.Text("name"))
		if err == nil {
			s.runtime[plan.ResourceID], s.runtime[attribute] = made.ID(), made.ID()
		}
		return err
	}
}

func deleteCopy(ctx context.Context, s *step) error { return s.Copies().Remove(ctx) }

func restore(ctx context.Context, s *step) (err error) {
	var restored cloud.Object
	if copied := cloud.Object(s.Call.Inputs).Text(plugins.Restored); s.kind == cloud.Server {
		restored, err = s.Copies().RestoreServer(ctx, copied, s.Properties.Text("admin_pass"))
	} else {
		restored, err = s.Copies().RestoreVolume(ctx, copied)
	}
	if err != nil {
		return err
	}
	return s.publishAll(ctx, restored)
}
