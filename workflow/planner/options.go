package planner

import (
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// UpdateOptions leave out parts of an update, or add to it.
type UpdateOptions struct {
	SkipInstall, SkipUninstall, SkipReinstall bool
	// Install installs a deployment of which nothing is installed.
	Install bool
	// SkipDrift leaves what the last check of drift found.
	SkipDrift bool
	// ForceReinstall replaces what would be updated in place.
	ForceReinstall, IgnoreFailure bool
	// Reinstall names instances to replace, changed or not.
	Reinstall []plan.InstanceID
	// ReplaceAll is Reinstall of every instance.
	ReplaceAll bool
	// Rollback returns to a retired generation even where the present one would do.
	Rollback bool
	// KeepRetired leaves the deleting to the update that this one is nested in.
	KeepRetired bool
	// Restore is the id of a snapshot whose data is brought back at the end, or "".
	Restore string
	// Aside is for a workflow other than an update. It leaves alone what an update has retired.
	Aside bool
	// SkipHooks is for taking back what has failed, which nobody is there to watch.
	SkipHooks bool
}

const reinstallParameter = "reinstall_list"

// flags gives each its name among stored parameters.
func (o *UpdateOptions) flags() map[string]*bool {
	return map[string]*bool{
		"skip_install": &o.SkipInstall, "skip_uninstall": &o.SkipUninstall, "skip_reinstall": &o.SkipReinstall,
		"skip_drift_check": &o.SkipDrift, "force_reinstall": &o.ForceReinstall, "ignore_failure": &o.IgnoreFailure,
		"replace_all": &o.ReplaceAll, "rollback": &o.Rollback, "keep_retired": &o.KeepRetired, "aside": &o.Aside,
		SkipHooks: &o.SkipHooks,
	}
}

// Parameters holds the options for the parts of an update that are planned later.
func (o UpdateOptions) Parameters() value.Map {
	parameters := value.Map{}
	for name, flag := range o.flags() {
		if *flag {
			parameters[name] = true
		}
	}
	if o.Restore != "" {
		parameters[RestoreParameter] = o.Restore
	}
	if len(o.Reinstall) > 0 {
		parameters[reinstallParameter] = anyList(o.Reinstall)
	}
	return parameters
}

// OptionsFrom is the reverse of Parameters, but for Restore, which no later part repeats.
func OptionsFrom(parameters value.Map) (o UpdateOptions) {
	for name, flag := range o.flags() {
		*flag = parameters[name] == true
	}
	for _, id := range value.Strings(parameters[reinstallParameter]) {
		o.Reinstall = append(o.Reinstall, plan.InstanceID(id))
	}
	return o
}

// Skips is what a plugin that runs an update of its own must leave out too.
func (o UpdateOptions) Skips() plugins.Skips {
	return plugins.Skips{
		Install:   o.SkipInstall,
		Uninstall: o.SkipUninstall,
		Reinstall: o.SkipReinstall,
		Drift:     o.SkipDrift,
	}
}

// checkAsked refuses a reinstall of what is not there. A parent's update is
// given the whole deployment's list.
func (u *updater) checkAsked() error {
	for _, id := range u.options.Reinstall {
		record := u.whole.Record(id)
		switch instances := u.whole.InstancesOf(plan.NodeID(id)); {
		case u.to.Parent != "" || record != nil && record.Retired == nil:
		case record != nil:
			return errRetired(record)
		case len(instances) > 0:
			return fmt.Errorf("%q is a node: name the instance to reinstall, such as %s", id, instances[0].ID)
		default:
			return fmt.Errorf("the deployment has no instance %q to reinstall", id)
		}
	}
	return nil
}
