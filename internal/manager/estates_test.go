package manager_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/estate/estatetest"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
	"github.com/cfy-go/cfy-go/internal/workdir"
	"github.com/cfy-go/cfy-go/plugins"
)

type record = estatetest.Record

var admin = auth.Principal{Tenant: "acme", User: store.Admin, Admin: true}

// mortal takes so many commits, and then none, as if its process had been killed.
type mortal struct {
	storetest.Memory
	left atomic.Int64
}

var errKilled = errors.New("killed")

func (m *mortal) Update(ctx context.Context, change func(store.Writer) error) error {
	if m.left.Add(-1) < 0 {
		return errKilled
	}
	return m.Memory.Update(ctx, change)
}

func newManager(t *testing.T, backend *mortal) (*manager.Manager, *store.Store) {
	backend.left.Store(1 << 30)
	s, err := store.Open(t.Context(), backend, make([]byte, store.KeySize))
	must(t, err)
	logger := slog.New(slog.DiscardHandler)
	m := manager.New(manager.Config{
		Store: s, Hub: hub.New(hub.Config{Store: store.AgentData{Store: s}, Dir: t.TempDir(), Logger: logger}),
		Workers: 1, Logger: logger, Compiler: dsl.Options{Types: plugins.Set{{Types: component.Types()}}.Types()},
	})
	t.Cleanup(m.Close)
	return m, s
}

// family is a manager with a deployment "parent", whose Component "child" has a working folder and a schedule.
func family(t *testing.T) *estatetest.Manager {
	const head = "tosca_definitions_version: cloudify_dsl_1_5\nimports: [cloudify/types/types.yaml]\nnode_templates:\n"
	dir := t.TempDir()
	must(t, archive.Files{
		"child/blueprint.yaml": []byte(head + "  db: {type: cloudify.nodes.Root}\n"),
		"parent/blueprint.yaml": []byte(head + "  part: {type: cloudify.nodes.Component, properties: {resource_config: " +
			"{blueprint: {id: child, external_resource: true}, deployment: {id: child}}}}\n"),
		"work/stack/terraform.tfstate": []byte("the state"), "work/stack/terraform": nil,
	}.Tree().WriteFolder(dir))
	must(t, os.Chmod(filepath.Join(dir, "work/stack/terraform"), 0o755))
	return &estatetest.Manager{
		Dir:   dir,
		Users: []record{{"username": "ann", "tenant_roles": record{"direct": record{"acme": "user"}}}},
		Tenants: map[string]map[string][]record{"acme": {
			"secrets":    {{"key": "login", "value": "marker-1"}},
			"blueprints": {{"id": "parent", "folder": "parent"}, {"id": "child", "folder": "child"}},
			"deployments": {
				{"id": "parent", "blueprint_id": "parent", "created_by": "ann"},
				{"id": "child", "blueprint_id": "child", "folder": "work"},
			},
			"node_instances": {
				{"id": "part_1", "node_id": "part", "deployment_id": "parent", "state": "started"},
				{"id": "db_1", "node_id": "db", "deployment_id": "child", "state": "started"},
			},
			"execution_schedules": {{
				"id": "often", "deployment_id": "child", "workflow_id": "check_status", "enabled": true, "stop_on_fail": true,
				"since": "1999-01-01T00:00:00.000Z", "rule": record{"recurrence": "1 min"},
			}},
		}},
	}
}

func snapshotOf(t *testing.T, source *estatetest.Manager) manager.EstateAdoption {
	var zipped bytes.Buffer
	must(t, source.WriteSnapshot(&zipped))
	return manager.EstateAdoption{Snapshot: archive.Bytes(zipped.Bytes())}
}

