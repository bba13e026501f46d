package heat

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// unmade is the id of a stack that is only previewed.
const unmade = "None"

// previewed has its action apart from its status.
type previewed struct {
	resource
	Description string    `json:"description"`
	Action      string    `json:"resource_action"`
	StackName   string    `json:"stack_name"`
	Identity    identity  `json:"resource_identity"`
	Stack       identity  `json:"stack_identity"`
	Properties  value.Map `json:"properties,omitzero"`
}

type identity struct {
	Project string `json:"tenant"`
	Name    string `json:"stack_name"`
	ID      string `json:"stack_id"`
	Path    string `json:"path"`
}

func (r *request) describePreviewed(of manager.Resource) previewed {
	stack := identity{r.caller.Project, of.Stack.Name, of.Stack.ID, ""}
	described := previewed{r.describeResource(of), "", string(of.Action), stack.Name, stack, stack, of.Properties}
	described.Status, described.Identity.Path = string(of.Phase), "/resources/"+of.Name
	return described
}

// previewTree is a resource, or else the list of those in a nested stack.
type previewTree struct {
	leaf    *previewed
	members []previewTree
}

func (t previewTree) MarshalJSON() ([]byte, error) {
	if t.leaf != nil {
		return json.Marshal(t.leaf)
	}
	return json.Marshal(t.members)
}

func (s *server) previewTrees(r *request, stack string, resources []manager.PreviewedResource) []previewTree {
	types, _ := s.types() // the compiler has read the same files
	return describeAll(resources, func(of manager.PreviewedResource) previewTree {
		if len(of.Members) > 0 {
			return previewTree{members: s.previewTrees(r, stack+"-"+of.Name, of.Members)}
		}
		of.Stack, of.Nested = manager.StackRef{Name: stack, ID: unmade}, manager.StackRef{}
		of.CreatedAt, of.UpdatedAt, of.Attributes = time.Time{}, time.Time{}, value.Map{}
		for _, name := range value.Strings(mappingOf(types[of.Type])["attributes"]) {
			of.Attributes[name] = nil
		}
		return previewTree{leaf: new(r.describePreviewed(of.Resource))}
	})
}

type previewedStack struct {
	stack
	Resources []previewTree `json:"resources"`
}

func (s *server) previewStack(r *request) (answer, error) {
	_, asked, err := readStack(r)
	if err != nil {
		return answer{}, err
	}
	made, resources, err := s.Stacks.Preview(r.Context(), r.who, asked)
	if err != nil {
		return answer{}, err
	}
	made.ID = unmade
	return ok(map[string]previewedStack{"stack": {r.describeStack(made), s.previewTrees(r, made.Name, resources)}})
}

func (s *server) previewUpdate(r *request) (answer, error) {
	change, badBody := readChange(r)
	nested, badQuery := flag(r.query, "show_nested", false)
	if err := errors.Join(badBody, badQuery); err != nil {
		return answer{}, err
	}
	depth := 0
	if nested {
		depth = maxDepth
	}
	changes, err := s.Stacks.PreviewUpdate(r.Context(), r.who, r.stack(), change, depth)
	if err != nil {
		return answer{}, err
	}
	described := func(resources []manager.Resource) []previewed { return describeAll(resources, r.describePreviewed) }
	return ok(map[string]map[string][]previewed{"resource_changes": {
		"added": described(changes.Added), "deleted": described(changes.Deleted), "replaced": described(changes.Replaced),
		"updated": described(changes.Updated), "unchanged": described(changes.Unchanged),
	}})
}
