package kubernetes

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/manifest"
)

// waitLimit bounds the wait for objects to be ready, or to be gone.
const waitLimit = 15 * time.Minute

// target is a wanted object beside the one that the cluster has, which may be nil.
type target struct {
	document
	ref  cluster.Ref
	live *cluster.Object
}

// each visits the node's objects in the order in which they are written.
func (s *step) each(ctx context.Context, visit func(target) error) error {
	documents, err := s.documents(ctx)
	if err != nil {
		return err
	}
	if err := s.connect(ctx); err != nil {
		return err
	}
	for _, d := range documents {
		t := target{document: d}
		if t.ref, err = s.locate(ctx, d); err != nil {
			return err
		}
		if t.live, err = s.cluster.Get(ctx, t.ref); err != nil {
			return err
		}
		if err := visit(t); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) create(ctx context.Context) (any, error) {
	return nil, s.each(ctx, func(t target) error { return s.ensure(ctx, t) })
}

func (s *step) ensure(ctx context.Context, t target) (err error) {
	external := s.flag("use_external_resource")
	switch {
	case t.live == nil && external && !s.flag("create_if_missing"):
		return plugins.Fatalf("%s is marked as external, and does not exist", t.ref)
	case t.live == nil:
		if t.live, err = s.add(ctx, t); err != nil {
			return err
		}
	case t.live.GetDeletionTimestamp() != nil:
		return plugins.Wait(waitLimit, "an earlier %s to be gone (%s)", t.ref, manifest.Lingering(t.live))
	case s.ledger().owns(t.live) || external:
	case s.flag("use_if_exists"):
		s.say(slog.LevelWarn, "%s exists already: it is used as it is, and will not be deleted", t.ref)
	default:
		return plugins.Fatalf("%s exists already, and is not this instance's", t.ref)
	}
	s.publish(t)
	if t.ref.Kind == "CustomResourceDefinition" { // what follows may be of its kind
		return s.awaitReady(ctx, t)
	}
	return nil
}

func (s *step) add(ctx context.Context, t target) (*cluster.Object, error) {
	before, err := s.ledger().claimOf(t.ref, t.file)
	if err != nil {
		return nil, err
	}
	before.Host = s.cluster.Host()
	sending := before
	sending.Doubt = time.Now()
	if err := s.ledger().store(sending); err != nil {
		return nil, err
	}
	if err := s.Engine.Checkpoint(ctx); err != nil {
		return nil, err
	}
	created, err := s.cluster.Create(ctx, t.ref, s.ledger().marked(t.Object), s.Self.Mark)
	switch {
	case err == nil:
		s.say(slog.LevelInfo, "created %s", t.ref)
		return created, s.ledger().store(before)
	case cluster.Exists(err):
		return nil, errors.Join(plugins.Wait(waitLimit, "a look at %s, which has just appeared", t.ref),
			s.ledger().store(before))
	case cluster.Refused(err):
		return nil, errors.Join(err, s.ledger().store(before))
	}
	return nil, err
}

// revise is an update that, like an install, ends when the objects are ready.
func (s *step) revise(ctx context.Context) (any, error) {
	if _, err := s.update(ctx); err != nil || s.Workflow != "update" {
		return nil, err
	}
	return s.read(ctx)
}

// update applies the definitions, and deletes the objects that they no longer hold.
func (s *step) update(ctx context.Context) (any, error) {
	// A file that is given as an input says nothing about the node's other files.
	partial := s.form != inline && s.Inputs[string(s.form)] != nil
	wanted, files, keys := map[string]bool{}, map[string]bool{}, []string{}
	err := s.each(ctx, func(t target) error {
		wanted[claimKey(t.ref)], files[t.file], keys = true, true, append(keys, t.keys...)
		if err := s.ledger().moveClaim(t.ref); err != nil {
			return err
		}
		// Another's object is changed only by an operation that is run by name.
		if t.live == nil || t.live.GetDeletionTimestamp() != nil ||
			!s.ledger().owns(t.live) && (s.Workflow == "update" || s.Workflow == "heal") {
			return s.ensure(ctx, t)
		}
		return s.change(ctx, t)
	})
	if err != nil {
		return nil, err
	}
	if s.form != inline && !partial {
		maps.DeleteFunc(mapping(s.Self.Runtime[resultKey]), func(key string, _ any) bool {
			return !slices.Contains(keys, key)
		})
	}
	claims, err := s.ledger().claims()
	if err != nil {
		return nil, err
	}
	claims = slices.DeleteFunc(claims, func(c claim) bool {
		return wanted[claimKey(c.Ref)] || partial && !files[c.File]
	})
	if err := s.checkPrunable(claims); err != nil {
		return nil, err
	}
	return nil, s.remove(ctx, claims)
}

// apply changes the object that was read, whose owner stays who it is.
func (s *step) apply(ctx context.Context, t target, dryRun bool) (*cluster.Object, error) {
	object := t.DeepCopy()
	if s.ledger().owns(t.live) {
		object = s.ledger().marked(object)
	}
	object.SetUID(t.live.GetUID())
	return s.cluster.Apply(ctx, t.ref, object, s.Self.Mark, dryRun)
}
