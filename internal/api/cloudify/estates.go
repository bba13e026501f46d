package cloudify

import (
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addEstates(r *router, m *manager.Manager) {
	routes := estateRoutes{m, r.bodies}
	r.routeRaw(auth.Administer, "POST /adoptions/cloudify", http.StatusOK,
		"Adopt a Cloudify manager's snapshot, from a form of options and then snapshot", r.refusing(routes.adopt))
	route(r, auth.Administer, "POST /adoptions/{id}/confirm", http.StatusOK, routes.confirm)
	routeEmpty(r, auth.Administer, "DELETE /adoptions/{id}", func(ctx context.Context, c caller, in *byID) error {
		return m.Estates.Drop(ctx, c.principal, in.ID)
	})
}

type estateRoutes struct {
	*manager.Manager
	bodies bodyDecoder
}

func (m estateRoutes) adopt(w http.ResponseWriter, r *http.Request) error {
	c := callerOf(r.Context())
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadPatience)) // only a connection can stall
	r.Body = http.MaxBytesReader(w, r.Body, estate.MaxSize)
	var options client.CloudifyAdoption
	spool, err := m.Spooled(func(to io.Writer) error { return m.readAdoption(r, &options, to) })
	if err != nil {
		return uploadersFault(err)
	}
	defer spool.Close()
	report, err := m.Estates.Adopt(r.Context(), c.principal, manager.EstateAdoption{
		Snapshot: spool.Content(), Scope: estate.Scope{Tenant: options.Tenant, Deployment: options.Deployment},
		HashSalt: options.HashSalt, Preview: options.Preview, SkipRefused: options.SkipRefused,
	})
	c.note("tenant %q, deployment %q, applied %t", options.Tenant, options.Deployment, report.Applied)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, client.CloudifyReport{
		SourceVersion: report.Version, Applied: report.Applied, Findings: describeAll(report.Findings, describeFinding),
	})
	return nil
}

func (m estateRoutes) readAdoption(r *http.Request, options *client.CloudifyAdoption, snapshot io.Writer) error {
	form, err := r.MultipartReader()
	if err != nil {
		return err
	}
	next := func(name string) (*multipart.Part, error) {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) || err == nil && part.FormName() != name {
			return nil, errors.New("the form must have options and then snapshot")
		}
		return part, err
	}
	part, err := next("options")
	if err != nil {
		return err
	}
	if err := m.bodies.read(part, maxSignInSize, options); err != nil {
		return err
	}
	if part, err = next("snapshot"); err != nil {
		return err
	}
	if _, err := io.Copy(snapshot, part); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r.Body) // the deadline for reading ends only with the body
	return err
}

func describeFinding(f manager.Finding) client.CloudifyFinding {
	return client.CloudifyFinding{Outcome: string(f.Outcome), Kind: f.Kind, Tenant: f.Tenant, ID: f.ID, Reason: f.Reason}
}

func (m estateRoutes) confirm(ctx context.Context, c caller, in *byID) (client.Confirmation, error) {
	execution, err := m.Estates.Confirm(ctx, c.principal, in.ID)
	if execution == nil || err != nil {
		return client.Confirmation{}, err
	}
	return client.Confirmation{Execution: new(describeExecution(*execution))}, nil
}
