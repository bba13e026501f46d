package drawing

import (
	"cmp"
	"slices"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

const (
	maxHoldups = 50
	maxNamed   = 5
)

// Holdups sorts the operations that have not begun by what keeps them.
type Holdups struct {
	// Ready operations follow nothing unfinished: they lack a worker, or a resume.
	Ready int `json:"ready"`
	// Blocked counts the others. Each is behind one Holdup.
	Blocked int `json:"blocked"`
	// Items are the largest, and first those that have begun.
	Items []Holdup `json:"items"`
}

// Holdup is an unfinished operation at the head of a line of others.
type Holdup struct {
	// Task is as in its events. It has none yet unless it has Begun.
	Task  int32  `json:"task_number"`
	Name  string `json:"name"`
	Begun bool   `json:"begun"`
	// Count is the length of the line, and Behind names some in it.
	Count  int      `json:"count"`
	Behind []string `json:"behind"`
}

type replayed struct {
	*graph.Task
	status graph.Status
	// needs are the tasks before it, and then its children.
	needs []graph.TaskID
	head  *graph.TaskID
}

type replay []replayed

func replayOf(journal []*graph.Entry) (tasks replay) {
	for _, entry := range journal {
		for _, segment := range entry.Segments {
			first := graph.TaskID(len(tasks))
			for i := range segment.Tasks {
				task := replayed{Task: &segment.Tasks[i]}
				for _, before := range task.After {
					task.needs = append(task.needs, first+before)
				}
				tasks = append(tasks, task)
				if segment.Parent != nil {
					tasks[*segment.Parent].needs = append(tasks[*segment.Parent].needs, first+graph.TaskID(i))
				}
			}
		}
		for _, progress := range entry.Progress {
			tasks[progress.Task].status = progress.Status
		}
	}
	return tasks
}

// headOf follows unfinished tasks back to one that needs none. Where there is a
// choice, a failure is the better explanation, and then a task that has begun.
func (r replay) headOf(id graph.TaskID) graph.TaskID {
	if r[id].head == nil {
		head := id
		for _, need := range r[id].needs {
			if status := r[need].status; status == graph.Done || status == graph.Abandoned {
				continue
			}
			if other := r.headOf(need); head == id || r[other].status > r[head].status {
				head = other
			}
		}
		r[id].head = &head
	}
	return *r[id].head
}

// FindHoldups reads an execution's journal, in time linear in its size.
func FindHoldups(journal []*graph.Entry) Holdups {
	tasks, found, places := replayOf(journal), Holdups{Items: []Holdup{}}, map[graph.TaskID]int{}
	for i, task := range tasks {
		if task.status != graph.Pending || task.Operation == "" {
			continue
		}
		head := tasks.headOf(graph.TaskID(i))
		if head == graph.TaskID(i) || tasks[head].Operation == "" {
			found.Ready++
			continue
		}
		if _, known := places[head]; !known {
			places[head] = len(found.Items)
			found.Items = append(found.Items, Holdup{
				Task: head.Number(), Name: tasks[head].String(), Begun: tasks[head].status != graph.Pending,
			})
		}
		holdup := &found.Items[places[head]]
		found.Blocked++
		holdup.Count++
		if holdup.Count <= maxNamed {
			holdup.Behind = append(holdup.Behind, task.String())
		}
	}
	rank := func(h Holdup) graph.Status { return tasks[h.Task-1].status }
	slices.SortStableFunc(found.Items, func(a, b Holdup) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), b.Count-a.Count)
	})
	found.Items = found.Items[:min(len(found.Items), maxHoldups)]
	return found
}
