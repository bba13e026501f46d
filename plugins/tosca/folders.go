package tosca

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// workKey is the private property that has the instance's lasting folders, by the place at which steps run.
const workKey = "tosca.folders"

// workFolder returns a script's working directory. It lasts until the instance is deleted, as what a script leaves
// running may need it. Relationships have their own, as their operations run side by side.
func (j *job) workFolder(ctx context.Context, s step, h host) (string, error) {
	if s.on == onTarget {
		return path.Join(h.folder(), treeFolder), nil
	}
	folders, place := j.private.Child(workKey), ownFolder
	if s.on == onManager {
		place = onManager
	}
	folder, err := h.lasting(ctx, folders.Text(place))
	if err != nil {
		return "", err
	}
	folders[place] = folder
	if j.call.Target == nil {
		return path.Join(folder, treeFolder), nil
	}
	return path.Join(folder, fmt.Sprintf("%.6x", sha256.Sum256([]byte(j.call.Target.ID)))), nil
}

const ownFolder = "host"

// removeWorkFolders does not mind a host that cannot be reached.
func (j *job) removeWorkFolders(ctx context.Context) error {
	const what = "the removal of its working directory"
	for place, access := range map[string]cloud.Object{ownFolder: j.ownHost(), onManager: nil} {
		if folder := j.private.Object(workKey).Text(place); folder != "" {
			err := j.onHost(ctx, what, access, place == ownFolder, func(h host) error {
				return h.execute(ctx, what, "rm -rf -- "+shell.Quote(folder))
			})
			if err := j.excuse(err, true); err != nil {
				return err
			}
		}
	}
	return nil
}
