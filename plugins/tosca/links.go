package tosca

import (
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// linksKey is the source's private property that has, by target, what undoes each link. An update may have moved the
// plan on by the time that it is needed.
const linksKey = "tosca.links"

func (j *job) establish(ctx context.Context) error {
	source, target := j.call.Source, j.call.Target
	err := j.run(ctx)
	// What one step has done must be taken back, whatever becomes of the next.
	if err != nil && j.call.Memo[stepPart(0)] == nil {
		return err
	}
	j.private.Child(linksKey)[string(target.ID)] = map[string]any{
		"steps": j.call.Inputs[undoInput], "source": string(source.ID),
		"installation": target.Runtime[plan.ResourceID], "host": target.Properties[hostProperty],
	}
	return err
}

// unlink takes back only what has been established.
func (j *job) unlink(ctx context.Context) error {
	links, target := j.private.Object(linksKey), string(j.call.Target.ID)
	if links[target] == nil {
		return nil
	}
	j.tearing = true
	if err := j.run(ctx); err != nil {
		return err
	}
	delete(links, target)
	return nil
}

// undoLinks takes back those that no unlink has.
func (j *job) undoLinks(ctx context.Context, lenient bool) error {
	links := j.private.Object(linksKey)
	for _, target := range slices.Sorted(maps.Keys(links)) {
		link := links.Object(target)
		now := presentTarget(ctx, j.call, link.Text("source"), target)
		for len(link.List("steps")) > 0 {
			s := readStep(link.Objects("steps")[0])
			s.outputs = nil
			host, atTarget := j.ownHost(), s.on == onTarget
			if atTarget {
				host = link.Object("host")
			}
			// A target that has been replaced knows nothing of the link, and one that is no target now may be gone.
			if !atTarget || now == nil || now.Runtime[plan.ResourceID] == link["installation"] {
				if err := j.excuse(j.perform(ctx, s, host), lenient || atTarget && now == nil); err != nil {
					return err
				}
			}
			link["steps"] = link.List("steps")[1:]
			if err := j.call.Engine.Checkpoint(ctx); err != nil {
				return err
			}
		}
		delete(links, target)
	}
	return nil
}

// presentTarget returns nil unless the plan still links the two.
func presentTarget(ctx context.Context, call *plugins.Call, source, target string) *plugins.Instance {
	relationships, _ := call.Engine.Relationships(ctx, plan.InstanceID(source)) // a source that is removed has none
	for _, relationship := range relationships {
		if string(relationship.Target.ID) == target {
			return relationship.Target
		}
	}
	return nil
}

// hostFor returns how to reach the host of a step of the call.
func (j *job) hostFor(s step) cloud.Object {
	if s.on == onTarget {
		return cloud.Object(j.call.Target.Properties).Object(hostProperty)
	}
	return j.ownHost()
}
