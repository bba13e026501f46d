//go:build browser

package console_test

import "testing"

func TestRevisionsAndDrift(t *testing.T) {
	v := visit(t)
	b := v.deployBrittle()
	v.command("executions", "start", "install", "-d", "app")
	v.command("deployments", "update", "app", "-i", "motto=new")
	v.signIn()
	v.open("#/deployments/app/revisions")
	v.see(".revision:first-child", "Revision 2")
	v.see(".revision:first-child .diff del", "old")
	v.see(".revision:first-child .diff ins", "new")
	v.press("Roll back to 1")
	v.see(".preview .diff ins", "old")
	v.confirm("Roll back")
	v.finish("Update")
	v.wantInputs("app", map[string]string{"motto": `"old"`})
	v.press("Revisions")
	v.see(".revision:first-child", "Rollback to 1")
	v.photograph("revisions")

	v.press("Drift")
	v.see(".empty", "No check for drift has been run.")
	drifts := "check_drift.drifts." + b.workers()[0]
	b.tell(drifts)
	v.press("Check now")
	v.see(".findings", "the port is open")
	v.see(".title .badge.warn", "drifted")
	v.photograph("drift")
	b.relent(drifts)
	v.press("Repair")
	v.see(".preview .change", "worker")
	v.confirm("Repair")
	v.finish("Update")
	v.see(".title .badge.good", "installed")
	v.wantComplaints()
}
