package cloudify

import (
	"context"
	"errors"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/keystone"
)

type takeoverRoutes struct {
	*manager.Takeovers
	// keystone is nil unless the daemon serves Heat's API.
	keystone *keystone.Client
}

func addTakeovers(r *router, takeovers *manager.Takeovers, identity *keystone.Client) {
	routes := takeoverRoutes{takeovers, identity}
	route(r, auth.SignedIn, "GET /adoptions/heat", http.StatusOK,
		func(_ context.Context, c caller, _ *struct{}) (client.HeatAdoptionTerms, error) {
			return client.HeatAdoptionTerms{AsStacks: routes.makesStacks(c)}, nil
		})
	route(r, auth.Author, "POST /adoptions/heat", http.StatusOK, routes.adopt)
	route(r, auth.Author, "POST /adoptions/heat/candidates", http.StatusOK, routes.candidates)
}

// makesStacks needs an administrator, as nobody else can follow an execution in a project's tenant.
func (s takeoverRoutes) makesStacks(c caller) bool { return s.keystone != nil && c.who.Admin }

// reach returns the principal that adopts.
func (s takeoverRoutes) reach(
	ctx context.Context, c caller, source client.OldHeat,
) (who auth.Principal, old manager.OldHeat, err error) {
	if old.URL = source.URL; source.KeystoneToken == "" {
		return c.principal, old, nil
	} else if !s.makesStacks(c) {
		return who, old, fault.New(fault.Forbidden,
			"a token of Keystone's is taken only from an administrator, by a daemon that serves Heat's API")
	}
	user, err := s.keystone.Validate(ctx, source.KeystoneToken)
	if errors.Is(err, keystone.ErrRejected) {
		return who, old, fault.New(fault.Invalid, "the daemon's Keystone does not accept the token")
	} else if err != nil {
		return who, old, err
	}
	old.Member = &manager.ProjectMember{
		Token: plugins.Grant{Token: source.KeystoneToken, Project: user.Project},
		Grantor: func(ctx context.Context, present plugins.Grant) (plugins.Grant, error) {
			return s.keystone.Grant(ctx, user, present)
		},
	}
	who, err = auth.InProject(user)
	if err == nil && !who.May(auth.Author) {
		err = fault.New(fault.Forbidden, "adopting a stack needs the role member in project %s", user.Project)
	}
	return who, old, err
}

func (s takeoverRoutes) candidates(
	ctx context.Context, c caller, in *bodyOnly[client.HeatCandidateQuery],
) (found client.HeatCandidates, _ error) {
	who, old, err := s.reach(ctx, c, in.Body.OldHeat)
	if err != nil {
		return found, err
	}
	all, err := s.Candidates(ctx, who, old, in.Body.AllProjects)
	found.Items = append([]client.HeatCandidate{}, describeAll(all, func(c manager.Candidate) client.HeatCandidate {
		return client.HeatCandidate{Name: c.Name, ID: c.ID, Project: c.Project}
	})...)
	return found, err
}

func (s takeoverRoutes) adopt(
	ctx context.Context, c caller, in *bodyOnly[client.NewHeatAdoption],
) (client.HeatAdoption, error) {
	asked := in.Body
	c.note("stack %s", asked.Stack)
	who, old, err := s.reach(ctx, c, asked.OldHeat)
	if err != nil {
		return client.HeatAdoption{}, err
	}
	t, err := s.Adopt(ctx, who, manager.NewTakeover{
		OldHeat: old, Stack: asked.Stack, Deployment: asked.Deployment,
		Inputs: dsl.Inputs{Values: asked.Inputs, Text: asked.TextInputs}, RecoverHidden: asked.RecoverHidden,
		AcceptSignalLoss: asked.AcceptSignalLoss, Preview: asked.Preview, Patience: manager.Patience(asked.Patience),
	})
	return client.HeatAdoption{
		StackName: t.Stack.Name, StackID: t.Stack.ID, Tenant: t.Tenant, Deployment: t.Deployment,
		Resources: describeAll(t.Resources, func(r manager.TakenResource) client.HeatResource {
			return client.HeatResource{Node: string(r.Node), Type: r.Type, ID: r.ID}
		}),
		Drift: describeAll(t.Drift, func(d manager.TakenDrift) client.HeatDrift {
			return client.HeatDrift{Node: string(d.Node), Field: d.Field, Wanted: d.Wanted, Actual: d.Actual}
		}),
		Losses: t.Losses, SignalLosses: t.SignalLosses, Refusals: t.Refusals,
		Execution: string(t.Execution), Finished: t.Finished,
	}, err
}
