package workflow

import (
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// sharedAnswers lets the operations of one run share what a cloud has said. An
// answer serves each operation whose dependencies were done when it was asked
// for. The zero value is ready.
type sharedAnswers struct {
	mu sync.Mutex // guards the fields below
	// clock advances whenever a dependency is seen to have changed.
	clock   int
	noticed map[plan.InstanceID]sighting
	latest  map[string]*sharedAnswer
}

// sighting is when a version of an instance was first seen.
type sighting struct{ version, at int }

type sharedAnswer struct {
	asked int
	get   func() (value.Map, error)
}

// notice returns a time by which all of dependencies were as they are.
func (a *sharedAnswers) notice(dependencies []*model.Instance) (since int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.noticed == nil {
		a.noticed, a.latest = map[plan.InstanceID]sighting{}, map[string]*sharedAnswer{}
	}
	for _, record := range dependencies {
		if a.noticed[record.ID].version != record.Version {
			a.clock++
			a.noticed[record.ID] = sighting{record.Version, a.clock}
		}
		since = max(since, a.noticed[record.ID].at)
	}
	return since
}

// get calls ask unless the question has been asked since a time that notice gave.
func (a *sharedAnswers) get(question string, since int, ask func() (value.Map, error)) (value.Map, error) {
	a.mu.Lock()
	answer := a.latest[question]
	if answer == nil || answer.asked < since {
		answer = &sharedAnswer{a.clock, sync.OnceValues(ask)}
		a.latest[question] = answer
	}
	a.mu.Unlock()
	attributes, err := answer.get()
	if err != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.latest[question] == answer {
			delete(a.latest, question)
		}
	}
	return attributes, err
}
