package manager

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat"
	"github.com/cfy-go/cfy-go/plugins/heat/origin"
)

// Takeovers adopts the stacks of a Heat, with their resources as they run.
type Takeovers struct {
	records
	stacks  *Stacks
	scratch string
}

// OldHeat says where the stacks are, and as whom they are read.
type OldHeat struct {
	// URL is "" for that of the catalog.
	URL string
	// Member is set for stacks that are to be in our Heat API. The tenant is then their project's. Otherwise they
	// become plain deployments, and the credentials are those that an install would have.
	Member *ProjectMember
}

// ProjectMember is a user of Keystone's in a project.
type ProjectMember struct {
	// Token is enough to read with. The Grantor is asked only for a stack that is stored.
	Token   plugins.Grant
	Grantor Grantor
}

// NewTakeover asks for a stack to be adopted.
type NewTakeover struct {
	OldHeat
	// Stack is a name or an id, and Deployment is "" for the name.
	Stack, Deployment string
	// Inputs has the hidden parameters. RecoverHidden has Heat tell the missing ones.
	Inputs        dsl.Inputs
	RecoverHidden bool
	// AcceptSignalLoss takes a stack whose guests poll or signal Heat.
	AcceptSignalLoss bool
	Preview          bool
	Patience
}

// Takeover is what comes of adopting a stack, or would.
type Takeover struct {
	Stack              StackRef
	Tenant, Deployment string
	// Resources, Drift and the losses are empty when an adoption is repeated.
	Resources []TakenResource
	Drift     []TakenDrift
	// Losses is all that does not come along. The operator must accept the SignalLosses.
	Losses, SignalLosses []string
	// Refusals comes only with a preview.
	Refusals []string
	// Execution is the one that has been started. Finished tells that none is needed. With neither, and
	// unless it is a preview, the deployment's workflow adopt is to be continued.
	Execution store.ExecutionID
	Finished  bool
}

// TakenResource is one of a stack's, at any depth.
type TakenResource struct {
	Node     plan.NodeID
	Type, ID string
}

// TakenDrift is a way in which a resource is not as the template says.
type TakenDrift struct {
	Node plan.NodeID
	plugins.Drift
}

// Candidate is a stack that is yet to be adopted.
type Candidate struct {
	StackRef
	Project string
}

func (s *Takeovers) openHeat(ctx context.Context, who auth.Principal, old OldHeat) (*origin.Heat, error) {
	if err := who.Require(auth.Author); err != nil {
		return nil, err
	}
	kept, err := s.stacks.compiler.confinement(ctx, who)
	if err != nil {
		return nil, err
	}
	var grant *plugins.Grant
	if old.Member != nil {
		grant = &old.Member.Token
	}
	outsider := &store.Deployment{DeploymentKey: deploymentKey(who, ""), CreatedBy: who.User}
	opened, err := heat.OpenHeat(ctx, s.executor.Outsider(outsider, grant, kept), old.URL)
	return opened, fromHeat(err)
}

// fromHeat gives a kind to what Heat or Keystone has answered.
func fromHeat(err error) error {
	_, fatal := errors.AsType[*plugins.FatalError](err)
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, origin.ErrNotFound):
		return fault.New(fault.NotFound, "%v", err)
	case fatal:
		return fault.New(fault.Invalid, "%v", err)
	}
	return fault.New(fault.WrongState, "Heat could not be asked: %v", err)
}

