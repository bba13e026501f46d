package manager

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/fleet"
	"github.com/cfy-go/cfy-go/internal/store"
)

// memberPreview is what a group would do to one member. Of a workflow other than an update, it has no inputs.
type memberPreview struct {
	Update
	// from is the revision that the deployment is at.
	from int
	// unavailable, unless "", tells why the workflow's rules would have the member skipped.
	unavailable string
}

// previewMembers notes in each member what it is held to, or why it is skipped. It holds few plans at a time.
func (s records) previewMembers(
	members []*store.GroupMember, plan func(*store.GroupMember) (memberPreview, error),
) (Rollout, error) {
	const held, digestBytes = 64, 16
	var seen groupPreview
	for some := range slices.Chunk(members, held) {
		previews, failures := make([]memberPreview, len(some)), make([]error, len(some))
		sideBySide(len(some), func(i int) {
			failures[i] = survive(func() (err error) {
				previews[i], err = plan(some[i])
				return err
			})
		})
		for i, m := range some {
			if failures[i] != nil && !fault.IsRefusal(failures[i]) {
				return Rollout{}, fmt.Errorf("deployment %q: %w", m.Deployment, failures[i])
			}
			seen.add(m, previews[i], failures[i])
		}
	}
	sum := s.store.KeyedHash("rollout")
	for _, m := range members {
		fmt.Fprintf(sum, "%q %q\n", m.Deployment, m.Digest)
	}
	return Rollout{
		Digest: hex.EncodeToString(sum.Sum(nil)[:digestBytes]), ChangeSets: seen.changes.Sets(),
		Unchanged: seen.unchanged, Unfit: seen.unfit.All, Warnings: seen.changes.Warnings.All,
	}, nil
}

// groupPreview sums up the members' previews.
type groupPreview struct {
	changes   fleet.Gathering
	unfit     fleet.Remarks
	unchanged []string
}

func (g *groupPreview) add(m *store.GroupMember, p memberPreview, refusal error) {
	switch {
	case refusal != nil:
		m.State, m.Reason = store.MemberSkipped, reasonOf(refusal)
		g.unfit.Add(m.Deployment, m.Reason)
	case p.unavailable != "":
		m.State, m.Reason = store.MemberSkipped, p.unavailable
		g.changes.Warnings.Add(m.Deployment, "it is skipped: "+p.unavailable)
	case p.Idle:
		m.State, m.Reason = store.MemberSkipped, "it is up to date"
		g.unchanged = append(g.unchanged, m.Deployment)
	default:
		m.Digest, m.From = p.Digest, p.from
		g.changes.Add(fleet.Preview{
			Deployment: m.Deployment, OldBlueprint: p.OldBlueprint, NewBlueprint: p.NewBlueprint, Inputs: p.InputChanges,
			Changes: p.Graph.Changes, Operations: len(p.Graph.Steps), Warnings: p.Warnings,
		})
	}
}

// reasonOf leaves out the severity with which a diagnostic begins.
func reasonOf(refusal error) string {
	return strings.ReplaceAll(strings.TrimPrefix(refusal.Error(), "error: "), "\nerror: ", "\n")
}

// showDraft shows a group that is only previewed.
func showDraft(g store.ExecutionGroup, members []*store.GroupMember) ExecutionGroup {
	g.ID, g.Status, g.Members = "", "", map[store.MemberState]int{}
	for _, m := range members {
		g.Members[cmp.Or(m.State, store.MemberWaiting)]++
	}
	return showExecutionGroup(&g)
}

func (r Rollout) checkDigest(given string) error {
	if given != "" && given != r.Digest {
		return fault.New(fault.Conflict, "the plan is not the one whose digest is %s: preview it again", given)
	}
	return nil
}

func refuseUnfit(unfit []fleet.Remark, action, advice string) error {
	const shown = 10
	if len(unfit) == 0 {
		return nil
	}
	lines := []string{"nothing was changed, as some deployments cannot " + action + advice}
	for _, r := range unfit[:min(shown, len(unfit))] {
		lines = append(lines, abridge(r.Deployments)+": "+r.Text)
	}
	if len(unfit) > shown {
		lines = append(lines, fmt.Sprintf("and others, for %d more reasons", len(unfit)-shown))
	}
	return fault.New(fault.InvalidParameters, "%s", strings.Join(lines, "\n"))
}
