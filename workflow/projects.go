package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

var errNoStack = errors.New("there is no stack whose trust could be used")

// Unsearched is a project of Heat's API in which there may be orphans that were not seen.
type Unsearched struct{ Project, Reason string }

// surveyProjects looks in those of Heat's API, where the manager's own credentials have no rights.
func (e *Executor) surveyProjects(ctx context.Context) (marked []plugins.Marked, unsearched []Unsearched, err error) {
	tenants, err := store.Read(ctx, e.config.Store, func(v *store.View) ([]*store.Tenant, error) {
		return v.Tenants().List()
	})
	for _, tenant := range tenants {
		project, isProject := strings.CutPrefix(tenant.Name, plan.ProjectPrefix)
		if !isProject {
			continue
		}
		stacks, err := store.Read(ctx, e.config.Store, func(v *store.View) ([]*store.Stack, error) {
			return v.Stacks().List(tenant.Name)
		})
		if err != nil {
			return nil, nil, err
		}
		found, err := e.surveyProject(ctx, stacks)
		if marked = append(marked, found...); err != nil {
			unsearched = append(unsearched, Unsearched{project, err.Error()})
		}
	}
	return marked, unsearched, errors.Join(err, ctx.Err())
}

// surveyProject looks once as each user who has a stack there, since key pairs are a user's and roles differ.
// It fails if no grant works, or if the cloud does not.
func (e *Executor) surveyProject(ctx context.Context, stacks []*store.Stack) (marked []plugins.Marked, _ error) {
	failure, searched := errNoStack, map[string]bool{}
	for _, stack := range stacks {
		if searched[stack.Grantor] {
			continue
		}
		found, err := e.surveyGranted(ctx, stack.Grant)
		if _, refused := errors.AsType[*plugins.FatalError](err); refused {
			failure = fmt.Errorf("no stack's trust works: %w", err)
		} else if err != nil {
			return marked, err
		} else {
			marked, searched[stack.Grantor] = append(marked, found...), true
		}
	}
	if len(searched) == 0 {
		return nil, failure
	}
	return marked, nil
}

func (e *Executor) surveyGranted(ctx context.Context, grant plugins.Grant) (marked []plugins.Marked, _ error) {
	for i := range e.config.Plugins {
		if survey := e.config.Plugins[i].SurveyProject; survey != nil {
			found, err := survey(ctx, e.markPrefix(), grant)
			if err != nil {
				return nil, err
			}
			marked = append(marked, found...)
		}
	}
	return marked, nil
}
