package manager

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	// maxMade is how many deployments one request may make for a group.
	maxMade = 10_000
	// madeAtOnce lets that many share a commit.
	madeAtOnce = 8
)

// NewMember asks for a deployment of a group's blueprint. ID and DisplayName may hold {group_id}, {blueprint_id},
// {site_name}, {count} and {uuid}.
type NewMember struct {
	ID, DisplayName, Site string
	// Inputs are laid over the group's.
	Inputs dsl.Inputs
	Labels Labels
}

type memberDraft struct {
	id      string
	request NewDeployment
}

// draftMembers names the new members, and refuses them all if one could not be made.
func (s *Groups) draftMembers(
	ctx context.Context, who auth.Principal, g *store.DeploymentGroup, wanted []NewMember,
) ([]memberDraft, error) {
	switch {
	case len(wanted) > maxMade:
		return nil, fault.New(fault.Invalid, "a request can make %d deployments, and not %d", maxMade, len(wanted))
	case len(wanted) > 0 && g.Blueprint == "":
		return nil, fault.New(fault.Conflict, "group %q has no default blueprint to make deployments of", g.ID)
	}
	drafts, taken := make([]memberDraft, len(wanted)), map[string]bool{}
	for i, member := range wanted {
		request := NewDeployment{
			Blueprint: g.Blueprint, Labels: member.Labels, Site: member.Site, Visibility: g.Visibility,
			Inputs: overlay(dsl.Inputs{Values: g.Inputs, Text: g.TextInputs}, member.Inputs), groups: []string{g.ID},
		}
		_, p, err := s.deployments.plan(ctx, who, request)
		if err != nil {
			return nil, err
		}
		fill := strings.NewReplacer("{group_id}", g.ID, "{blueprint_id}", g.Blueprint, "{site_name}", member.Site,
			"{count}", strconv.Itoa(g.Made+i), "{uuid}", uuid.NewString()).Replace
		idTemplate, _ := p.Settings["id_template"].(string)
		nameTemplate, _ := p.Settings["display_name"].(string)
		id := fill(cmp.Or(member.ID, idTemplate, "{group_id}-{uuid}"))
		request.DisplayName = fill(cmp.Or(member.DisplayName, nameTemplate))
		if taken[id] {
			return nil, fault.New(fault.Conflict, "two new deployments would be %q: put {count} or {uuid} in their id", id)
		}
		if err := s.deployments.rehearse(ctx, who, id, request, p); err != nil {
			return nil, err
		}
		drafts[i], taken[id] = memberDraft{id, request}, true
	}
	return drafts, nil
}

// overlay lets a later input win in whichever form it comes.
func overlay(base, later dsl.Inputs) dsl.Inputs {
	merged := dsl.Inputs{Values: value.Map{}, Text: map[string]string{}}
	for _, inputs := range []dsl.Inputs{base, later} {
		for name, v := range inputs.Values {
			merged.Values[name] = v
			delete(merged.Text, name)
		}
		maps.Copy(merged.Text, inputs.Text)
		maps.DeleteFunc(merged.Values, func(name string, _ any) bool {
			_, asText := inputs.Text[name]
			return asText
		})
	}
	return merged
}

func (s *Groups) makeMembers(ctx context.Context, who auth.Principal, drafts []memberDraft) error {
	making, ctx := errgroup.WithContext(ctx)
	making.SetLimit(madeAtOnce)
	for _, draft := range drafts {
		making.Go(func() error {
			_, err := s.deployments.Create(ctx, who, draft.id, draft.request)
			return err
		})
	}
	return making.Wait()
}
