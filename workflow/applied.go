package workflow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// recorder notes on an instance what an operation has used, made and found.
type recorder struct{ *invocation }

func (inv *invocation) recorder() recorder { return recorder{inv} }

// noteOutcome records what an operation has applied to its instance, which is
// what a later update compares with.
func (inv recorder) noteOutcome(ctx context.Context, err error) {
	record := inv.view.Record(inv.Spec.Instance)
	if record.Retired != nil || inv.Spec.FollowUp != nil {
		return
	}
	node, known := inv.view.Node(record.Node), inv.run.facts(context.WithoutCancel(ctx))
	switch reviser := inv.run.reviser(node); {
	case reviser == nil:
		inv.noteUse(known, record, node, err)
	case inv.Spec.Operation == lifecycle.Create:
		inv.noteCreation(known, record, err)
	case inv.Spec.Operation == lifecycle.Take: // a failure says nothing of the resource, and must not have it replaced
		inv.noteCreation(known, record, nil)
	case inv.Spec.Operation == lifecycle.Update && err == nil:
		values := planner.UpdatedValues(known, inv.view, record)
		inv.note = func(record *model.Instance) { record.Values, record.Digests = values, nil }
	}
}

// noteCreation does not wait for success, as a half-made resource holds what it was asked to.
func (inv recorder) noteCreation(known facts, record *model.Instance, err error) {
	values, broken := planner.Values(known, inv.view, record.ID), ""
	if _, fatal := errors.AsType[*plugins.FatalError](err); fatal && known.wanted.Order == plan.SuccessorFirst {
		broken = inv.run.redactor.Text(err.Error())
	}
	if !value.Equal(values, record.Values) || broken != record.Broken {
		inv.note = func(record *model.Instance) { record.Values, record.Digests, record.Broken = values, nil, broken }
	}
}

// watchedFiles notes the files that an operation opens.
type watchedFiles struct {
	files fs.FS
	inv   *invocation
}

func (w watchedFiles) Open(name string) (fs.File, error) {
	w.inv.mu.Lock()
	if w.inv.opened == nil {
		w.inv.opened = map[string]bool{}
	}
	w.inv.opened[name] = true
	w.inv.mu.Unlock()
	return w.files.Open(name)
}

// downloads returns the files that were opened, but for the operation's own code.
func (inv recorder) downloads() []string {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	script, bundled := path.Clean(value.Text(inv.call.Inputs["script_path"])), path.Join("plugins", inv.call.Plugin.Source)
	return slices.DeleteFunc(slices.Collect(maps.Keys(inv.opened)), func(name string) bool {
		return name == script || inv.call.Plugin.Source != "" && strings.HasPrefix(name+"/", bundled+"/")
	})
}

// noteUse records the files and the secrets that the blueprint's own code has read.
func (inv recorder) noteUse(known facts, record *model.Instance, node *plan.Node, err error) {
	if _, waits := errors.AsType[*plugins.WaitError](err); waits || !planner.Repeatable(inv.Spec.Operation) {
		return
	}
	use := model.Use{Operation: inv.Spec.Operation, Files: map[string]string{}}
	if link := inv.Spec.Link; link != nil {
		use.Target, use.OnTarget = link.Target, link.OnTarget
	}
	sameOperation := func(other model.Use) bool {
		return other.Operation == use.Operation && other.Target == use.Target && other.OnTarget == use.OnTarget
	}
	names, earlier := inv.downloads(), slices.IndexFunc(record.Uses, sameOperation)
	if earlier >= 0 && (err != nil || inv.Interrupted) { // not all that it reads has been seen
		names = slices.AppendSeq(names, maps.Keys(record.Uses[earlier].Files))
	}
	for _, name := range names {
		use.Files[name] = known.FileDigest(name)
	}
	use.Secrets = planner.SecretDigests(known, inv.view, record.ID, inv.mapping.Inputs)
	if err != nil {
		use.Files, use.Secrets = unfinished(use.Files), unfinished(use.Secrets)
	}
	uses := []model.Use{use}
	if !slices.ContainsFunc(record.Uses, func(other model.Use) bool { return other.Operation == "" }) {
		uses = append(uses, model.Use{Secrets: planner.SecretDigests(known, inv.view, record.ID, node.Properties)})
	}
	uses = slices.DeleteFunc(uses, func(use model.Use) bool { return len(use.Files)+len(use.Secrets) == 0 })
	if len(uses) > 0 || earlier >= 0 {
		inv.note = func(record *model.Instance) {
			record.Uses = append(slices.DeleteFunc(slices.Clone(record.Uses), sameOperation), uses...)
		}
	}
}

// unfinished blanks digests, so that they differ from those of any revision.
func unfinished(digests map[string]string) map[string]string {
	for name := range digests {
		digests[name] = ""
	}
	return digests
}
