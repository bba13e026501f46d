package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
)

// library finds the code of a deployment's Python plugins, and knows who may run it.
type library struct{ *Deployment }

func (d *Deployment) library() library { return library{d} }

// codeOf returns what runs an operation that no plugin in this process has, with its wagon if it has one.
func (d library) codeOf(
	ctx context.Context, declared plan.Plugin, mapping plan.Operation, onAgent bool,
) (code python.Code, wagon *io.SectionReader, err error) {
	s := d.executor.config.Store
	var uploaded *store.Plugin
	stored, err := store.Read(ctx, s, func(v *store.View) (_ store.Archive, err error) {
		if uploaded, err = v.Plugins().Serving(d.record.Tenant, declared); err != nil {
			return store.Archive{}, err
		}
		return v.Plugins().Wagon(uploaded)
	})
	switch missing := errors.Is(err, store.ErrNotFound); {
	case missing && python.AtURL(declared) && !declared.Preinstalled:
		code.Package, code.Version = declared.Name, declared.Version
		code.URL, code.Arguments = declared.Source, declared.InstallArguments
		return code, nil, d.confinement.Refuse("build the plugin " + declared.Name + " from its source")
	case missing:
		return code, nil, plugins.Fatal(notUploaded(declared, mapping))
	case err != nil:
		return code, nil, err
	case d.confinement.Confined() && !onAgent && !uploaded.AllowConfined:
		return code, nil, plugins.Fatalf("tenant %q may not use the plugin %s on the manager: "+
			"the tenant is confined. An administrator can allow version %s with \"cfy-go plugins allow %s -t %s\"",
			d.record.Tenant, uploaded.Package, uploaded.Version, uploaded.ID, uploaded.Tenant)
	case d.confinement.Confined() && !onAgent && !slices.Contains(uploaded.Functions, mapping.Function):
		// A mapping can name anything that Python can import, such as the SDK's runner of scripts.
		return code, nil, d.confinement.Refuse(
			fmt.Sprintf("run %s on the manager, as no YAML file of %s maps it", mapping.Function, uploaded.Package))
	}
	wagon = s.OpenArchive(stored)
	return python.Code{Metadata: uploaded.Metadata, SHA256: uploaded.SHA256, Size: wagon.Size()}, wagon, nil
}

func notUploaded(declared plan.Plugin, mapping plan.Operation) error {
	if declared.Package == "" {
		return unknownFunction(mapping)
	}
	return fmt.Errorf("%w: upload a wagon of %s with \"cfy-go plugins upload\"",
		unknownFunction(mapping), declared.Package)
}
