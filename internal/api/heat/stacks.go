package heat

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// masked is what Heat shows of a hidden parameter.
const masked = "******"

type stackSummary struct {
	ID          string    `json:"id"`
	Links       []link    `json:"links"`
	Name        string    `json:"stack_name"`
	Description string    `json:"description"`
	Status      string    `json:"stack_status,omitempty"`
	Reason      string    `json:"stack_status_reason"`
	CreatedAt   timestamp `json:"creation_time"`
	UpdatedAt   timestamp `json:"updated_time"`
	DeletedAt   timestamp `json:"deletion_time"`
	Owner       string    `json:"stack_owner"`
	Parent      *string   `json:"parent"`
	// UserProject would hold the users that Heat makes for a stack. There are none.
	UserProject *string  `json:"stack_user_project_id"`
	Tags        []string `json:"tags"`
}

type stack struct {
	stackSummary
	TemplateDescription string            `json:"template_description"`
	Parameters          map[string]string `json:"parameters"`
	DisableRollback     bool              `json:"disable_rollback"`
	Timeout             *int              `json:"timeout_mins"`
	Capabilities        []string          `json:"capabilities"`
	Topics              []string          `json:"notification_topics"`
	Outputs             []output          `json:"outputs,omitzero"`
}

func statusOf(p manager.Progress) string {
	return strings.TrimPrefix(string(p.Action)+"_"+string(p.Phase), "_")
}

func (r *request) summarize(s manager.Stack) stackSummary {
	summary := stackSummary{
		ID: s.ID, Links: []link{{r.stackURL(s.StackRef), "self"}}, Name: s.Name, Description: s.Description,
		Status: statusOf(s.Progress), Reason: s.Reason, CreatedAt: timestamp(s.CreatedAt), UpdatedAt: timestamp(s.UpdatedAt),
		Owner: s.Owner, Parent: nullable(s.Parent), DeletedAt: timestamp(s.DeletedAt),
	}
	if len(s.Tags) > 0 {
		summary.Tags = s.Tags
	}
	return summary
}

func (r *request) describeStack(s manager.Stack) stack {
	described := stack{
		stackSummary: r.summarize(s), DisableRollback: !s.RollsBack, Timeout: s.Timeout,
		Capabilities: []string{}, Topics: []string{},
		Parameters: map[string]string{"OS::stack_id": s.ID, "OS::stack_name": s.Name, "OS::project_id": r.caller.Project},
	}
	described.Description, described.Tags = cmp.Or(s.Description, "No description"), append([]string{}, s.Tags...)
	described.TemplateDescription = described.Description
	for name, v := range s.Parameters {
		described.Parameters[name] = parameterText(v)
	}
	return described
}

// parameterText has a list of texts as it is given, with commas.
func parameterText(v any) string {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if _, isText := item.(string); !isText {
				return value.SpacedJSON(v)
			}
		}
		return strings.Join(value.Strings(v), ",")
	case map[string]any:
		return value.SpacedJSON(v)
	}
	return strings.ReplaceAll(value.Text(v), value.Redacted, masked)
}

func (s *server) showStack(r *request) (answer, error) {
	resolves, err := flag(r.query, "resolve_outputs", true)
	if err != nil {
		return answer{}, err
	}
	found, err := s.Stacks.Get(r.Context(), r.who, r.stack())
	if err != nil {
		return answer{}, err
	}
	described := r.describeStack(found)
	if resolves {
		outputs, err := s.Stacks.Outputs(r.Context(), r.who, r.stack(), true)
		if err != nil {
			return answer{}, err
		}
		described.Outputs = describeAll(outputs, describeOutput)
	}
	return ok(map[string]stack{"stack": described})
}

type stackName struct {
	ID    string `json:"id"`
	Links []link `json:"links"`
}

func (s *server) createStack(r *request) (answer, error) {
	_, asked, err := readStack(r)
	if err != nil {
		return answer{}, err
	}
	ref, err := s.Stacks.Create(r.Context(), r.who, asked, s.grantor(r))
	if err != nil {
		return answer{}, err
	}
	a, err := ok(map[string]stackName{"stack": {ref.ID, []link{{r.stackURL(ref), "self"}}}})
	a.status, a.location = http.StatusCreated, r.stackURL(ref)
	return a, err
}

func (s *server) updateStack(r *request) (answer, error) {
	change, err := readChange(r)
	if err != nil {
		return answer{}, err
	}
	return answer{status: http.StatusAccepted}, s.Stacks.Update(r.Context(), r.who, r.stack(), change, s.grantor(r))
}

func (s *server) deleteStack(r *request) (answer, error) {
	return answer{status: http.StatusNoContent}, s.Stacks.Delete(r.Context(), r.who, r.stack(), s.grantor(r))
}

func (s *server) act(r *request) (answer, error) {
	body, err := read[map[string]value.Box](r)
	if err != nil {
		return answer{}, err
	} else if len(body) != 1 {
		return answer{}, invalid("Give one action, and not %d", len(body))
	}
	switch action := slices.Collect(maps.Keys(body))[0]; action {
	case "check", "suspend", "resume":
		err = s.Stacks.Act(r.Context(), r.who, r.stack(), store.StackAction(strings.ToUpper(action)), s.grantor(r))
	case "cancel_update", "cancel_without_rollback":
		err = s.Stacks.Cancel(r.Context(), r.who, r.stack(), action == "cancel_update")
	default:
		err = invalid("Invalid action %.80s specified", action)
	}
	return answer{status: http.StatusOK}, err
}
