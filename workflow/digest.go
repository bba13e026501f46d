package workflow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

const digestBytes = 16

// checkDigest refuses a graph that is not the one whose preview had the digest given, if any was.
func checkDigest(given, present string) error {
	if given != "" && given != present {
		return refusef(Outdated, "the plan is not the one whose digest is %s: preview it again", given)
	}
	return nil
}

// digester sums up a preview, so that a run can be held to it.
type digester struct{ *Deployment }

func (d *Deployment) digester() digester { return digester{d} }

// previewDigest names what a graph does to the deployment as it stands. request
// is all else that decides what the run does.
func (d digester) previewDigest(ctx context.Context, g graph.Graph, request ...any) (string, error) {
	s := d.executor.config.Store
	// A repeated install can replace a blueprint's scripts under the same id.
	blueprint, err := store.Read(ctx, s, func(v *store.View) (*store.Blueprint, error) {
		return v.Blueprints().Get(d.record.BlueprintKey())
	})
	if errors.Is(err, store.ErrNotFound) { // it was deleted by force
		blueprint = &store.Blueprint{}
	} else if err != nil {
		return "", err
	}
	sum := s.KeyedHash("preview")
	err = json.NewEncoder(sum).Encode([]any{d.record.UID, d.record.Revision, blueprint.Digest, request, d.outline(g)})
	return hex.EncodeToString(sum.Sum(nil)[:digestBytes]), err
}

// updateDigest also covers the revision that is to come, and the secrets that it reads.
func (d digester) updateDigest(ctx context.Context, g graph.Graph, to Target) (string, error) {
	values := map[string]string{}
	for _, key := range to.Plan.Secrets {
		secret, err := store.Read(ctx, d.executor.config.Store, func(v *store.View) (*store.Secret, error) {
			return v.Secrets().Get(d.record.Tenant, key)
		})
		if err == nil {
			values[key] = secret.Value
		} else if !errors.Is(err, store.ErrNotFound) {
			return "", err
		}
	}
	// What is marked as secret may differ between a Component's preview and its run, and decides nothing.
	revision := []any{plan.Describe(to.Plan, nil), written(to.Plan.Inputs), to.Environments}
	return d.previewDigest(ctx, g,
		UpdateWorkflow, to.Blueprint, to.Fingerprint, revision, to.Returns, to.Options, values)
}

// outline has a sum for each action and each step, in an order that owes nothing to new instances' ids.
func (d digester) outline(g graph.Graph) []string {
	steady := d.steadyIDs(g)
	describe := func(parts ...any) string {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(steady(fmt.Sprintf("%#v", parts)))))
	}
	var lines []string
	for _, action := range g.Actions {
		var causes []string
		for _, cause := range action.Causes {
			causes = append(causes,
				describe(cause.Path, written(cause.Old), written(cause.New), cause.Note, cause.Forces))
		}
		slices.Sort(causes)
		told := describe(action.Instance, action.Verb, action.Restores, action.Destroys, action.Unexpanded, causes)
		lines = append(lines, told)
	}
	names := map[graph.TaskID]string{}
	for _, step := range g.Steps() {
		onTarget := step.Link != nil && step.Link.OnTarget
		names[step.ID] = describe(step.String(), step.Operation, onTarget, written(step.Inputs), step.IgnoreFailure)
		follows := make([]string, len(step.Follows))
		for i, before := range step.Follows {
			follows[i] = names[before]
		}
		slices.Sort(follows)
		lines = append(lines, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, names[step.ID], follows))))
	}
	slices.Sort(lines)
	return lines
}

func written(v any) string { return value.SpacedJSON(value.Written(v)) }

var idSuffix = regexp.MustCompile(`_[0-9a-z]{6}\b`)

// steadyIDs returns what puts, in a text, the index of each new instance in the place of its random suffix.
func (d digester) steadyIDs(g graph.Graph) func(string) string {
	indexes := map[string]int{}
	note := func(id string, index int) {
		if suffixes := idSuffix.FindAllString(id, -1); len(suffixes) > 0 {
			indexes[suffixes[len(suffixes)-1]] = index
		}
	}
	for _, action := range g.Actions {
		if d.topology.Record(action.Instance) == nil {
			note(string(action.Instance), 0) // a preview's: its node has no other instance
		}
	}
	for _, task := range g.Tasks {
		for i := 0; task.Edit != nil && i < len(task.Edit.Add); i++ {
			if added := task.Edit.Add[i]; d.topology.Record(added.ID) == nil {
				note(string(added.ID), added.Index)
			}
		}
	}
	return func(text string) string {
		return idSuffix.ReplaceAllStringFunc(text, func(suffix string) string {
			if index, isNew := indexes[suffix]; isNew {
				return "#" + strconv.Itoa(index)
			}
			return suffix
		})
	}
}
