package manager

import (
	"path"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// StackLimits are what an operator allows the stacks of Heat's API. A zero limits nothing.
type StackLimits struct {
	// Stacks counts those of one tenant, and Resources those of one stack with all that is nested in it.
	Stacks, Resources int
	// AdminTypes holds the patterns of the resource types that only the cloud's administrators may use.
	AdminTypes []string
}

// MayUse tells whether a principal may have resources of a built-in type.
func (s *Stacks) MayUse(who auth.Principal, typeName string) bool {
	return who.CloudAdmin || !slices.ContainsFunc(s.limits.AdminTypes, func(pattern string) bool {
		matched, _ := path.Match(pattern, typeName) // a malformed one names no type
		return matched
	})
}

// checkAllowed leaves the members of groups to be counted when they are reached.
// A stack that is past the limit may keep as many as it has at present.
func (s *Stacks) checkAllowed(who auth.Principal, p *plan.Plan, present int) error {
	for _, typeName := range dsl.ResourceTypes(p) {
		if !s.MayUse(who, typeName) {
			return fault.New(fault.Forbidden, "You are not authorized to use %s: that needs the role admin.", typeName)
		}
	}
	if len(p.Nodes) <= present {
		return nil
	}
	return s.checkSize(len(p.Nodes))
}

func (s *Stacks) checkSize(resources int) error {
	if most := s.limits.Resources; most > 0 && resources > most {
		return fault.New(fault.TooLarge, "Maximum resources per stack exceeded: it may have %d.", most)
	}
	return nil
}
