package component

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/plugins"
)

// reviser implements plugins.Reviser, plugins.InputReviser and plugins.Inspector.
type reviser struct {
	managerFor func(*plugins.Call) Manager
}

func isShared(node *plan.Node) bool {
	return strings.Contains(node.Operations["cloudify.interfaces.lifecycle.create"].Function, sharedResource)
}

func (reviser) Data(node *plan.Node) string {
	if isShared(node) {
		return ""
	}
	return "all that is installed in its deployment"
}

// Remedy replaces a node only where it names another deployment.
func (reviser) Remedy(change plugins.Change) plugins.Remedy {
	switch path := strings.Join(change.Path, "."); {
	case change.Relationship != nil, strings.HasPrefix(path, "resource_config.executions_start_args"):
		return plugins.Nothing
	case path == "resource_config.deployment.id", isShared(change.Node) && change.Path[0] == "resource_config":
		return plugins.Replace
	case path == "resource_config.deployment.external_resource", path == "resource_config.deployment.auto_inc_suffix":
		if value.Truthy(change.Old) != value.Truthy(change.New) {
			return plugins.Replace
		}
		return plugins.Nothing
	}
	return plugins.InPlace
}

// InputRemedy refuses what an update cannot pass on, as that reads the node's properties.
func (reviser) InputRemedy(_ string, change plugins.Change) plugins.Remedy {
	if len(change.Path) > 0 && (change.Path[0] == "resource_config" || change.Path[0] == "secrets") {
		return plugins.Refuse
	}
	return plugins.InPlace
}

// Inspect previews what an update or a heal would do in the child.
func (r reviser) Inspect(ctx context.Context, asked plugins.Inspection) (plugins.Findings, error) {
	call := asked.Wanted
	for _, text := range value.Strings(setting(call, "secrets")) {
		call.Engine.Conceal(text) // they are not stored yet, and the preview shows the property
	}
	if asked.Remedy == plugins.Replace {
		return plugins.Findings{}, nil
	}
	unknown := false
	value.Walk([]any{setting(call, "resource_config"), setting(call, "secrets")}, func(*value.Call) { unknown = true })
	if unknown && asked.Was != nil {
		return unknownUntilRun(call), nil
	} else if unknown {
		call.Self.Properties, call.Inputs = value.Map{}, value.Map{} // a heal needs only the child's id
	}
	s, err := newStep(call, r.managerFor(call))
	if err != nil {
		return plugins.Findings{}, err
	}
	standing, d, err := s.standing(ctx)
	switch {
	case err != nil || standing == gone:
		return plugins.Findings{}, err
	case asked.Was == nil && (standing == guest || d.Absent):
		return plugins.Findings{}, nil
	case asked.Was == nil:
		preview, err := s.manager.PreviewHeal(ctx, s.child())
		preview.Settings = []plugins.Finding{{Path: "state", Note: "it is healed, and made again only if it is gone"}}
		return s.report(preview), err
	}
	return s.updater().inspectUpdate(ctx, standing, asked)
}

func (s updater) inspectUpdate(
	ctx context.Context, standing standing, asked plugins.Inspection,
) (plugins.Findings, error) {
	var preview Preview
	for _, note := range s.staleCapabilities(ctx) {
		preview.Changes = append(preview.Changes, plugins.Finding{Path: "capabilities", Note: note})
	}
	// A child that has been changed by hand is left so, until the instance is updated for any reason.
	due := asked.Remedy != plugins.Nothing || len(preview.Changes) > 0 ||
		standing == owner && (s.archiveChanged(asked.Was) || s.childIsBehind(ctx))
	if !due || standing == guest {
		return s.report(preview), nil
	}
	inside, err := s.manager.PreviewUpdate(ctx, s.child(), s.wantedUpdate(standing))
	if errors.Is(err, fs.ErrNotExist) { // another node may be about to upload its blueprint
		return unknownUntilRun(s.Call), nil
	}
	inside.Changes = append(inside.Changes, preview.Changes...)
	return s.report(inside), err
}

// childIsBehind tells that the child needs an update as it is defined now, as it does for a changed secret.
func (s updater) childIsBehind(ctx context.Context) bool {
	preview, err := s.manager.PreviewUpdate(ctx, s.child(), Update{Skips: plugins.Skips{Drift: true, Install: true}})
	return err == nil && len(preview.Changes) > 0
}

// archiveChanged is false for a URL, which the files do not hold.
func (s updater) archiveChanged(was *plugins.Call) bool {
	digest := func(files fs.FS) string {
		var spool archive.Spool
		defer spool.Close()
		tree, _ := archive.In(files, s.blueprint().source().Path(), &spool)
		digest, _ := tree.Digest()
		return digest
	}
	return s.config.Blueprint.Archive != "" && digest(was.Engine.Files()) != digest(s.Engine.Files())
}

func (s *step) report(preview Preview) (found plugins.Findings) {
	for _, change := range slices.Concat(preview.Settings, preview.Changes) {
		change.Path = "deployment " + s.child() + ": " + change.Path
		found.Remedy, found.Changes = plugins.InPlace, append(found.Changes, change)
	}
	if len(preview.Destroys) > 0 {
		found.Remedy = plugins.InPlaceLosingData
		found.Destroys = "in deployment " + s.child() + ": " + strings.Join(preview.Destroys, ", ")
	}
	return found
}

// unknownUntilRun is for a child whose update cannot be planned yet.
func unknownUntilRun(call *plugins.Call) plugins.Findings {
	if strings.Contains(call.Function, sharedResource) {
		return plugins.Findings{}
	}
	return plugins.Findings{
		Remedy:   plugins.InPlaceLosingData,
		Changes:  []plugins.Finding{{Path: "deployment", Note: "its update is planned when it is reached"}},
		Destroys: "whatever the update of its deployment replaces, which is known only later",
	}
}
