//go:build browser

package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// addFleet installs the group "edge" of site-0 and onwards, each of which refuses a release.
func (v *visitor) addFleet(refused ...string) {
	v.Helper()
	v.command("blueprints", "upload", "-b", "site", "testdata/site.yaml")
	v.send("PUT", "/deployment-groups/edge", `{"description": "The shops' own servers"}`)
	for i, release := range refused {
		v.send("PUT", fmt.Sprint("/deployments/site-", i),
			fmt.Sprintf(`{"blueprint_id": "site", "inputs": {"refuses": %q}}`, release))
		v.send("PATCH", "/deployment-groups/edge", fmt.Sprintf(`{"add": {"deployment_ids": ["site-%d"]}}`, i))
	}
	v.send("POST", "/execution-groups", `{"deployment_group_id": "edge", "workflow_id": "install"}`)
	v.signIn()
	v.open("#/groups/edge")
	v.see(".tile", fmt.Sprint(len(refused), " installed"))
	v.see(".facts .badge", "completed")
}

func TestAGroupTakesTheMembersThatWereShown(t *testing.T) {
	v := visit(t)
	v.addDeployments(1)
	labelled := func(id, env string) {
		v.send("PUT", "/deployments/"+id, fmt.Sprintf(`{"blueprint_id": "plain", "labels": [{"env": %q}]}`, env))
	}
	labelled("oslo", "live")
	labelled("paris", "live")
	labelled("trial", "test")
	v.send("PUT", "/filters/deployments/tests",
		`{"filter_rules": [{"type": "label", "key": "env", "operator": "any_of", "values": ["test"]}]}`)
	v.signIn()
	v.press("Groups")
	v.press("New group")
	v.enter("id", "shops")
	v.confirm("Create")

	v.press("Add members")
	v.enter("labels", "env: none\r")
	v.see(".problem", "No deployment matches")
	v.enter("labels", "env: live\r")
	v.see(".preview", "2 deployments to add")
	v.photograph("add-members")
	labelled("late", "live")
	v.confirm("Add them")
	v.seeRows("paris|oslo")
	v.press("Add members")
	v.enter("ids", "oslo\r")
	v.see(".problem", "a member already")
	v.set("ids", "")
	v.set("filter", "tests")
	v.run("Add them")
	v.seeRows("trial|paris|oslo")
	v.press("Remove members")
	v.enter("ids", "paris")
	v.run("Remove them")
	v.see(".facts", "2 members")

	v.press("Run…")
	v.set("workflow", "install")
	v.photograph("group-workflow")
	v.confirm("Run on 2 deployments")
	v.see(".title .badge", "completed")
	v.see(".progress", "2 succeeded")
	v.miss("button", "Roll back")
	v.press("Groups")
	v.see("td", "2 installed")
	v.photograph("groups")

	v.press("New group")
	v.enter("id", "shops\r")
	v.see(".problem", "There is a group shops already")
	v.open("#/groups/shops")
	v.press("Delete")
	v.confirm("Delete")
	v.see(".empty", "No groups yet")
	v.wantStored("/deployments/oslo", `"condition":"installed"`)
	v.wantComplaints()
}

func TestARolloutStopsAtItsBoundResumesAndRollsBack(t *testing.T) {
	v := visit(t)
	v.addFleet("none", "2", "2", "none", "none")
	v.addDeployments(0)
	v.send("PUT", "/deployments/odd", `{"blueprint_id": "plain"}`)
	v.send("PATCH", "/deployment-groups/edge", `{"add": {"deployment_ids": ["odd"]}}`)
	v.see(".facts", "6 members")
	v.photograph("group")

	v.press("Update")
	v.enter("release", "2")
	v.enter("concurrency", "1")
	v.enter("max_failures", "1")
	v.press("Preview")
	v.see(".set summary", "5 deployments alike")
	v.see(".preview .problem", "odd: ")
	v.see(".set ins", "2")
	v.photograph("rollout-preview")
	v.press("Roll out")
	v.see("[name=skip_unfit]:invalid:focus", "")
	v.tick("[name=skip_unfit]", "")
	v.confirm("Roll out")

	v.see(".title .badge", "stopped")
	v.see(".progress", "1 succeeded · 2 failed · 1 skipped · 2 waiting")
	v.see("tr:has([href$=site-2])", "release 2 does not start here")
	v.see("tr:has([href$=site-0])", "canary")
	v.see("tr:has([href$=site-2]) .badge", "failed")
	v.photograph("rollout")
	v.press("Overview")
	v.see("tr:has([href$=edge])", "stopped")
	v.photograph("overview-of-a-fleet")
	v.focus("td [href^='#/rollouts/']", "Update")
	v.keys("\r")

	v.press("Resume")
	v.tick("[name=skip_failed]", "")
	v.confirm("Resume")
	v.see(".progress", "3 succeeded · 2 failed")
	v.press("Roll back")
	v.see(".preview", "5 to change")
	v.confirm("Roll back")
	v.see(".title:has(.badge.good) h1", "Rollback")
	v.wantStored("/deployments/site-4", `"release":"1"`)
	v.press("Rollouts")
	v.see("td .badge", "rolled back")
	v.photograph("rollouts")
	v.press("Overview")
	v.see(".empty", "Nothing needs attention")
	v.wantComplaints()
}

func TestARolloutIsHeldToItsPreview(t *testing.T) {
	v := visit(t)
	v.addFleet("none", "none")
	v.press("Update")
	v.press("Preview")
	v.see(".problem", "Nothing would change")
	v.enter("release", "2")
	v.press("Preview")
	v.see(".preview", "2 to change")
	v.send("PUT", "/deployments/late", `{"blueprint_id": "site"}`)
	v.send("PATCH", "/deployment-groups/edge", `{"add": {"deployment_ids": ["late"]}}`)
	v.press("Roll out")
	v.see(".problem", "changed since the preview")
	v.wantStored("/execution-groups?workflow_id=update", `"items":[]`)
	v.wantComplaints("409")
}

func TestAWorkflowOnAGroupIsCancelledAndResumed(t *testing.T) {
	v, gate := visit(t), filepath.Join(t.TempDir(), "gate")
	v.command("blueprints", "upload", "-b", "gated", "testdata/gated.yaml")
	v.send("PUT", "/deployment-groups/slow", fmt.Sprintf(
		`{"blueprint_id": "gated", "default_inputs": {"gate": %q}, "new_deployments": [{}, {}, {}]}`, gate))
	v.send("POST", "/execution-groups", `{"deployment_group_id": "slow", "workflow_id": "install", "concurrency": 1}`)
	v.signIn()
	v.focus("td [href^='#/rollouts/']", "Install")
	v.keys("\r")
	v.see(".progress", "1 running · 2 waiting")
	v.press("Pace")
	v.enter("concurrency", "2")
	v.confirm("Change")
	v.see(".progress", "2 running · 1 waiting")
	v.press("Cancel")
	v.set("how", "cancel")
	v.confirm("Cancel it")
	v.see(".title .badge", "cancelled")
	v.must(os.WriteFile(gate, nil, 0o644))
	v.press("Resume")
	v.confirm("Resume")
	v.see(".progress", "3 succeeded")
	v.wantComplaints()
}
