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
func (v *View) Assignments() ([]Assignment, error) { return assignments.list(v, "") }

// Assignment returns an execution's.
func (v *View) Assignment(id ExecutionID) (Assignment, error) { return assignments.get(v, string(id)) }

// Assign gives an execution to owner. It must follow Activate, and each change
// of the status but the last.
func (tx *Tx) Assign(e *Execution, owner string) {
	assignments.put(tx, string(e.ID), Assignment{e.ID, owner, e.Status})
}