func TestAnAdoptionThatIsKilledAtAnyCommitIsFinishedByARepeat(t *testing.T) {
	ctx, request := t.Context(), snapshotOf(t, family(t))
	for commits, killed := int64(0), true; killed; commits++ {
		backend := &mortal{}
		m, _ := newManager(t, backend)
		backend.left.Store(commits)
		_, err := m.Estates.Adopt(ctx, admin, request)
		if killed = errors.Is(err, errKilled); !killed && (err != nil || commits < 8) {
			t.Fatalf("after %d commits: %v", commits, err)
		}

		m, s := newManager(t, backend)
		if _, err := m.Executions.Start(ctx, admin, manager.NewExecution{Deployment: "child", Workflow: "stop"}); err == nil {
			t.Errorf("after %d commits, a workflow has started", commits)
		}
		report, err := m.Estates.Adopt(ctx, admin, request)
		if must(t, err); !report.Applied {
			t.Fatalf("after %d commits: %v", commits, report.Findings)
		}
		checkFamily(t, s)
		must(t, s.Verify(ctx))
	}
}

func checkFamily(t *testing.T, s *store.Store) {
	must(t, s.View(t.Context(), func(v *store.View) error {
		child, err := v.Deployments().Get(store.DeploymentKey{Tenant: "acme", ID: "child"})
		must(t, err)
		parent, err := v.Deployments().Get(store.DeploymentKey{Tenant: "acme", ID: "parent"})
		must(t, err)
		ann, err := v.Users().Owner(parent.CreatedBy)
		must(t, err)
		schedules, err := v.Schedules().List(child.DeploymentKey)
		owners := child.Labels[component.OwnerLabel]
		got := fmt.Sprint(child.Hold.Stage, child.Consumers, len(owners), len(schedules), ann.Roles)
		if want := "arrivedmap[parent:[part_1]] 1 1 map[acme:user]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		return err
	}))
}

func TestAWorkingFolderArrivesWithItsModes(t *testing.T) {
	m, s := newManager(t, &mortal{})
	_, err := m.Estates.Adopt(t.Context(), admin, snapshotOf(t, family(t)))
	must(t, err)
	folder := filepath.Join(t.TempDir(), "child")
	_, err = workdir.New(s).Restore(t.Context(), "acme", "child", folder)
	must(t, err)
	state, err := os.ReadFile(filepath.Join(folder, "stack/terraform.tfstate"))
	must(t, err)
	program, err := os.Stat(filepath.Join(folder, "stack/terraform"))
	if must(t, err); string(state) != "the state" || program.Mode() != 0o755 {
		t.Errorf("got %q and %v", state, program.Mode())
	}
}

func TestAScheduleWaitsOutTheHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		m, _ := newManager(t, &mortal{})
		_, err := m.Estates.Adopt(ctx, admin, snapshotOf(t, family(t)))
		must(t, err)
		must(t, m.Recover(ctx))
		runsIn := func(span time.Duration) int {
			time.Sleep(span)
			runs, err := m.Executions.List(ctx, admin, "child")
			must(t, err)
			return len(runs)
		}
		if runs := runsIn(150 * time.Second); runs != 0 {
			t.Errorf("it ran %d times while it was held", runs)
		}
		_, err = m.Estates.Confirm(ctx, admin, "child")
		if must(t, err); runsIn(2*time.Minute) != 2 {
			t.Errorf("it ran %d times in the two minutes after", runsIn(0))
		}
	})
}

