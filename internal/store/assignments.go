package store

// Assignment says who runs an execution that has started and not ended.
type Assignment struct {
	Execution ExecutionID `json:"execution"`
	// Owner is the id of a Member. It is "" with no cluster, and for what has been let go.
	Owner string `json:"owner,omitempty"`
	// Status lets the owner learn of a cancel that another manager took.
	Status Status `json:"status"`
}

var assignments = table[Assignment]{"assignments", "execution"}

// Assignments returns all that there are, the oldest execution's first.
func (in ExecutionView) Assignments() ([]Assignment, error) { return assignments.list(in.v, "") }

// Assignment returns an execution's.
func (in ExecutionView) Assignment(id ExecutionID) (Assignment, error) {
	return assignments.get(in.v, string(id))
}

// Assign gives an execution to owner. It must follow Activate, and each change
// of the status but the last.
func (in ExecutionTx) Assign(e *Execution, owner string) {
	assignments.put(in.tx, string(e.ID), Assignment{e.ID, owner, e.Status})
}
