package heat

import "github.com/cfy-go/cfy-go/dsl/value"

func (s *server) exportStack(r *request) (answer, error) {
	return r.describeExport(s.Stacks.Export(r.Context(), r.who, r.stack()))
}

func (s *server) abandonStack(r *request) (answer, error) {
	return r.describeExport(s.Stacks.Abandon(r.Context(), r.who, r.stack(), s.grantor(r)))
}

func (r *request) describeExport(exported value.Map, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	exported["project_id"], exported["stack_user_project_id"] = r.caller.Project, nil
	return ok(exported)
}
