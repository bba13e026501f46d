package store

import (
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// ExecutionGroup is a workflow that runs on the members of a deployment group, some at a time. With the workflow
// "update" it is a rollout. This is its small, changing part: its order, members and log are records of their own.
type ExecutionGroup struct {
	Tenant string `json:"tenant"`
	// ID is unique across tenants.
	ID       string `json:"id"`
	Group    string `json:"group"`
	Workflow string `json:"workflow"`
	// Blueprint is the one that a rollout leads to, if it names one, and Inputs names those that it sets.
	Blueprint string   `json:"blueprint,omitempty"`
	Inputs    []string `json:"inputs,omitempty"`
	// Reverts is the rollout that this one takes back, and RevertedBy the last one that takes this one back.
	Reverts    string `json:"reverts,omitempty"`
	RevertedBy string `json:"reverted_by,omitempty"`
	// Status is never Queued. Error tells why it is Failed, or will be once its running members have ended.
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
	// LetsFinish tells that, while it is being cancelled, its running members are not.
	LetsFinish bool `json:"lets_finish,omitempty"`

	// Concurrency is how many members run at once. With 0 it is paused.
	Concurrency int `json:"concurrency"`
	// Canaries counts the first members, which must succeed before any other begins. CanariesLeft have not yet.
	Canaries     int `json:"canaries,omitempty"`
	CanariesLeft int `json:"canaries_left,omitempty"`
	// MaxFailures is nil for no bound. It does not count the Forgiven, which a resume has passed over.
	MaxFailures *int `json:"max_failures,omitempty"`
	Forgiven    int  `json:"forgiven,omitempty"`
	// SuccessGroup and FailureGroup, unless "", are the deployment groups that members join as they end.
	SuccessGroup string `json:"success_group,omitempty"`
	FailureGroup string `json:"failure_group,omitempty"`

	Members map[MemberState]int `json:"members"`
	// Events counts what its log holds.
	Events int `json:"events,omitempty"`
	// Driver has last started or resumed it, at DrivenAt.
	Driver     Driver     `json:"driver"`
	DrivenAt   time.Time  `json:"driven_at"`
	Visibility Visibility `json:"visibility,omitempty"`
	CreatedAt  time.Time  `json:"created_at"`
	CreatedBy  string     `json:"created_by"`
	EndedAt    time.Time  `json:"ended_at,omitzero"`
}

// Driver is the user for whom an execution group starts executions, with the sight that they had.
type Driver struct {
	User     string `json:"user"`
	Oversees bool   `json:"oversees,omitempty"`
	Shared   bool   `json:"shared,omitempty"`
}

// GroupOrder is what an execution group is to do to each member.
type GroupOrder struct {
	// Values are the workflow's parameters, or with Text the inputs of a rollout.
	Values  value.Map         `json:"values,omitempty"`
	Text    map[string]string `json:"text,omitempty"`
	Secrets []redact.Secret   `json:"secrets,omitempty"`

	AllowUndeclared bool `json:"allow_undeclared,omitempty"`
	Force           bool `json:"force,omitempty"`

	// Reset names the inputs that return to their defaults.
	Reset        []string              `json:"reset,omitempty"`
	Environments *Environments         `json:"environments,omitempty"`
	Options      planner.UpdateOptions `json:"options,omitzero"`
	Patience     Patience              `json:"patience,omitzero"`
}

// Patience says how an execution bears failures. Nil stands for the default, and the times are in seconds.
type Patience struct {
	WaitAfterFail     *float64 `json:"wait_after_fail,omitempty"`
	TaskRetries       *int     `json:"task_retries,omitempty"`
	TaskRetryInterval *float64 `json:"task_retry_interval,omitempty"`
	Deadline          *float64 `json:"deadline,omitempty"`
}

// MemberState is how far an execution group has come with one deployment.
type MemberState string

// A member is skipped if there is nothing to do to it, or if it has been left out.
const (
	MemberWaiting   MemberState = "waiting"
	MemberRunning   MemberState = "running"
	MemberSucceeded MemberState = "succeeded"
	MemberFailed    MemberState = "failed"
	MemberCancelled MemberState = "cancelled"
	MemberSkipped   MemberState = "skipped"
)

// MemberStates has them all.
var MemberStates = []MemberState{
	MemberWaiting, MemberRunning, MemberSucceeded, MemberFailed, MemberCancelled, MemberSkipped,
}

// GroupMember is one deployment's part in an execution group.
type GroupMember struct {
	// Number is its place in the order of starts.
	Number     int    `json:"number"`
	Deployment string `json:"deployment"`
	UID        string `json:"uid"`
	// Values are laid over those of the order.
	Values value.Map `json:"values,omitempty"`
	// Digest is that of a rollout's preview, at which the deployment had the revision From.
	// Returns is the revision that a rollback takes it to.
	Digest  string `json:"digest,omitempty"`
	From    int    `json:"from,omitempty"`
	Returns int    `json:"returns,omitempty"`
	// Excused keeps its failure from counting against the bound, as it has failed in the rollout that is taken back.
	Excused bool `json:"excused,omitempty"`

	State MemberState `json:"state"`
	// Reason tells why it failed or was skipped.
	Reason    string      `json:"reason,omitempty"`
	Execution ExecutionID `json:"execution,omitempty"`
	// Logged counts the events of Execution that the group's log has.
	Logged int `json:"logged,omitempty"`
}

// ExecutionGroupFields are those by which execution groups are found, under their names in the API.
var ExecutionGroupFields = []string{"deployment_group_id", "workflow_id", "status", "created_by", "visibility"}

var (
	executionGroups = indexed[ExecutionGroup]{
		table[*ExecutionGroup]{"execution-groups", "execution group"}, executionGroupProfile, member.id,
	}
	groupOrders  = table[*GroupOrder]{"group-orders", "execution group"}
	groupMembers = table[*GroupMember]{"group-members", "member"}
	// memberStates lists a group's members by state, so that a step reads none that it has no need of.
	memberStates = table[struct{}]{"group-member-states", "member"}
	// activeGroups lists those that have not ended.
	activeGroups = table[struct{}]{"active-execution-groups", "execution group"}
)

func executionGroupProfile(g *ExecutionGroup) profile {
	terms := append(commonTerms(g.CreatedBy, g.Visibility, nil),
		term{"deployment_group_id", g.Group}, term{"workflow_id", g.Workflow}, term{"status", string(g.Status)})
	return profile{tenant: g.Tenant, id: g.ID, created: g.CreatedAt, terms: terms}
}

// ExecutionGroupView reads execution groups.
type ExecutionGroupView struct{ v *View }

// ExecutionGroupTx also writes them.
type ExecutionGroupTx struct {
	ExecutionGroupView
	tx *Tx
}

// ExecutionGroups returns the view of execution groups.
func (v *View) ExecutionGroups() ExecutionGroupView { return ExecutionGroupView{v} }

// ExecutionGroups returns the transaction's part for execution groups.
func (tx *Tx) ExecutionGroups() ExecutionGroupTx {
	return ExecutionGroupTx{ExecutionGroupView{&tx.View}, tx}
}

// Get returns one execution group.
func (in ExecutionGroupView) Get(id string) (*ExecutionGroup, error) {
	return executionGroups.get(in.v, id)
}

// Find returns a page, and how many all pages hold.
func (in ExecutionGroupView) Find(q Query) ([]*ExecutionGroup, int, error) {
	return executionGroups.findVisible(in.v, q)
}

// Active returns the ids of all tenants' groups that have not ended.
func (in ExecutionGroupView) Active() (ids []string, err error) {
	err = activeGroups.scan(in.v, "", "", func(id string, _ struct{}) bool {
		ids = append(ids, id)
		return true
	})
	return ids, err
}

// EndedBefore returns all tenants' groups that did.
func (in ExecutionGroupView) EndedBefore(at time.Time) (ended []*ExecutionGroup, err error) {
	err = executionGroups.scan(in.v, "", "", func(_ string, g *ExecutionGroup) bool {
		if g.Status.Final() && g.EndedAt.Before(at) {
			ended = append(ended, g)
		}
		return g.CreatedAt.Before(at) // later ids sort higher
	})
	return ended, err
}

// Order returns what a group is to do.
func (in ExecutionGroupView) Order(id string) (*GroupOrder, error) { return groupOrders.get(in.v, id) }

// Member returns one member.
func (in ExecutionGroupView) Member(id string, number int) (*GroupMember, error) {
	return groupMembers.get(in.v, join(id, ordinal(number)))
}

// Members visits in order the members in a state, or with "" all, from the one at offset, until visit returns false.
func (in ExecutionGroupView) Members(id string, state MemberState, offset int, visit func(*GroupMember) bool) error {
	if state == "" {
		return groupMembers.scan(in.v, under(id), join(id, ordinal(offset)), func(_ string, m *GroupMember) bool {
			return visit(m)
		})
	}
	// A back end may allow no other read during a scan, so the keys are taken a batch at a time.
	const batch = 64
	for from := ""; ; {
		var keys []string
		err := in.v.reader.Scan(memberStates.name, under(id, string(state)), from, func(key string, _ []byte) (bool, error) {
			if offset--; offset < 0 {
				keys = append(keys, key)
			}
			return len(keys) < batch, nil
		})
		for _, key := range keys {
			number, _ := strconv.Atoi(lastPart(key))
			m, err := in.Member(id, number)
			if err != nil || !visit(m) {
				return err
			}
			from = key + separator
		}
		if len(keys) < batch || err != nil {
			return err
		}
	}
}

// Put stores g.
func (in ExecutionGroupTx) Put(g *ExecutionGroup) {
	executionGroups.set(in.tx, g.ID, g)
	if g.Status.Final() {
		activeGroups.delete(in.tx, g.ID)
	} else {
		activeGroups.put(in.tx, g.ID, struct{}{})
	}
}

// PutOrder stores what a group is to do.
func (in ExecutionGroupTx) PutOrder(id string, order *GroupOrder) { groupOrders.put(in.tx, id, order) }

// PutMember stores m in a state. A new member has none yet. The caller stores g.
func (in ExecutionGroupTx) PutMember(g *ExecutionGroup, m GroupMember, state MemberState) {
	if m.State != "" {
		memberStates.delete(in.tx, join(g.ID, string(m.State), ordinal(m.Number)))
		g.Members[m.State]--
	}
	m.State = state
	g.Members[state]++
	memberStates.put(in.tx, join(g.ID, string(state), ordinal(m.Number)), struct{}{})
	groupMembers.put(in.tx, join(g.ID, ordinal(m.Number)), &m)
}

// Delete removes a group that has ended. Its executions stay.
func (in ExecutionGroupTx) Delete(g *ExecutionGroup) {
	executionGroups.set(in.tx, g.ID, nil)
	activeGroups.delete(in.tx, g.ID)
	groupOrders.delete(in.tx, g.ID)
	groupMembers.deleteAll(in.tx, under(g.ID))
	memberStates.deleteAll(in.tx, under(g.ID))
	groupLogs.deleteAll(in.tx, under(g.ID))
}

func (in ExecutionGroupTx) deleteAll(tenant string) {
	all, _, err := in.Find(Query{Scopes: []Scope{{Tenant: tenant}}, Size: All})
	in.tx.fail(err)
	for _, g := range all {
		in.Delete(g)
	}
}
