package store

import (
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
)

// Stack is what a deployment that was made through Heat's API has beyond others. Its name is the deployment's id.
type Stack struct {
	DeploymentKey
	// UUID is the deployment's UID.
	UUID string `json:"uuid"`
	// Grant is that of the user with the ID Grantor.
	Grant   plugins.Grant `json:"grant"`
	Grantor string        `json:"grantor"`
	// Superseded has the earlier grants on which resources depend.
	Superseded []plugins.Grant `json:"superseded,omitempty"`
	Tags       []string        `json:"tags,omitempty"`
	// Timeout is in minutes, and nil for the default.
	Timeout *int `json:"timeout,omitempty"`
	// RollsBack has a failed create or update taken back.
	RollsBack bool      `json:"rolls_back,omitempty"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`

	// Action is the last that was asked for, and Execution the one that carries it out, once that has started.
	Action    StackAction `json:"action"`
	Execution ExecutionID `json:"execution,omitempty"`
	// Refusal says why no execution could start for Action. It holds while After is the deployment's latest.
	Refusal string      `json:"refusal,omitempty"`
	After   ExecutionID `json:"after,omitempty"`
	// Tended tells that the manager may have more to do for Action than run its execution.
	Tended bool `json:"tended,omitempty"`
}

// StackAction is Heat's word for what is done to a stack or a resource.
type StackAction string

// The actions.
const (
	StackInit     StackAction = "INIT"
	StackCreate   StackAction = "CREATE"
	StackAdopt    StackAction = "ADOPT"
	StackUpdate   StackAction = "UPDATE"
	StackRollback StackAction = "ROLLBACK"
	StackDelete   StackAction = "DELETE"
	StackCheck    StackAction = "CHECK"
	StackSuspend  StackAction = "SUSPEND"
	StackResume   StackAction = "RESUME"
	StackSnapshot StackAction = "SNAPSHOT"
	StackRestore  StackAction = "RESTORE"
)

var (
	stacks = table[*Stack]{"stacks", "stack"}
	// stackNames finds a stack by what its UUID shares with those of its nested stacks.
	stackNames   = table[string]{"stack-names", "stack"}
	tendedStacks = table[DeploymentKey]{"tended-stacks", "stack"}
)

// StackView reads stacks.
type StackView struct{ v *View }

// StackTx also writes them.
type StackTx struct {
	StackView
	tx *Tx
}

// Stacks returns the view of stacks.
func (v *View) Stacks() StackView { return StackView{v} }

// Stacks returns the transaction's part for stacks.
func (tx *Tx) Stacks() StackTx { return StackTx{StackView{&tx.View}, tx} }

// Get returns that of a deployment.
func (in StackView) Get(k DeploymentKey) (*Stack, error) { return stacks.get(in.v, k.key()) }

// Holding returns the one that has a UUID, or that may have a nested stack with it.
func (in StackView) Holding(tenant, uuid string) (*Stack, error) {
	name, err := stackNames.get(in.v, join(tenant, plan.StackFamily(uuid)))
	if errors.Is(err, ErrNotFound) { // Heat's nested stacks have ids of no family
		name, err = in.v.Takeovers().Heir(tenant, uuid)
	}
	if err != nil {
		return nil, err
	}
	return in.Get(DeploymentKey{Tenant: tenant, ID: name})
}

// List returns a tenant's, by name.
func (in StackView) List(tenant string) ([]*Stack, error) { return stacks.list(in.v, under(tenant)) }

// Count reads none of them.
func (in StackView) Count(tenant string) (count int, err error) {
	err = in.v.reader.Scan(stackNames.name, under(tenant), "", func(string, []byte) (bool, error) {
		count++
		return true, nil
	})
	return count, err
}

// Tended lists those of all tenants that are.
func (in StackView) Tended() ([]DeploymentKey, error) { return tendedStacks.list(in.v, "") }

// Put stores s.
func (in StackTx) Put(s *Stack) {
	stacks.put(in.tx, s.key(), s)
	stackNames.put(in.tx, join(s.Tenant, plan.StackFamily(s.UUID)), s.ID)
	if s.Tended {
		tendedStacks.put(in.tx, s.key(), s.DeploymentKey)
	} else {
		tendedStacks.delete(in.tx, s.key())
	}
}

func (in StackTx) delete(k DeploymentKey) {
	s, err := in.Get(k)
	if errors.Is(err, ErrNotFound) {
		return
	} else if err != nil {
		in.tx.fail(err)
		return
	}
	stacks.delete(in.tx, k.key())
	stackNames.delete(in.tx, join(s.Tenant, plan.StackFamily(s.UUID)))
	tendedStacks.delete(in.tx, k.key())
}
