package tosca

import (
	"cmp"
	"context"
	_ "embed"
	"path"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// mountedKey is the private property that lists what may be mounted.
const mountedKey = "tosca.mounted"

var (
	//go:embed guest/mount.sh
	mountProgram string
	//go:embed guest/unmount.sh
	unmountProgram string
)

func withMount(program string, mount cloud.Object) string {
	return "set -- " + shell.Quote(mount.Text("volume"), mount.Text("location")) + "\n" + program
}

// outerFirst puts mounts in an order in which none hides another.
func outerFirst(mounts []cloud.Object) []cloud.Object {
	return slices.SortedStableFunc(slices.Values(mounts), func(a, b cloud.Object) int {
		return cmp.Compare(path.Clean(a.Text("location")), path.Clean(b.Text("location")))
	})
}

// mount leaves the host with the wanted volumes mounted, and no other of ours.
func (j *job) mount(ctx context.Context, wanted []cloud.Object) error {
	wanted = outerFirst(wanted)
	going := slices.DeleteFunc(j.private.Objects(mountedKey), func(had cloud.Object) bool {
		return slices.ContainsFunc(wanted, func(m cloud.Object) bool { return value.Equal(value.Map(m), value.Map(had)) })
	})
	if len(going)+len(wanted) == 0 {
		return nil
	}
	return j.onHost(ctx, "the mounting of volumes", j.ownHost(), true, func(h host) error {
		for _, mount := range slices.Backward(going) {
			if err := h.execute(ctx, "unmounting "+mount.Text("location"), withMount(unmountProgram, mount)); err != nil {
				return err
			}
		}
		noted := []any{}
		for _, mount := range wanted {
			noted = append(noted, map[string]any(mount))
		}
		j.private[mountedKey] = noted
		for _, mount := range wanted {
			if err := h.execute(ctx, "mounting "+mount.Text("location"), withMount(mountProgram, mount)); err != nil {
				return err
			}
		}
		return nil
	})
}

// chooseUserData has cloud-init mount the volumes of a server that we never log in to.
func chooseUserData(_ context.Context, c *choice) error {
	var commands []any
	for _, mount := range outerFirst(c.Properties.Objects("mounts")) {
		commands = append(commands, []any{"sh", "-c", withMount(mountProgram, mount)})
	}
	config := c.Properties.Text("user_data")
	if config == "" {
		config = cloudConfig
	}
	c.runtime["user_data"] = config + "runcmd: " + value.SpacedJSON(commands) + "\n"
	return nil
}
