package store

// Condition is the gravest thing that is true of a deployment.
type Condition string

// The conditions, the gravest first.
const (
	ConditionHeld       Condition = HeldStanding
	ConditionInProgress Condition = "in_progress"
	ConditionBroken     Condition = "broken"
	// ConditionFailed is for a deployment whose latest execution has.
	ConditionFailed           Condition = "failed"
	ConditionUpdateUnfinished Condition = "update_unfinished"
	ConditionPartlyInstalled  Condition = "partly_installed"
	ConditionNotInstalled     Condition = "not_installed"
	ConditionDrifted          Condition = "drifted"
	ConditionInstalled        Condition = "installed"
)

// Condition sums the deployment up more exactly than Cloudify's words can.
func (d *Deployment) Condition() Condition {
	live, _ := d.LiveInstances()
	switch {
	case d.Hold != nil:
		return ConditionHeld
	case d.Busy():
		return ConditionInProgress
	case d.Size.Broken > 0:
		return ConditionBroken
	case d.LatestStatus == Failed:
		return ConditionFailed
	case d.Unfinished:
		return ConditionUpdateUnfinished
	case !d.Installed && live > 0:
		return ConditionPartlyInstalled
	case !d.Installed:
		return ConditionNotInstalled
	case d.Size.Drifted > 0:
		return ConditionDrifted
	}
	return ConditionInstalled
}

// LiveInstances counts those for which something may exist. That is not known while a workflow runs.
func (d *Deployment) LiveInstances() (live int, known bool) {
	for state, count := range d.Size.States {
		if !state.Absent() {
			live += count
		}
	}
	return live, d.Size.States != nil && !d.Busy()
}

// Choices has all the values of each field that sums a record up in a word, by the field's name in the API.
func Choices() map[string][]string {
	return map[string][]string{
		"visibility":              {string(Private), string(Shared), string(Global)},
		"installation_status":     {"active", "inactive"},
		"deployment_status":       {"good", "in_progress", "requires_attention", HeldStanding},
		"latest_execution_status": {Terminated.Display(), Failed.Display(), Cancelled.Display(), "in_progress"},
		conditionField: {
			string(ConditionHeld), string(ConditionInProgress), string(ConditionBroken), string(ConditionFailed),
			string(ConditionUpdateUnfinished), string(ConditionPartlyInstalled), string(ConditionNotInstalled),
			string(ConditionDrifted), string(ConditionInstalled),
		},
	}
}
