package manager

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Upload is a blueprint's files, as Content or at URL, and how to read them.
type Upload struct {
	// Content is a zip, tar, tar.gz or tar.bz2 file.
	Content *io.SectionReader
	URL     string
	// Main is found by dsl.FindMain if it is "".
	Main string
	// Environments are files of the archive that apply to each deployment.
	Environments []string
	Labels       Labels
	Visibility   store.Visibility
	// For names the deployment that the upload is meant for. With it, a blueprint of the same id is no
	// conflict if it has the same files, and is replaced if For is its only user and keeps the same plan.
	For string
	// shallow and maxResources are as in dsl.Options.
	shallow      bool
	maxResources int
}

// Validate compiles an upload and stores nothing.
func (s *Blueprints) Validate(ctx context.Context, who auth.Principal, id string, upload Upload) (Blueprint, error) {
	c, err := s.compiler.examine(ctx, who, id, upload)
	if err != nil {
		return Blueprint{}, err
	}
	defer s.compiler.discard(ctx, c)
	shown := showBlueprint(c.record)
	shown.Warnings = c.warnings
	return shown, nil
}

// Upload compiles an upload and stores it.
func (s *Blueprints) Upload(ctx context.Context, who auth.Principal, id string, upload Upload) (Blueprint, error) {
	c, err := s.compiler.examine(ctx, who, id, upload)
	if err != nil {
		return Blueprint{}, err
	}
	defer s.compiler.discard(ctx, c)
	if upload.For != "" {
		if err := s.checkSamePlan(ctx, who, c, upload.For); err != nil {
			return Blueprint{}, err
		}
	}
	stored, err := s.compiler.keep(ctx, who, c, upload)
	if err != nil {
		return Blueprint{}, err
	}
	shown := showBlueprint(stored)
	shown.Warnings = c.warnings
	return shown, nil
}

// keep stores a candidate, and returns what putUpload does.
func (s *compiler) keep(
	ctx context.Context, who auth.Principal, c *candidate, upload Upload,
) (*store.Blueprint, error) {
	if err := s.stage(ctx, c); err != nil {
		return nil, err
	}
	var stored *store.Blueprint
	err := s.store.Update(ctx, func(tx *store.Tx) (err error) {
		stored, err = putUpload(tx, who, c, upload)
		return err
	})
	if err != nil {
		return nil, err
	}
	if stored == c.record && c.spool.InMemory() && len(stored.Imported) == 0 {
		s.parsed.put(uploadOf(stored)+c.catalog.pinning(nil, stored.Plugins).edition(), c.parsed)
	}
	return stored, nil
}

// putUpload returns the candidate's record, or the one that has its files already.
func putUpload(tx *store.Tx, who auth.Principal, c *candidate, upload Upload) (*store.Blueprint, error) {
	switch old, err := optional(tx.Blueprints().Get(c.record.BlueprintKey)); {
	case err != nil:
		return nil, err
	case old == nil:
		if _, err := tx.Tenants().Get(who.Tenant); err != nil { // it may have been deleted meanwhile
			return nil, err
		}
	case upload.For == "" || !who.Sees(old.Visibility, old.CreatedBy):
		return nil, fault.New(fault.Conflict, "blueprint %q exists already: delete it, or choose another id", c.record.ID)
	case sameFiles(old, c.record):
		return old, nil
	default:
		if err := checkReplaceable(&tx.View, who, old, upload.For); err != nil {
			return nil, err
		}
		c.record.CreatedBy = old.CreatedBy
		if c.record.Visibility, err = widen(who, cmp.Or(old.Visibility, store.Shared), upload.Visibility); err != nil {
			return nil, err
		}
	}
	tx.Blueprints().Put(c.record, c.zipped, c.downloads)
	return c.record, checkBlueprintUnique(&tx.View, c.record)
}

// fingerprint is the same for uploads that compile and run alike.
func fingerprint(b *store.Blueprint) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", b.Digest, b.Main, b.Environments)))
}

func sameFiles(a, b *store.Blueprint) bool { return fingerprint(a) == fingerprint(b) }

// checkSamePlan refuses files that would have made a deployment otherwise.
// Scripts may differ, so that a mended one is used when an install is repeated.
func (s *Blueprints) checkSamePlan(ctx context.Context, who auth.Principal, c *candidate, deployment string) error {
	current, err := optional(s.open(ctx, who, deployment))
	if current == nil || current.Record().Blueprint != c.record.ID {
		return err
	}
	old := current.Topology().Plan()
	fresh, problems := c.parsed.Plan(dsl.Inputs{Values: written(old.Inputs)})
	if problems.Err() != nil || !samePlan(old, fresh) {
		return fault.New(fault.Conflict,
			"deployment %q was made from another version of this blueprint: change it with \"cfy-go apply\", "+
				"or choose another id", deployment)
	}
	return nil
}

// samePlan compares what plans do, and not where their files say it.
func samePlan(a, b *plan.Plan) bool {
	first, err := json.Marshal(plan.Describe(a, nil))
	second, _ := json.Marshal(plan.Describe(b, nil))
	return err == nil && bytes.Equal(first, second)
}

func written(m value.Map) value.Map { return value.Written(m).(map[string]any) }

func checkReplaceable(v *store.View, who auth.Principal, b *store.Blueprint, deployment string) error {
	deployments, importers, err := usersOf(v, who, b)
	if err != nil {
		return err
	}
	hidden, err := hides(v, who, deployment)
	if err != nil {
		return err
	}
	if hidden || b.Visibility == store.Global || len(importers) > 0 || !slices.Equal(deployments, []string{deployment}) {
		return fault.New(fault.BlueprintShared,
			"blueprint %q exists with other files, and does not belong to deployment %q alone", b.ID, deployment)
	}
	return nil
}