// Candidates lists Heat's stacks, and those whose adoption has not ended though Heat may have let go of them.
func (s *Takeovers) Candidates(
	ctx context.Context, who auth.Principal, old OldHeat, allProjects bool,
) (all []Candidate, err error) {
	if allProjects && (old.Member == nil || !who.CloudAdmin) {
		return nil, fault.New(fault.Forbidden, "the stacks of all projects are adopted by the cloud's administrator, "+
			"into a daemon that serves Heat's API")
	}
	opened, err := s.openHeat(ctx, who, old)
	if err != nil {
		return nil, err
	}
	listed, err := opened.List(ctx, allProjects)
	if err != nil {
		return nil, fromHeat(err)
	}
	byID := map[string]Candidate{}
	for _, stack := range listed {
		byID[stack.ID] = Candidate{StackRef{stack.Name, stack.ID}, stack.Project}
	}
	err = s.store.View(ctx, func(v *store.View) error {
		unfinished, err := v.Takeovers().Unfinished()
		for _, key := range unfinished {
			lineage, err := v.Takeovers().Lineage(key)
			if err != nil {
				return err
			} else if id := lineage.IDs[""]; key.Tenant == who.Tenant ||
				allProjects && strings.HasPrefix(key.Tenant, plan.ProjectPrefix) {
				byID[id] = Candidate{StackRef{lineage.Names[""], id}, lineage.Project}
			}
		}
		return err
	})
	return slices.SortedFunc(maps.Values(byID), func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Name, b.Name))
	}), err
}

// Adopt takes a stack over, and may be repeated. What would stop that is refused before anything changes.
func (s *Takeovers) Adopt(ctx context.Context, who auth.Principal, request NewTakeover) (Takeover, error) {
	if err := who.Require(auth.Author); err != nil {
		return Takeover{}, err
	}
	earlier, err := s.earlier(ctx, who, request)
	if err != nil {
		return Takeover{}, err
	} else if earlier != nil && earlier.mustGoOn() {
		return earlier.Takeover, s.renewGrant(ctx, who, earlier, request)
	}
	t := &takeover{Takeovers: s, who: who, request: request}
	defer func() { s.stacks.compiler.discard(ctx, t.candidate) }()
	err = t.read(ctx)
	if earlier != nil && earlier.Finished && (err != nil || t.live.ID == earlier.Stack.ID) {
		return earlier.Takeover, nil
	} else if err != nil {
		return Takeover{}, err
	}
	if earlier != nil && earlier.Stack.ID == t.live.ID {
		t.replaces = earlier.record
	}
	if err := t.examine(ctx); err != nil || request.Preview {
		return t.Takeover, err
	} else if err := t.refusal(); err != nil {
		return Takeover{}, err
	}
	err = t.begin(ctx)
	return t.Takeover, err
}

// earlierTakeover is one that a request repeats.
type earlierTakeover struct {
	Takeover
	record *store.Deployment
	// release is nil if it is Finished.
	release *store.Release
}

// mustGoOn is false for one that has stopped before Heat was asked for any change. That is better begun anew, as
// the stack may have changed since.
func (e *earlierTakeover) mustGoOn() bool {
	return e.release != nil && (e.release.Begun || e.record.Busy())
}

func (s *Takeovers) earlier(ctx context.Context, who auth.Principal, r NewTakeover) (*earlierTakeover, error) {
	return store.Read(ctx, s.store, func(v *store.View) (*earlierTakeover, error) {
		id, err := v.Takeovers().Heir(who.Tenant, r.Stack)
		if errors.Is(err, store.ErrNotFound) {
			id = cmp.Or(r.Deployment, r.Stack)
		} else if err != nil {
			return nil, err
		}
		record, err := optional(readDeployment(v, who, id))
		if record == nil {
			return nil, err
		}
		lineage, err := v.Takeovers().Lineage(record.DeploymentKey)
		stack := StackRef{lineage.Names[""], lineage.IDs[""]}
		if err != nil || stack.Name != r.Stack && stack.ID != r.Stack {
			return nil, err
		}
		release, err := optional(v.Takeovers().Release(record.DeploymentKey))
		told := Takeover{Stack: stack, Tenant: who.Tenant, Deployment: id, Finished: release == nil}
		return &earlierTakeover{told, record, release}, err
	})
}

// renewGrant lets an adoption go on whose grant has ended.
func (s *Takeovers) renewGrant(ctx context.Context, who auth.Principal, e *earlierTakeover, r NewTakeover) error {
	if r.Member == nil || r.Preview {
		return nil
	}
	stack, err := s.findStack(ctx, who, StackRef{ID: e.Stack.ID})
	if err != nil {
		return err
	}
	return s.stacks.steer(ctx, stack, steering{who: who, grantor: r.Member.Grantor}, func() error { return nil })
}