// zipOf takes each file's name and then its text. A name that ends in @ is a link's.
func zipOf(t *testing.T, base *io.SectionReader, files ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	if base != nil {
		r, err := zip.NewReader(base, base.Size())
		must(t, err)
		for _, file := range r.File {
			must(t, w.Copy(file))
		}
	}
	for file := range slices.Chunk(files, 2) {
		name, isLink := strings.CutSuffix(file[0], "@")
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if isLink {
			header.SetMode(fs.ModeSymlink)
		}
		content, err := w.CreateHeader(header)
		must(t, err)
		_, err = io.WriteString(content, file[1])
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

func TestABadSnapshotIsRefusedByNameAndChangesNothing(t *testing.T) {
	good := snapshotOf(t, family(t)).Snapshot
	const later, folder = "tenants/acme/99999999.json", "tenants/acme/deployments/child.b64zip"
	with := func(files ...string) []byte { return zipOf(t, good, files...) }
	withFolder := func(files ...string) []byte {
		return with(folder, base64.StdEncoding.EncodeToString(zipOf(t, nil, files...)))
	}
	withInstance := func(fields string) []byte {
		return with(later, `{"type": "node_instances", "source_id": "child", "items": [{"state": "started", `+fields+`}]}`)
	}
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	_, err := w.CreateRaw(&zip.FileHeader{Name: later, Method: zip.Deflate, UncompressedSize64: 1 << 40})
	must(t, errors.Join(err, w.Close()))

	for want, snapshot := range map[string][]byte{
		"no zip archive":                  []byte("text"),
		"no metadata.json":                zipOf(t, nil, "blueprint.yaml", ""),
		"Give the manager's URL instead":  with("pg_data", "COPY public.secrets"),
		"as 7.0.0 makes it":               with("mgmt/tenants/0.json", `{"type": "tenants", "items": [{"name": "acme"}]}`),
		"lists no tenant":                 zipOf(t, nil, "metadata.json", "{}"),
		`"../outside" lies outside`:       with("../outside", ""),
		"expands to more than 300 times":  bomb.Bytes(),
		"a record of more than 32 MiB":    with(later, `{"type": "secrets", "items": ["`+strings.Repeat("x", 33<<20)),
		"99999999.json: unexpected EOF":   with(later, `{"type": "secrets", "items": [{"key": "cut`),
		`"a b" cannot name a tenant`:      with("mgmt/9.json", `{"type": "tenants", "items": [{"name": "a b"}]}`),
		"cannot name a deployment":        with(later, `{"type": "deployments", "items": [{"id": "../x"}]}`),
		`"/etc/x" lies outside`:           withFolder("/etc/x", ""),
		"lies under a file or a link":     withFolder("out@", "/etc", "out/x", ""),
		"is not its node's with a suffix": withInstance(`"id": "db_1\u0000x", "node_id": "db"`),
		"which is not listed": withInstance(
			`"id": "db_1", "node_id": "db", "relationships": [{"target_id": "x"}]`),
		"related to [db_1], and the blueprint has it related to []": withInstance(
			`"id": "db_2", "node_id": "db", "relationships": [{"target_id": "db_1"}]`),
		"is not in the groups": withInstance(`"id": "db_1", "node_id": "db", "scaling_groups": [{"name": "x", "id": "y"}]`),
	} {
		backend := &mortal{}
		m, _ := newManager(t, backend)
		backend.left.Store(0)
		report, err := m.Estates.Adopt(t.Context(), admin, manager.EstateAdoption{Snapshot: archive.Bytes(snapshot)})
		if got := fmt.Sprint(report.Findings, err); !strings.Contains(got, want) || backend.left.Load() < 0 ||
			err != nil && !fault.IsRefusal(err) {
			t.Errorf("want a refusal with %q and no commit, got %s", want, got)
		}
	}
}

func TestALaterRecordOfASnapshotWins(t *testing.T) {
	source := family(t)
	source.Tenants["acme"]["executions"] = []record{{"id": "e", "deployment_id": "child", "status": "started"}}
	snapshot := zipOf(t, snapshotOf(t, source).Snapshot,
		"tenants/acme/99999998.json",
		`{"type": "executions", "items": [{"id": "e", "deployment_id": "child", "status": "terminated"}]}`,
		"tenants/acme/99999999.json",
		`{"type": "deployments", "items": [{"id": "child", "blueprint_id": "child", "display_name": "New"}]}`)
	m, _ := newManager(t, &mortal{})
	_, err := m.Estates.Adopt(t.Context(), admin, manager.EstateAdoption{Snapshot: archive.Bytes(snapshot)})
	must(t, err)
	child, err := m.Deployments.Get(t.Context(), admin, "child")
	if must(t, err); child.DisplayName != "New" || child.Standing.Installation != "active" {
		t.Errorf("got %+v", child)
	}
}

func TestARepeatGivesNoRoleBackThatWasTakenAway(t *testing.T) {
	ctx, request := t.Context(), snapshotOf(t, family(t))
	m, s := newManager(t, &mortal{})
	accounts := auth.New(s)
	_, err := m.Estates.Adopt(ctx, admin, request)
	must(t, err)
	must(t, accounts.Tenants.RemoveMember(ctx, admin, auth.Membership{User: "ann", Tenant: "acme"}))
	_, err = m.Estates.Adopt(ctx, admin, request)
	must(t, err)
	ann, err := accounts.Users.Get(ctx, admin, "ann")
	if must(t, err); len(ann.Roles) > 0 {
		t.Errorf("she has %v", ann.Roles)
	}
}

func TestOneTenantGivesNoRoleInAnotherWhoseGlobalSecretComes(t *testing.T) {
	source := family(t)
	source.Users[0]["tenant_roles"] = record{"direct": record{"acme": "user", store.DefaultTenant: "user"}}
	source.Tenants[store.DefaultTenant] = map[string][]record{"secrets": {{"key": "all", "visibility": "global"}}}
	request := snapshotOf(t, source)
	request.Scope.Tenant = "acme"
	m, s := newManager(t, &mortal{})
	_, err := m.Estates.Adopt(t.Context(), admin, request)
	must(t, err)
	_, err = m.Secrets.Get(t.Context(), admin, "all")
	must(t, err)
	home, err := auth.New(s).Tenants.Get(t.Context(), auth.Identity{User: &store.User{Admin: true}}, store.DefaultTenant)
	if must(t, err); !home.Trusted || len(home.Members) > 0 {
		t.Errorf("got %+v", home)
	}
}

func TestAGroupInASnapshotComesWithItsRightsAndMembers(t *testing.T) {
	source := family(t)
	source.Users[0]["tenant_roles"] = record{"groups": record{"acme": record{"user": []string{"ops"}}}}
	snapshot := zipOf(t, snapshotOf(t, source).Snapshot,
		"mgmt/99999999.json", `{"type": "user_groups", "items": [{"name": "ops", "role": "sys_admin"}]}`)
	m, s := newManager(t, &mortal{})
	_, err := m.Estates.Adopt(t.Context(), admin, manager.EstateAdoption{Snapshot: archive.Bytes(snapshot)})
	must(t, err)
	ann, err := auth.New(s).Users.Get(t.Context(), admin, "ann")
	must(t, err)
	if ann.Admin || len(ann.Roles) > 0 || len(ann.Groups) != 1 || !ann.Groups[0].Admin ||
		ann.Groups[0].Roles["acme"] != store.Author {
		t.Errorf("got %+v", ann)
	}
}

func TestAGroupThatComesWithOneTenantHasNoRoleInAnother(t *testing.T) {
	source := family(t)
	source.Tenants["shared"] = map[string][]record{"secrets": {{"key": "common", "value": "text", "visibility": "global"}}}
	roles := record{"user": []string{"ops"}}
	source.Users[0]["tenant_roles"] = record{"groups": record{"acme": roles, "shared": roles}}
	request := snapshotOf(t, source)
	request.Scope.Tenant = "acme"
	m, s := newManager(t, &mortal{})
	_, err := m.Estates.Adopt(t.Context(), admin, request)
	must(t, err)
	ops, err := auth.New(s).Groups.Get(t.Context(), admin, "ops")
	must(t, err)
	if len(ops.Roles) != 1 || ops.Roles["acme"] != store.Author {
		t.Errorf("got %v", ops.Roles)
	}
}
