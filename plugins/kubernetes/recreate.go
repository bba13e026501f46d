package kubernetes

import (
	"context"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/manifest"
)

// looseInPod matches the parts of a Pod's spec that may change.
var looseInPod = regexp.MustCompile(
	`^spec\.((containers|initContainers)\[\d+]\.image$|tolerations|activeDeadlineSeconds)`)

// isFixed tells that a cluster lets nobody change what is at path in an object.
func isFixed(object *cluster.Object, path string) bool {
	kind, fixed := object.GetKind(), fixedFields[object.GetKind()]
	if !manifest.BuiltIn(object.GetAPIVersion()) || kind == "Pod" && looseInPod.MatchString(path) {
		return false
	}
	if object.Object["immutable"] == true {
		fixed = append(slices.Clip(fixed), "data", "binaryData", "immutable")
	}
	return slices.ContainsFunc(fixed, func(field string) bool {
		rest, within := strings.CutPrefix(path, field)
		return within && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

// dataIn names what is lost with an object, of which only the kind may be known.
func dataIn(kind string, object *cluster.Object) string {
	if kind == "StatefulSet" && object != nil {
		policy := mapping(mapping(object.Object["spec"])["persistentVolumeClaimRetentionPolicy"])
		if policy["whenDeleted"] == "Delete" {
			return "the data of its volume claims"
		}
	}
	return heldData[kind]
}

// change applies an object's definition. If the preview has told so, one that
// holds no data and cannot take the change is made again.
func (s *step) change(ctx context.Context, t target) error {
	if isSecret(t.live) {
		if err := s.takeOverStringData(ctx, t); err != nil {
			return err
		}
	}
	applied, err := s.apply(ctx, t, false)
	if err == nil {
		t.live = applied
		s.publish(t)
		return nil
	}
	if !cluster.Invalid(err) || !s.MayDestroy || !s.ledger().owns(t.live) || dataIn(t.ref.Kind, t.live) != "" {
		return err
	}
	if err := s.cluster.Validate(ctx, t.ref, s.ledger().marked(t.Object)); err != nil {
		return err
	}
	c, err := s.ledger().claimOf(t.ref, t.file)
	if err != nil {
		return err
	}
	s.say(slog.LevelInfo, "%s cannot take the change, so it is made again", t.ref)
	if err := s.removeOne(ctx, c); err != nil {
		return err
	}
	t.live = nil
	return s.ensure(ctx, t)
}

// checkPrunable keeps a workflow from deleting data of which its preview did not warn.
func (s *step) checkPrunable(claims []claim) error {
	if s.MayDestroy || s.Workflow == "execute_operation" || s.flag("use_external_resource") {
		return nil
	}
	for _, c := range claims {
		if heldData[c.Kind] != "" {
			return plugins.Fatalf("%s is no longer defined, and no preview has warned of that: update again", c.Ref)
		}
	}
	return nil
}
