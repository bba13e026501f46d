package manager

import (
	"log/slog"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// workflowActions has the workflows that only templates have.
var workflowActions = map[string]store.StackAction{
	"suspend": store.StackSuspend, "resume": store.StackResume, snapshotWorkflow: store.StackSnapshot,
	abandonWorkflow: store.StackDelete, workflow.TakeoverWorkflow: store.StackAdopt,
}

// milestones is by the messages of their events.
var milestones = map[string]Progress{
	lifecycle.Suspending.Message():   {store.StackSuspend, InProgress, stateChanged},
	lifecycle.Suspended.Message():    {store.StackSuspend, Complete, stateChanged},
	lifecycle.Resuming.Message():     {store.StackResume, InProgress, stateChanged},
	lifecycle.Resumed.Message():      {store.StackResume, Complete, stateChanged},
	lifecycle.Snapshotting.Message(): {store.StackSnapshot, InProgress, stateChanged},
	lifecycle.Snapshotted.Message():  {store.StackSnapshot, Complete, stateChanged},
}

// remarkIn finds an event of a resource that leaves its status as it is. Unless it has an Action, it shows that status.
func remarkIn(event model.Event) (remark Progress, found bool) {
	if remark.Reason = event.Message; event.Level == slog.LevelError {
		remark.Action, remark.Phase = store.StackUpdate, Failed
	}
	return remark, event.Type == model.NodeEvent && event.Operation == lifecycle.Remark
}

// remark adds what remarkIn has found.
func (s *story) remark(h happening) {
	if at, known := s.last[h.instance]; h.Action == "" && known {
		h.Action, h.Phase = s.all[at].Action, s.all[at].Phase
	} else if h.Action == "" {
		h.Action, h.Phase = store.StackInit, Complete
	}
	s.remarks[len(s.all)], s.all = true, append(s.all, h)
}
