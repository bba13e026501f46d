package origin

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// heatLimit is longer than any timeout of a stack is likely to be.
const heatLimit = 12 * time.Hour

// Keys of the memo.
const (
	begunKey = "origin.begun"
	// updatedKey and deletedKey list the stacks of which that has been asked, with no failure seen since.
	updatedKey = "origin.updated"
	deletedKey = "origin.deleted"
	// levelsKey lists the stacks that are yet to go, level by level. It is set once all has been seen retained.
	levelsKey = "origin.levels"
	// softwareKey lists the paths of the software deployments and configs that are yet to go.
	softwareKey = "origin.software"
	changesKey  = "origin.changes"
)

// Begun tells whether Release may have changed the stack. Until then a take-over can be undone; after, it must go on.
func Begun(memo value.Map) bool { return memo[begunKey] == true }

// Changes lists the resources that Heat added, replaced or deleted while it was letting go, as when an alarm resized
// a group. Those that it made are left in the cloud, with no owner.
func Changes(memo value.Map) []string { return value.Strings(memo[changesKey]) }

// Begin makes ahead of Release the check with which that would start, and notes in the memo that it has passed.
func (h *Heat) Begin(ctx context.Context, live *plugins.LiveStack, memo value.Map) error {
	found, err := h.CheckRelease(ctx, live)
	if err = errors.Join(err, h.stack(live.Name, live.ID).refuse(found)); err == nil {
		memo[begunKey] = true
	}
	return err
}

// Release has Heat forget a stack and leave its resources as they are. It returns a plugins.WaitError while Heat
// works, and is then called again with the same memo, which checkpoint makes durable. It goes on from any point at
// which it was cut off, and after a failure.
//
// Each stack is updated to retain its resources, from the top down, because an update undoes those below it. Then each
// is deleted, again from the top, which also puts an end to signals that could resize a group.
func (h *Heat) Release(
	ctx context.Context, live *plugins.LiveStack, memo value.Map, checkpoint func(context.Context) error,
) error {
	r := release{h, memo, checkpoint}
	if memo[levelsKey] == nil {
		if err := r.prepare(ctx, live); err != nil {
			return err
		}
	}
	for {
		levels, _ := memo[levelsKey].([]any)
		if len(levels) == 0 {
			return r.deleteSoftware(ctx)
		}
		if err := r.deleteLevel(ctx, value.Strings(levels[0])); err != nil {
			return err
		}
		memo[levelsKey], memo[deletedKey] = levels[1:], nil
	}
}

type release struct {
	heat       *Heat
	memo       value.Map
	checkpoint func(context.Context) error
}

// key is how the memo names a stack. No name has a slash.
func (s *stack) key() string { return s.name + "/" + s.id }

func (r release) stackOf(key string) *stack {
	name, id, _ := strings.Cut(key, "/")
	return r.heat.stack(name, id)
}

func (r release) asked(list string, s *stack) bool {
	return slices.Contains(value.Strings(r.memo[list]), s.key())
}

func (r release) setAsked(list string, s *stack, asked bool) {
	keys := slices.DeleteFunc(value.Strings(r.memo[list]), func(key string) bool { return key == s.key() })
	if asked {
		keys = append(keys, s.key())
	}
	r.memo[list] = value.List(keys)
}

func awaiting(s *stack) error { return plugins.Wait(heatLimit, "Heat to let go of stack %s", s.name) }

// prepare returns nil once all is retained, and the memo lists what is to be deleted.
func (r release) prepare(ctx context.Context, live *plugins.LiveStack) error {
	root := r.heat.stack(live.Name, live.ID)
	if err := r.loadAtRest(ctx, root); err != nil {
		return err
	}
	if !Begun(r.memo) {
		found, err := root.checkAgainst(ctx, live)
		if err != nil || len(found) > 0 {
			return errors.Join(err, root.refuse(found))
		}
		r.memo[begunKey] = true
		if err := r.checkpoint(ctx); err != nil {
			return err
		}
	}
	if err := r.retain(ctx, root); err != nil {
		return err
	}

	var levels, deployments, configs, changes []any
	for _, s := range root.stacks() {
		if s.depth() == len(levels) {
			levels = append(levels, []any{})
		}
		level, _ := levels[s.depth()].([]any)
		levels[s.depth()] = append(level, s.key())
	}
	for held := range root.everyResource() {
		switch {
		case held.isExternal() || held.id == "":
		case held.deployment != nil:
			deployments = append(deployments, "software_deployments/"+url.PathEscape(held.id))
			configs = append(configs, "software_configs/"+url.PathEscape(held.deployment.text("config_id")))
		case held.is(configKinds):
			configs = append(configs, "software_configs/"+url.PathEscape(held.id))
		}
	}
	for _, change := range root.changesSince(live) {
		changes = append(changes, change.String())
	}
	r.memo[levelsKey], r.memo[softwareKey], r.memo[changesKey] = levels, append(deployments, configs...), changes
	return r.checkpoint(ctx)
}

