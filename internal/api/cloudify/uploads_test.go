package cloudify

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

func (r *rig) client(as string) *client.Client {
	daemon := httptest.NewServer(r.gate)
	r.Cleanup(daemon.Close)
	return &client.Client{URL: daemon.URL, Token: r.tokens[as]}
}

// bulky is a blueprint with a file of several chunks that does not shrink.
func (r *rig) bulky(seed byte) (archive.Files, *io.SectionReader) {
	files := archive.Files{"blueprint.yaml": []byte(plainBlueprint), "blob": make([]byte, 1<<20+300_001)}
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(files["blob"])
	zipped, err := files.Zip("top")
	r.must(err)
	return files, archive.Bytes(zipped)
}

// stored counts how many bulky archives the bytes in the store come to.
func (r *rig) stored() int {
	size := 0
	r.must(r.store.Records(r.Context())(func(record store.Record) error {
		size += len(record.Data)
		return nil
	}))
	return size / 1_300_000
}

func TestALargeBlueprintComesBackWholeAndLeavesNothingBehind(t *testing.T) {
	r, ctx := newRig(t, &storetest.Memory{}), t.Context()
	c := r.client("admin")
	expectArchives := func(count int, after string) {
		t.Helper()
		if got := r.stored(); got != count {
			t.Errorf("after %s the store has %d archives, and not %d", after, got, count)
		}
	}
	files, content := r.bulky(1)
	_, err := c.UploadBlueprint(ctx, "b", client.Upload{Content: content, For: "d"})
	r.must(err)
	zipped, err := c.BlueprintArchive(ctx, "b")
	r.must(err)
	if back, err := archive.Unpack(zipped); err != nil || !bytes.Equal(back["blob"], files["blob"]) {
		t.Fatalf("the file came back changed: %v", err)
	}
	_, err = c.UploadBlueprint(ctx, "b", client.Upload{Content: content, For: "d"})
	r.must(err)
	_, other := r.bulky(2)
	if _, err = c.UploadBlueprint(ctx, "b", client.Upload{Content: other}); !client.Conflict.Is(err) {
		t.Errorf("other files under the same id: %v", err)
	}
	expectArchives(1, "a repeat and a refusal")

	r.expect(201, "admin", "PUT /deployments/d", `{"blueprint_id": "b"}`)
	_, err = c.UploadBlueprint(ctx, "b", client.Upload{Content: other, For: "d"})
	r.must(err)
	bringing := client.NewUpdate{Files: &client.Files{Upload: client.Upload{Content: content}}, Preview: true}
	_, err = c.StartUpdate(ctx, "d", bringing)
	r.must(err)
	expectArchives(1, "a replacement and a preview")

	bringing.Preview = false
	update, err := c.StartUpdate(ctx, "d", bringing)
	r.must(err)
	r.expect(200, "admin", "GET /executions/"+update.ID+"/stream", "", "workflow_succeeded")
	expectArchives(2, "an update")

	_, err = r.store.StageArchive(ctx, other) // as by a manager that was then killed
	r.must(err)
	r.must(r.store.ClearStaged(ctx, time.Now()))
	expectArchives(2, "a sweep")

	r.expect(204, "admin", "DELETE /deployments/d?force=true", "")
	r.expect(204, "admin", "DELETE /blueprints/"+update.NewBlueprint, "")
	expectArchives(0, "the deletions")
}

func TestOldRevisionsLoseTheirFilesButNotThoseOfARollback(t *testing.T) {
	r := newRig(t, &storetest.Memory{})
	began := time.Now()
	r.expectOf(201, r.upload("admin", "first", plainBlueprint, "d"))
	r.expect(201, "admin", "PUT /deployments/d", `{"blueprint_id": "first"}`)
	var ids []string
	for _, edition := range []string{"shared", "old", "previous", "present"} {
		ids = append(ids, r.update("admin", "d", r.bringing(plainBlueprint+"description: "+edition)).NewBlueprint)
	}
	r.expect(201, "admin", "PUT /deployments/other", `{"blueprint_id": "`+ids[0]+`"}`)
	for _, sweep := range []struct {
		before time.Time
		want   int
	}{{began, 0}, {time.Now(), 2}, {time.Now(), 0}} {
		if deleted, err := r.Manager.Updates.ExpireRevisions(t.Context(), sweep.before); deleted != sweep.want || err != nil {
			t.Errorf("deleted %d and not %d: %v", deleted, sweep.want, err)
		}
	}
	r.expect(200, "admin", "GET /blueprints", "", ids[0], "!"+ids[1], ids[2], ids[3], `!"first"`)
	r.expect(400, "admin", "POST /deployment-updates/d/update/initiate", `{"rollback": true, "revision": 3}`,
		"for their age")
	if back := r.update("admin", "d", `{"rollback": true}`); back.NewBlueprint != ids[2] {
		t.Errorf("went back to %s", back.NewBlueprint)
	}
}

func TestADeploymentIsMadeFromTheFilesAsTheyAreNow(t *testing.T) {
	r := newTeam(t)
	const importing = "tosca_definitions_version: cloudify_dsl_1_4\nimports: [cloudify/types/types.yaml, " +
		"'p--blueprint:part']"
	r.expect(201, "user", "PUT /blueprints/part?visibility=private", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /blueprints/whole", r.zip(importing))
	r.expect(201, "user", "PUT /deployments/one", `{"blueprint_id": "whole"}`)
	r.expect(400, "colleague", "PUT /deployments/theirs", `{"blueprint_id": "whole"}`, "not found")

	r.expect(204, "user", "DELETE /blueprints/part?force=true", "")
	r.expect(201, "user", "PUT /blueprints/part", r.zip(plainBlueprint+"  added: {type: cloudify.nodes.Root}"))
	for _, id := range []string{"whole", "part"} {
		r.expect(201, "user", "PUT /deployments/"+id, `{"blueprint_id": "`+id+`"}`)
		r.expect(200, "user", "GET /nodes?deployment_id="+id, "", "added")
	}
}
