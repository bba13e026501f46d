package cloudify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func addBlueprints(r *router, m *manager.Manager) {
	blueprints := m.Blueprints
	r.routeRaw(auth.Author, "PUT /blueprints/{id}", http.StatusCreated,
		"Upload a form with params and blueprint_archive, or a bare archive", receiveUpload(r, m, blueprints.Upload))
	r.routeRaw(auth.Author, "PUT /blueprints/{id}/validate", http.StatusCreated,
		"Compile an upload and store nothing", receiveUpload(r, m, blueprints.Validate))
	r.routeRaw(auth.View, "GET /blueprints/{id}/archive", http.StatusOK,
		"Download a blueprint as a zip archive", sendArchive(r, blueprints))
	for _, pattern := range []string{"PUT /blueprints/{id}", "PUT /blueprints/{id}/validate"} {
		r.takes(pattern, "application_file_name", "blueprint_archive_url", "visibility")
	}
	routeGet(r, auth.View, "/blueprints/{id}", blueprints.Get, describeBlueprint)
	page := filteredPage(store.BlueprintFields, m.BlueprintFilters, describeBlueprint, blueprints.FindBy)
	addListing(r, auth.View, "/blueprints", page)
	addSummary(r, "blueprints", page, counter{store.BlueprintFields, blueprints.Tally})
	addSearch(r, "/blueprints", page)
	addLabels(r, "blueprints", blueprints.Find, func(b manager.Blueprint) manager.Labels { return b.Labels })
	for _, pattern := range []string{"PATCH /blueprints/{id}", "PATCH /blueprints/{id}/set-visibility"} {
		routeChange(r, auth.Author, pattern, http.StatusOK, detailsChangeOf, blueprints.Change, describeBlueprint)
	}
	routeDelete(r, auth.Author, "/blueprints/{id}", blueprints.Delete)
}

func detailsChangeOf(c client.DetailsChange) (manager.DetailsChange, error) {
	return manager.DetailsChange{
		Labels: manager.LabelsOf(c.Labels), DisplayName: c.DisplayName, Visibility: store.Visibility(c.Visibility),
		Added: labelsOf(c.AddLabels), Removed: labelsOf(c.RemoveLabels), Owner: c.Creator,
	}, nil
}

func uploadOf(u client.Upload) manager.Upload {
	return manager.Upload{
		Content: u.Content, URL: u.URL, Main: u.MainFile, Environments: u.Environments,
		Labels: labelsOf(u.Labels), Visibility: store.Visibility(u.Visibility), For: u.For,
	}
}

func describeInputs(declared map[string]plan.Parameter) map[string]plan.ParameterDocument {
	inputs := make(map[string]plan.ParameterDocument, len(declared))
	for name, input := range declared {
		inputs[name] = plan.DescribeParameter(input)
	}
	return inputs
}

func describeBlueprint(b manager.Blueprint) client.Blueprint {
	inputs := describeInputs(b.Inputs)
	return client.Blueprint{
		ID: b.ID, MainFile: b.Main, Description: b.Description, Plan: client.BlueprintPlan{Inputs: inputs},
		State: "uploaded", Labels: describeLabels(b.Labels), UpdatedAt: timeOf(b.CreatedAt),
		Origin: describeOrigin(b.Origin), Warnings: b.Warnings,
	}
}

func receiveUpload(
	s *router, m *manager.Manager,
	take func(context.Context, auth.Principal, string, manager.Upload) (manager.Blueprint, error),
) http.HandlerFunc {
	return s.refusing(func(w http.ResponseWriter, r *http.Request) error {
		var upload client.Upload
		spool, err := receive(m, w, r, func(to io.Writer) error { return s.readUpload(r, &upload, to) })
		if err != nil {
			return err
		}
		defer spool.Close()
		upload.Content = spool.Content()
		blueprint, err := take(r.Context(), callerOf(r.Context()).principal, r.PathValue("id"), uploadOf(upload))
		if err == nil {
			writeJSON(w, http.StatusCreated, describeBlueprint(blueprint))
		}
		return err
	})
}

// receive spools the archive that read finds in a request. The caller closes it.
func receive(
	m *manager.Manager, w http.ResponseWriter, r *http.Request, read func(io.Writer) error,
) (*archive.Spool, error) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadPatience)) // only a connection can stall
	r.Body = http.MaxBytesReader(w, r.Body, archive.MaxSize)
	spool, err := m.Spooled(read)
	return spool, uploadersFault(err)
}

func uploadersFault(err error) error {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	if _, ofDisk := errors.AsType[*fs.PathError](err); err != nil && !tooLarge && !ofDisk {
		return fault.New(fault.Invalid, "read the upload: %v", err)
	}
	return err
}

// readUpload takes a form, or as older clients send it, a bare archive.
func (s *router) readUpload(r *http.Request, upload *client.Upload, files io.Writer) (err error) {
	query := r.URL.Query()
	upload.MainFile, upload.URL = query.Get("application_file_name"), query.Get("blueprint_archive_url")
	upload.Visibility = query.Get("visibility")
	if form, notForm := r.MultipartReader(); notForm == nil {
		err = readForm(s.bodies, form, upload, files)
	} else {
		_, err = io.Copy(files, r.Body)
	}
	if err == nil {
		upload.MainFile, err = url.PathUnescape(upload.MainFile)
	}
	return err
}

func readForm[T any](bodies bodyDecoder, form *multipart.Reader, params *T, files io.Writer) error {
	for {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case part.FormName() == "params":
			err = bodies.read(part, maxBodySize, params)
		case part.FormName() == "blueprint_archive":
			_, err = io.Copy(files, part)
		default:
			err = fmt.Errorf("the part %.100q is not supported: give params and blueprint_archive", part.FormName())
		}
		if err != nil {
			return err
		}
	}
}

func sendArchive(s *router, blueprints *manager.Blueprints) http.HandlerFunc {
	return s.refusing(func(w http.ResponseWriter, r *http.Request) error {
		id := r.PathValue("id")
		zipped, err := blueprints.Archive(r.Context(), callerOf(r.Context()).principal, id)
		if err != nil {
			return err
		}
		defer zipped.Close()
		sendFile(w, id+".zip", "application/zip", zipped.Content())
		return nil
	})
}

func sendFile(w http.ResponseWriter, name, contentType string, content *io.SectionReader) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.FormatInt(content.Size(), 10))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = io.Copy(w, content) // a reply that is cut short does not have its length
}