// loadAtRest loads a stack once the updates that were asked for have ended, which costs less to find out.
func (r release) loadAtRest(ctx context.Context, top *stack) error {
	for _, key := range value.Strings(r.memo[updatedKey]) {
		s := r.stackOf(key)
		if err := s.show(ctx); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		} else if s.isBusy() {
			return awaiting(s)
		}
		if r.setAsked(updatedKey, s, false); strings.HasSuffix(s.status(), "_FAILED") {
			return plugins.Fatalf("Heat has failed to retain the resources of stack %s, which is %s", s.name, s.state())
		}
	}
	return top.load(ctx)
}

// retain returns nil if it has read that top and all below it are retained. Otherwise it updates the highest stacks
// that are not, and waits.
func (r release) retain(ctx context.Context, top *stack) error {
	all := top.stacks()
	if i := slices.IndexFunc(all, (*stack).isBusy); i >= 0 {
		return awaiting(all[i])
	} else if err := top.refuse(top.snapshotRefusals()); err != nil {
		return err
	}
	due := slices.DeleteFunc(all, (*stack).isRetained)
	for _, s := range due {
		if s.depth() > due[0].depth() {
			break
		}
		request, found, err := s.planUpdate(ctx)
		if err != nil || len(found) > 0 {
			return errors.Join(err, top.refuse(found))
		}
		// No checkpoint is needed: the stack itself shows whether an update has arrived.
		_, err = r.heat.api.Send(ctx, "updating stack "+s.name, http.MethodPatch, s.url(""), request)
		if err != nil {
			return err
		}
		r.setAsked(updatedKey, s, true)
	}
	if len(due) > 0 {
		return awaiting(due[0])
	}
	return nil
}

// deleteLevel returns nil once some stacks are gone.
func (r release) deleteLevel(ctx context.Context, keys []string) error {
	var waiting error
	for _, key := range keys {
		err := r.deleteStack(ctx, r.stackOf(key))
		if _, waits := errors.AsType[*plugins.WaitError](err); waits {
			waiting = err
		} else if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return waiting
}

// deleteStack ends with ErrNotFound.
func (r release) deleteStack(ctx context.Context, s *stack) error {
	switch err := s.show(ctx); {
	case err != nil:
		return err
	case s.isBusy():
		return awaiting(s)
	case s.status() == "DELETE_FAILED" && r.asked(deletedKey, s):
		r.setAsked(deletedKey, s, false) // so that a resume asks again
		return plugins.Fatalf("Heat has failed to forget stack %s, which is %s", s.name, s.state())
	case s.status() != "DELETE_FAILED": // which can no longer be updated, and shows no template
		if err := r.loadAtRest(ctx, s); err != nil {
			return err
		} else if err := r.retain(ctx, s); err != nil {
			return err
		}
	}
	_, err := r.heat.api.Send(ctx, "deleting stack "+s.name, http.MethodDelete, s.url(""), nil)
	if cloud.IgnoreGone(err) != nil {
		return err
	}
	r.setAsked(deletedKey, s, true)
	return awaiting(s)
}

// deleteSoftware comes last, when Heat no longer tells the servers' guests that their deployments have gone.
func (r release) deleteSoftware(ctx context.Context) error {
	for paths := value.Strings(r.memo[softwareKey]); len(paths) > 0; paths = paths[1:] {
		_, err := r.heat.api.Send(ctx, "deleting Heat's "+paths[0], http.MethodDelete, paths[0], nil)
		if cloud.IgnoreGone(err) != nil {
			r.memo[softwareKey] = value.List(paths)
			return err
		}
	}
	r.memo[softwareKey] = nil
	return nil
}
