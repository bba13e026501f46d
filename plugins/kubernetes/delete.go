package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/manifest"
)

// stuckLimit bounds the wait for what seldom ends without an administrator.
const stuckLimit = time.Minute

// workloads are deleted after their pods, so that nothing of them runs once they are gone.
var workloads = []string{
	"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job", "CronJob",
}

// delete goes by the claims and not by the definitions, which may have changed or broken since.
func (s *step) delete(ctx context.Context) (any, error) {
	claims, err := s.ledger().claims()
	if err != nil {
		return nil, err
	}
	partial := s.form != inline && s.Inputs[string(s.form)] != nil && !strings.HasSuffix(s.Operation, ".lifecycle.delete")
	if partial {
		claims = slices.DeleteFunc(claims, func(c claim) bool {
			return !slices.ContainsFunc(s.files(), func(file any) bool { return mapping(file)["resource_path"] == c.File })
		})
	}
	if len(claims) > 0 && !s.flag("use_external_resource") {
		if err := s.connect(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.remove(ctx, claims); err != nil {
		return nil, err
	}
	if !partial {
		delete(s.Self.Runtime, resultKey)
	}
	return nil, nil
}

// remove deletes the claimed objects and waits until they are gone. Custom
// resources go first, while their operator still runs. The others go all at
// once, as one may hold another up, like a pod its volume.
func (s *step) remove(ctx context.Context, claims []claim) error {
	for _, builtIn := range []bool{false, true} {
		var waiting error
		for _, c := range claims {
			if manifest.BuiltIn(c.APIVersion) != builtIn {
				continue
			}
			err := s.removeOne(ctx, c)
			if _, waits := errors.AsType[*plugins.WaitError](err); waits {
				waiting = cmp.Or(waiting, err)
			} else if err != nil {
				return err
			} else {
				delete(s.Self.Private, claimKey(c.Ref))
			}
		}
		if waiting != nil {
			return waiting
		}
	}
	return nil
}

func (s *step) removeOne(ctx context.Context, c claim) error {
	if s.flag("use_external_resource") { // as in upstream, what create_if_missing made stays
		return nil
	}
	live, err := s.findClaimed(ctx, &c)
	if err == nil && c.Host != "" && c.Host != s.cluster.Host() {
		err = s.moveHost(ctx, c, live)
	}
	if s.ledger().owns(live) && live.GetDeletionTimestamp() == nil {
		var options meta.DeleteOptions
		if options, err = s.deleteOptions(c.Kind); err == nil {
			err = s.cluster.Delete(ctx, c.Ref, live, options)
		}
		if err == nil {
			live, err = s.cluster.Get(ctx, c.Ref)
		}
	}
	switch {
	case cluster.Unavailable(err) && !manifest.BuiltIn(c.APIVersion):
		return plugins.Wait(stuckLimit, "the API %s, without which %s cannot be deleted: an administrator must "+
			"mend or delete its APIService (%v)", c.APIVersion, c.Ref, err)
	case err != nil:
		return err
	case s.ledger().owns(live):
		return awaitDeletion(c.Ref, live)
	case time.Since(c.Doubt).Abs() < settleTime:
		return plugins.Wait(waitLimit, "the outcome of an earlier request for %s", c.Ref)
	}
	return nil
}

// findClaimed looks further for an object that seems gone, as objects outlive the
// API version in which they were made. It gives the claim the present one.
func (s *step) findClaimed(ctx context.Context, c *claim) (*cluster.Object, error) {
	if live, err := s.cluster.Get(ctx, c.Ref); live != nil || err != nil {
		return live, err
	}
	ref, served, err := s.cluster.Relocate(ctx, c.Ref, manifest.Successor(c.APIVersion, c.Kind))
	if !served || ref == c.Ref {
		return nil, err
	}
	c.Ref = ref
	return s.cluster.Get(ctx, ref)
}

// moveHost believes a new address to be the same cluster's only if the object is there.
func (s *step) moveHost(ctx context.Context, c claim, live *cluster.Object) error {
	if stored, err := s.ledger().claimOf(c.Ref, c.File); err != nil || stored.Host == s.cluster.Host() {
		return err // another of the instance's objects has shown it
	}
	if !s.ledger().owns(live) {
		return plugins.Fatalf("%s was made at %s, but the configuration now leads to %s: use the former one, "+
			"or if that cluster is no more, uninstall with -p ignore_failure=true", c.Ref, c.Host, s.cluster.Host())
	}
	claims, err := s.ledger().claims()
	for _, other := range claims {
		if other.Host == c.Host && err == nil {
			other.Host = s.cluster.Host()
			err = s.ledger().store(other)
		}
	}
	if err != nil {
		return err
	}
	return s.Engine.Checkpoint(ctx)
}

func awaitDeletion(ref cluster.Ref, live *cluster.Object) error {
	cause, since := manifest.Lingering(live), live.GetDeletionTimestamp()
	switch {
	case manifest.DeletionFailure(live) != "":
		return plugins.Wait(stuckLimit,
			"%s to be deleted: an administrator must mend or delete the API that holds it up (%s)", ref, cause)
	case since != nil && time.Since(since.Time) > waitLimit-stuckLimit:
		return plugins.Wait(stuckLimit, "%s to be deleted, which began at %s (%s): "+
			"end what uses it, start the controller that it waits for, or remove the finalizer",
			ref, since.UTC().Format(time.RFC3339), cause)
	}
	return plugins.Wait(waitLimit, "%s to be deleted (%s)", ref, cause)
}

func (s *step) deleteOptions(kind string) (meta.DeleteOptions, error) {
	var options struct {
		GracePeriod *int64                   `json:"grace_period_seconds"`
		Propagation meta.DeletionPropagation `json:"propagation_policy"`
	}
	err := decode("options", s.setting("options"), &options)
	if slices.Contains(workloads, kind) {
		options.Propagation = cmp.Or(options.Propagation, meta.DeletePropagationForeground)
	}
	options.Propagation = cmp.Or(options.Propagation, meta.DeletePropagationBackground)
	return meta.DeleteOptions{GracePeriodSeconds: options.GracePeriod, PropagationPolicy: &options.Propagation}, err
}
